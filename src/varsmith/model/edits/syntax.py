"""What an editor needs to know of a file format: where each value stands, and how to write one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step, Value


class Node(NamedTuple):
    """A value's span. Only a map or list that is written out has `entries`: an expression or an alias has none."""

    start: int
    end: int
    entries: list[Entry] | None = None
    is_list: bool = False
    is_bracketed: bool = False

    def entry(self, step: Step) -> Entry | None:
        """Of a repeated key, the last."""
        return next((each for each in reversed(self.entries or ()) if str(each.step) == str(step)), None)


class Entry(NamedTuple):
    step: Step
    start: int  # of its key or dash, else of its value
    key_end: int
    value: Node


class Spot(NamedTuple):
    """An entry, and the map or list that holds it."""

    holder: Node
    entry: Entry


class Syntax(ABC):
    """Text has "\\n" for every line end. A method that yields gives ways to make the edit, the most faithful first."""

    @abstractmethod
    def read(self, text: str) -> Value: ...

    @abstractmethod
    def outline(self, text: str) -> Node: ...

    @abstractmethod
    def replace(self, text: str, spot: Spot, value: Value) -> Iterator[str]: ...

    @abstractmethod
    def add(self, text: str, holder: Node, step: Step, value: Value) -> Iterator[str]:
        """A new key goes last, and a new element at its index."""

    @abstractmethod
    def remove(self, text: str, spot: Spot) -> str: ...

    @abstractmethod
    def rename(self, text: str, spot: Spot, name: str) -> str: ...

    def detach(self, text: str, path: Sequence[Step]) -> str:
        """The same values, written so that nothing else follows a change at this path."""
        return text

    def finish(self, before: str, after: str) -> str:
        """Restores the layout that `before` had."""
        return after


def splice(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """Where the line break stands."""
    found = text.find("\n", position)
    return len(text) if found < 0 else found


def indent_at(text: str, position: int) -> str:
    line = text[line_start(text, position) : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def starts_line(text: str, position: int) -> bool:
    return not text[line_start(text, position) : position].strip(" \t")


def without_lines(text: str, start: int, end: int) -> str:
    return splice(text, line_start(text, start), line_end(text, end) + 1, "")
