"""Where something was written: a span of a file, or a named spot such as a ConfigMap's key."""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from varsmith.language.tuples import NamedTuple


class Document:
    """Text being parsed. With `inside`, the text is one value of something else, and every span reports that place."""

    def __init__(self, text: str, path: Path | None = None, inside: Location | None = None) -> None:
        self.text = text
        self.path = path
        self.inside = inside

    def at(self, start: int, end: int) -> Location:
        return self.inside or tuple.__new__(Location, (self, start, end, ""))  # the parsers' hottest line

    @cached_property
    def name(self) -> str:
        return display_path(self.path) if self.path else "text"

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]


class Location(NamedTuple):
    document: Document | None = None
    start: int = 0
    end: int = 0
    label: str = ""

    @property
    def file(self) -> str | None:
        return self.document.name if self.document else None

    @property
    def line(self) -> int | None:
        return bisect_right(self.document.line_starts, self.start) if self.document else None

    @property
    def column(self) -> int | None:
        if self.document is None or self.line is None:
            return None
        return self.start - self.document.line_starts[self.line - 1] + 1

    def named(self, label: str) -> Location:
        return Location(self.document, self.start, self.end, label)

    def through(self, last: Location) -> Location:
        """From the start of this span to the end of `last`."""
        if last.document is not self.document or last.end < self.end:
            return self
        return Location(self.document, self.start, last.end, self.label)

    def describe(self, *, column: bool = False) -> str:
        if self.document is None:
            return self.label
        place = f"{self.file}:{self.line}" + (f":{self.column}" if column else "")
        return f"{self.label} ({place})" if self.label else place

    def data(self) -> dict[str, object]:
        return {"file": self.file, "line": self.line, "column": self.column, "object": self.label or None}

    def __str__(self) -> str:
        return self.describe()


NOWHERE = Location()


def real_path(path: Path) -> Path:
    """`Path.resolve`, except that a loop of links is left for whoever opens it to report."""
    return Path(os.path.realpath(path))


def display_path(path: Path) -> str:
    """The shorter of the path from the working folder and the whole path."""
    try:
        name = min(os.path.relpath(path), str(path), key=len)
    except (ValueError, OSError):  # another drive, or no working folder
        name = str(path)
    return display_name(name)


def display_name(name: str) -> str:
    """A name from the system as text that can be stored and sent: a byte that is not UTF-8 is spelt like \\xe9."""
    return os.fsencode(name).decode(errors="backslashreplace")


def system_name(shown: str) -> str:
    """The name that `display_name` spelt so."""
    name = os.fsdecode(re.sub(rb"\\x([89a-f][0-9a-f])", lambda found: bytes([int(found[1], 16)]), shown.encode()))
    return name if display_name(name) == shown else shown
