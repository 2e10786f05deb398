"""The keys and scalars of a text, each with its path. Unlike the parsers it takes any text, however half typed.

It only says what the cursor is on. No finding and no value comes from it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from varsmith.language.limits import MAX_DEPTH
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step

KeyPath = tuple[Step, ...]


class Syntax(Enum):
    HCL = auto()
    JSON = auto()
    YAML = auto()
    DOTENV = auto()


class Role(Enum):
    KEY = auto()
    VALUE = auto()
    ITEM = auto()  # what follows a dash in YAML, and may yet become a key


class Token(NamedTuple):
    path: KeyPath  # of a key, ending in that key. In YAML it starts with the number of the document
    role: Role
    start: int
    end: int
    written: str

    @property
    def quote(self) -> str:
        return self.written[0] if self.written.startswith(('"', "'")) else ""

    @property
    def text(self) -> str:
        return unquoted(self.written)


def unquoted(written: str) -> str:
    return written[1:].removesuffix(written[0]) if written.startswith(('"', "'")) else written


STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_HCL = re.compile(
    rf"""(?P<comment>(?:\#|//).*|/\*(?s:.*?)(?:\*/|\Z))
    | (?P<scalar>{STRING}|<<-?(?P<end>\w+)\n(?s:.*?)(?:^[ \t]*(?P=end)$|\Z)|[^\s"\#=:,()\[\]{{}}]++)
    | [\n=:,()\[\]{{}}]""",
    re.VERBOSE | re.MULTILINE,
)
_FLOW = re.compile(
    rf"""(?P<comment>\#.*) | [\n:,\[\]{{}}]
    | (?P<scalar>{STRING}|'(?:[^'\n]|'')*+'?|(?=\S)(?:[^\s:,\[\]{{}}]|:(?![\s,\]}}])|[ ]++(?=[^\s\#:,\[\]{{}}]))++)""",
    re.VERBOSE,
)
_DOTENV = re.compile(r"^[ \t]*(?:export[ \t]+)?(?:TF_VAR_)?([^\s=#]+)(?:[ \t]*=[ \t]*(.*))?", re.MULTILINE)


@dataclass
class _Frame:
    opener: str  # empty for a whole text that is one value
    path: KeyPath | None  # None within a call, or past the limit of depth
    step: Step | None = None  # the key or the index at hand
    has_equals: bool = False
    has_value: bool = False

    @property
    def value_path(self) -> KeyPath | None:
        if self.path is None or not self.opener:
            return self.path
        is_placed = self.step is not None and (self.has_equals or self.opener == "[")
        return (*self.path, self.step) if is_placed and self.step is not None else None

    def move_on(self) -> None:
        self.step = self.step + 1 if isinstance(self.step, int) else None
        self.has_equals = self.has_value = False


def bracket_tokens(text: str, syntax: Syntax, path: KeyPath = (), start: int = 0, end: int = -1) -> Iterator[Token]:
    """Of a var file, of JSON, or of the part of a YAML text that is in brackets."""
    frames = [_Frame("{" if syntax is Syntax.HCL else "", path)]
    for found in (_FLOW if syntax is Syntax.YAML else _HCL).finditer(text, start, len(text) if end < 0 else end):
        frame, written = frames[-1], found[0]
        if found["scalar"] and frame.opener == "{" and frame.step is None:
            frame.step = unquoted(written)
            if frame.path is not None:
                yield Token((*frame.path, frame.step), Role.KEY, *found.span(), written)
        elif found["scalar"]:
            frame.has_value = True
            if frame.value_path is not None:
                yield Token(frame.value_path, Role.VALUE, *found.span(), written)
        elif written in ("{", "[", "("):
            frame.has_value = True
            inner = frame.value_path if written != "(" and len(frames) < MAX_DEPTH else None
            frames.append(_Frame(written, inner, 0 if written == "[" else None))
        elif written in ("}", "]", ")") and len(frames) > 1:
            frames.pop()
        elif written in ("=", ":"):
            frame.has_equals = True
        elif written == "," or (written == "\n" and _line_ends_entry(frame, syntax)):
            frame.move_on()


def _line_ends_entry(frame: _Frame, syntax: Syntax) -> bool:
    return frame.opener == "{" and (syntax is Syntax.HCL or frame.has_value or not frame.has_equals)


def dotenv_tokens(text: str) -> Iterator[Token]:
    for found in _DOTENV.finditer(text):
        yield Token((found[1],), Role.KEY, *found.span(1), found[1])
        if found[2]:
            yield Token((found[1],), Role.VALUE, *found.span(2), found[2])
