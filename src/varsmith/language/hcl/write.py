"""Values as HCL that reads back the same, in which a user's text stays text."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.problems import failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.values.types import PRIMITIVES, Type
from varsmith.language.values.value import Value

_BARE_KEY = lazy_regex(r"(?!(?:for|true|false|null)\Z)[A-Za-z_][A-Za-z0-9_-]*\Z")
# A run of $ or % before a brace is written with a code point, which no engine can pair up differently.
_SPECIAL = lazy_regex(r'[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff"\\]|(?<![$%])[$%]\{|[$%](?=\{)')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\", "${": "$${", "%{": "%%{"}


def quote(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}", text) + '"'


def write_key(name: str) -> str:
    return name if _BARE_KEY.match(name) else quote(name)


def write_value(value: Value, indent: str | None = None) -> str:
    """On one line, or with `indent` (that of the current line) spread over several."""
    data = value.data
    if not isinstance(data, list | dict):
        return quote(data) if isinstance(data, str) else value.spelling or value.text or "null"
    inner = None if indent is None else indent + "  "
    if isinstance(data, list):
        items = [write_value(item, inner) for item in data]
        if inner is None or (sum(map(len, items)) <= 60 and not any("\n" in item for item in items)):
            return f"[{', '.join(items)}]"
        return "[\n" + "".join(f"{inner}{item},\n" for item in items) + f"{indent}]"
    entries = [f"{write_key(name)} = {write_value(data[name], inner)}" for name in sorted(data)]
    if inner is None or not entries:
        return f"{{ {', '.join(entries)} }}" if entries else "{}"
    return "{\n" + "".join(f"{inner}{entry}\n" for entry in entries) + f"{indent}}}"


def write_tfvars(values: Mapping[str, Value]) -> str:
    for name, value in values.items():
        if not IDENTIFIER.fullmatch(name):
            hint = "Rename it or leave it out, with varsKeys."
            raise failure("format", f'"{name}" is not a name that HCL allows', value.key or value.where, hint)
    return "".join(f"{name} = {write_value(values[name], '')}\n" for name in sorted(values))


def write_argument(value: Value, declared: Type | None) -> str | None:
    """The text that gives this value through `-var` or `TF_VAR_`, or None if no text does."""
    return value.text if declared is None or declared.kind in PRIMITIVES else write_value(value)
