"""Values as YAML, to be placed in a file that someone else laid out."""

from __future__ import annotations

import json
import re

from varsmith.language.formats.yaml import write_yaml
from varsmith.language.values.value import Value

_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SHORT = 90


def double_quoted(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def single_quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def can_be_plain(text: str, *, in_flow: bool) -> bool:
    """Whether every YAML reader, Kubernetes' too, takes it for this text with no quotes."""
    if not text or (in_flow and re.search(r"[][{},:?]", text)):
        return False
    return write_yaml(text).removesuffix("\n...\n").replace("\n  ", " ").replace("\n", " ") == text


def inline(value: Value, *, in_flow: bool) -> str:
    data = value.data
    if isinstance(data, list):
        return "[" + ", ".join(inline(item, in_flow=True) for item in data) + "]"
    if isinstance(data, dict):
        return "{" + ", ".join(flow_entry(name, item) for name, item in data.items()) + "}"
    if isinstance(data, str):
        return data if can_be_plain(data, in_flow=in_flow) else double_quoted(data)
    return value.spelling or value.text or "null"


def flow_entry(name: str, value: Value) -> str:
    return f"{inline(Value(name), in_flow=True)}: {inline(value, in_flow=True)}"


def block_entry(name: str, value: Value, indent: str) -> str:
    """With no indentation before its first line, and no line break after its last."""
    key, inner = inline(Value(name), in_flow=False), indent + "  "
    if isinstance(value.data, dict) and value.data:
        return f"{key}:\n{inner}{_block_map(value.data, inner)}"
    if isinstance(value.data, list) and (any(item.parts for item in value.data) or not _is_short(value)):
        return f"{key}:" + "".join(f"\n{inner}{block_item(item, inner)}" for item in value.data)
    return f"{key}: {inline(value, in_flow=False)}"


def block_item(value: Value, indent: str, *, spread: bool = False) -> str:
    if isinstance(value.data, dict) and value.data and (spread or not _is_short(value)):
        return "- " + _block_map(value.data, indent + "  ")
    return "- " + inline(value, in_flow=False)


def block_scalar_like(old: str, text: str, style: str, indent: str) -> str:
    """`old` is a block scalar, whose comment and indentation stay. `indent` serves if it has no lines."""
    header, *body = old.split("\n")
    indent = next((line[: len(line) - len(line.lstrip(" "))] for line in body if line.strip()), indent)
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = [indent + line if line else "" for line in text.removesuffix("\n").split("\n")]
    return "\n".join([style + chomping + header.lstrip("|>+-0123456789"), *lines])


def _block_map(entries: dict[str, Value], indent: str) -> str:
    return f"\n{indent}".join(block_entry(name, item, indent) for name, item in entries.items())


def _is_short(value: Value) -> bool:
    return len(inline(value, in_flow=False)) <= _SHORT
