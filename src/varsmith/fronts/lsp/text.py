"""A file's text as an editor holds it, and the way between offsets in it and the protocol's positions."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from lsprotocol import types

from varsmith.language.places import Location

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Text:
    """`content` has LF for each CRLF, which changes no position."""

    def __init__(self, path: Path, uri: str, written: str, encoding: str) -> None:
        self.path, self.uri, self.written = path, uri, written
        self.content = written.replace("\r\n", "\n")
        self._codec, self._unit_size = _CODECS[encoding]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("[\r\n]", self.content))]

    def offset(self, position: types.Position) -> int:
        """A position past the end of its line, or of the text, stands for that end."""
        if position.line >= len(self._line_starts):
            return len(self.content)
        start = self._line_starts[position.line]
        line = self._encoded(start, self.line_end(start))
        return start + len(line[: position.character * self._unit_size].decode(self._codec, errors="ignore"))

    def position(self, offset: int) -> types.Position:
        offset = min(offset, len(self.content))
        line = bisect_right(self._line_starts, offset) - 1
        return types.Position(line, len(self._encoded(self._line_starts[line], offset)) // self._unit_size)

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def line_start(self, offset: int) -> int:
        return self._line_starts[bisect_right(self._line_starts, offset) - 1]

    def line_end(self, offset: int) -> int:
        following = bisect_right(self._line_starts, offset)
        return self._line_starts[following] - 1 if following < len(self._line_starts) else len(self.content)

    def edit(self, start: int, end: int, new: str) -> types.TextEdit:
        """With the line ends that the file has."""
        return types.TextEdit(self.range(start, end), new.replace("\n", "\r\n") if "\r\n" in self.written else new)

    def edit_to(self, content: str) -> types.TextEdit:
        head, tail = _unchanged_ends(self.content, content)
        return self.edit(head, len(self.content) - tail, content[head : len(content) - tail])

    def span(self, where: Location) -> tuple[int, int]:
        """Where a place in this file is now. It may have been read from an earlier text."""
        assert where.document
        read = where.document.text
        start, end = (offset - read.count("\r\n", 0, offset) for offset in (where.start, where.end))
        read = read.replace("\r\n", "\n")
        if read == self.content:
            return start, end
        head, tail = _unchanged_ends(read, self.content)
        growth = len(self.content) - len(read)
        start = start + growth if start >= len(read) - tail else min(start, head)
        end = end if end <= head else max(end, len(read) - tail) + growth
        return start, max(start, end)

    def _encoded(self, start: int, end: int) -> bytes:
        return self.content[start:end].encode(self._codec, errors="replace")


def _unchanged_ends(one: str, other: str) -> tuple[int, int]:
    """How many characters the two share at their start, and then at their end."""
    head = sum(takewhile(bool, map(eq, one, other)))
    return head, sum(takewhile(bool, map(eq, reversed(one[head:]), reversed(other[head:]))))
