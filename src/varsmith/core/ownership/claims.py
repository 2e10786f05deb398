"""A claim travels with the value in the target, so that losing the store loses no ownership."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from varsmith.language.problems import failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple

FORMAT = 1
_NO_LIMIT = 1000  # a Secret's key has at most 253 characters
_TAG = lazy_regex(r" ?\[varsmith:(\d{1,4}) ([^\[\]]*)\]")


class Claim(NamedTuple):
    owner: str
    fingerprint: str  # of the key
    digest: str  # keyed, of what was written
    write: str = ""  # tells one write of a secret from another of the same value


def tagged(description: str, claim: Claim, limit: int) -> str:
    """The description, shortened if need be, and then the tag."""
    tag = f"[varsmith:{FORMAT} {' '.join(claim).rstrip()}]"
    # Text that looks like a tag must never be read as one.
    text = description.replace("[varsmith:", "[varsmith ").strip()[: limit - len(tag) - 1].rstrip()
    return f"{text} {tag}" if text else tag


def untagged(description: str) -> tuple[str, Claim | None]:
    """The tag is found even if someone has typed after it."""
    for found in _TAG.finditer(description):
        if int(found[1]) > FORMAT:
            raise failure("format", "a variable was claimed by a newer Varsmith", hint="Upgrade Varsmith.")
        if len(fields := found[2].split()) in (3, 4):
            return _TAG.sub("", description).strip(), Claim(*fields)
    return description, None


def write_claims(claims: Mapping[str, Claim]) -> str:
    """The text of a Secret's annotation: a line for each key, with the same tag that a description has."""
    return "\n".join(tagged(key, claim, _NO_LIMIT) for key, claim in sorted(claims.items()))


@lru_cache(maxsize=16)  # a delivery asks four times
def read_claims(text: str) -> Mapping[str, Claim]:
    return {key: claim for key, claim in map(untagged, text.splitlines()) if claim}
