"""JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator

from varsmith.language.formats.json import read_json, write_json
from varsmith.language.places import Document
from varsmith.language.values.value import Step, Value
from varsmith.model.edits import brackets
from varsmith.model.edits.syntax import Entry, Node, Spot, Syntax, indent_at, splice, starts_line


class Json(Syntax):
    def read(self, text: str) -> Value:
        return read_json(Document(text)) if text.strip() else Value({})

    def outline(self, text: str) -> Node:
        return _node(self.read(text))

    def replace(self, text: str, spot: Spot, value: Value) -> Iterator[str]:
        old = spot.entry.value
        indent = indent_at(text, old.start) if starts_line(text, spot.entry.start) else None
        written = _write(value, indent, _unit(text))
        if isinstance(value.data, str) and "\\u" in text[old.start : old.end] and text.isascii():
            written = json.dumps(value.data)
        yield splice(text, old.start, old.end, written)

    def add(self, text: str, holder: Node, step: Step, value: Value) -> Iterator[str]:
        if not text.strip():
            yield _write(Value({str(step): value}), "", "  ") + "\n"
            return
        entries = holder.entries or []
        item = _write(value, brackets.own_line_indent(text, holder), _unit(text))
        if not holder.is_list:
            colon = text[entries[-1].key_end : entries[-1].value.start] if entries else ": "
            item = write_json(str(step)) + (":" if colon == ":" else ": ") + item
        yield brackets.insert(text, holder, int(step) if holder.is_list else len(entries), item)

    def remove(self, text: str, spot: Spot) -> str:
        return brackets.delete(text, spot)

    def rename(self, text: str, spot: Spot, name: str) -> str:
        return splice(text, spot.entry.start, spot.entry.key_end, write_json(name))


def _node(value: Value) -> Node:
    start, end = value.where.start, value.where.end
    if isinstance(value.data, list):
        entries = [Entry(n, item.where.start, item.where.start, _node(item)) for n, item in enumerate(value.data)]
        return Node(start, end, entries, is_list=True, is_bracketed=True)
    if isinstance(value.data, dict):
        entries = [Entry(n, item.key.start, item.key.end, _node(item)) for n, item in value.data.items() if item.key]
        return Node(start, end, sorted(entries, key=lambda entry: entry.start), is_bracketed=True)
    return Node(start, end)


def _unit(text: str) -> str:
    """One level of this file's indentation."""
    indents = (line[: len(line) - len(line.lstrip())] for line in text.split("\n") if line.strip())
    return next(filter(None, indents), "  ")


def _write(value: Value, indent: str | None, unit: str) -> str:
    inner = None if indent is None else indent + unit
    if isinstance(value.data, list):
        opener, closer, items = "[", "]", [_write(item, inner, unit) for item in value.data]
    elif isinstance(value.data, dict):
        opener, closer = "{", "}"
        items = [f"{write_json(name)}: {_write(item, inner, unit)}" for name, item in value.data.items()]
    else:
        return write_json(value)
    if inner is None or not items:
        return opener + ", ".join(items) + closer
    return f"{opener}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{closer}"
