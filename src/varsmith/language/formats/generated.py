"""The var files that Varsmith writes. Their header is their claim: it names the owner, and the values to mask."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from varsmith.language.formats.json import write_json
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

_HEADER = lazy_regex(
    r'\s*(?:# |\{\s*"//": ")Written by Varsmith for (\S+); edits will be lost\.(?: Sensitive: ([^"\r\n]*))?'
)


class Header(NamedTuple):
    owner: str
    sensitive: frozenset[str]


def read_header(text: str) -> Header | None:
    found = _HEADER.match(text)
    return Header(found[1], frozenset((found[2] or "").split())) if found else None


def write_var_file(
    values: Mapping[str, Value], *, as_json: bool, owner: str = "", sensitive: Iterable[str] = ()
) -> str:
    """With no owner, there is no header."""
    names = " ".join(sorted(sensitive))
    header = f"Written by Varsmith for {owner}; edits will be lost." + (f" Sensitive: {names}" if names else "")
    if as_json:
        # The engines take "//" for a comment, and it sorts before any variable's name.
        return write_json({"//": Value(header), **values} if owner else values, "") + "\n"
    return (f"# {header}\n" if owner else "") + write_tfvars(values)
