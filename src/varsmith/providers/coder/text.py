"""A value as the text that Coder stores. Terraform reads a collection in it as HCL, and the workspace form as JSON."""

from __future__ import annotations

import re

from varsmith.language.values.types import PRIMITIVES, Type
from varsmith.language.values.value import Value

# A code point is the one escape that both read alike: HCL lacks JSON's \b and \f, and JSON would keep both $ of $${.
_SPECIAL = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff"\\]|[$%](?=\{)')
_SHORT_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}


def coder_text(value: Value, declared: Type | None) -> str | None:
    """None if no text gives this value."""
    return value.text if declared is None or declared.kind in PRIMITIVES else _json_and_hcl(value)


def _json_and_hcl(value: Value) -> str:
    data = value.data
    if isinstance(data, list):
        return "[" + ",".join(map(_json_and_hcl, data)) + "]"
    if isinstance(data, dict):
        return "{" + ",".join(f"{_quoted(key)}:{_json_and_hcl(data[key])}" for key in sorted(data)) + "}"
    return _quoted(data) if isinstance(data, str) else value.text or "null"


def _quoted(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda found: _SHORT_ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}", text) + '"'
