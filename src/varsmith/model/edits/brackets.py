"""Adding and removing entries between brackets, which HCL, JSON and YAML's flow style lay out alike."""

from __future__ import annotations

import re

from varsmith.model.edits.syntax import (
    Entry,
    Node,
    Spot,
    indent_at,
    line_end,
    line_start,
    splice,
    starts_line,
    without_lines,
)

_BLOCK_COMMENTS = r"(?:[ \t]|/\*(?:(?!\*/).)*\*/)*"
_COMMA = re.compile(rf"{_BLOCK_COMMENTS},")
_REST_OF_LINE = re.compile(rf"{_BLOCK_COMMENTS},?{_BLOCK_COMMENTS}(?:(?:#|//).*)?\n")
_SEPARATOR = re.compile(r"\s*,\s*")


def own_line_indent(text: str, holder: Node) -> str | None:
    """The indentation for a new entry, or None if entries share their lines here."""
    if holder.entries:
        last = holder.entries[-1]
        return indent_at(text, last.start) if _has_own_lines(text, last) else None
    if starts_line(text, holder.end - 1):
        return indent_at(text, holder.end - 1) + "  "
    return None


def insert(text: str, holder: Node, index: int, item: str, *, needs_commas: bool = True, padding: str = "") -> str:
    entries = holder.entries or []
    indent = own_line_indent(text, holder)
    if not entries:
        if indent is None:
            return splice(text, holder.start + 1, holder.end - 1, padding + item + padding)
        closing = line_start(text, holder.end - 1)
        return splice(text, closing, closing, f"{indent}{item}\n")
    if index == 0:
        first = entries[0].start
        gap = f",\n{indent_at(text, first)}" if starts_line(text, first) else _separator(text, entries)
        return splice(text, first, first, item + gap)
    end = entries[index - 1].value.end
    if indent is None or not _REST_OF_LINE.match(text, end):
        return splice(text, end, end, _separator(text, entries) + item)
    at = line_end(text, end) + 1
    if _COMMA.match(text, end):
        return splice(text, at, at, f"{indent}{item},\n")
    text = splice(text, at, at, f"{indent}{item}\n")
    return splice(text, end, end, ",") if needs_commas else text


def delete(text: str, spot: Spot) -> str:
    """A comment on the entry's own line goes with it."""
    holder, entry = spot
    entries = holder.entries or []
    index = entries.index(entry)
    previous = entries[index - 1] if index else None
    following = entries[index + 1] if index + 1 < len(entries) else None
    comma = _COMMA.match(text, entry.value.end)
    if _has_own_lines(text, entry):
        shorter = without_lines(text, entry.start, entry.value.end)
        dangling = _COMMA.match(text, previous.value.end) if previous and not (comma or following) else None
        return splice(shorter, dangling.end() - 1, dangling.end(), "") if dangling else shorter
    if previous and _SEPARATOR.fullmatch(text, previous.value.end, entry.start):
        return splice(text, previous.value.end, entry.value.end, "")
    if following and _SEPARATOR.fullmatch(text, entry.value.end, following.start):
        return splice(text, entry.start, following.start, "")
    start, end = entry.start, comma.end() if comma else entry.value.end
    if not (text[holder.start + 1 : start] + text[end : holder.end - 1]).strip():
        start, end = holder.start + 1, holder.end - 1
    return splice(text, start, end, "")


def _has_own_lines(text: str, entry: Entry) -> bool:
    return starts_line(text, entry.start) and bool(_REST_OF_LINE.match(text, entry.value.end))


def _separator(text: str, entries: list[Entry]) -> str:
    found = _SEPARATOR.fullmatch(text, entries[-2].value.end, entries[-1].start) if len(entries) > 1 else None
    return found[0] if found else ", "
