"""HCL 1, in which the engines' own settings files are still written. A message never quotes the text."""

from __future__ import annotations

import re

from varsmith.language.limits import MAX_DEPTH, TOO_DEEP
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple

_SKIPPED = re.compile(r"(?:\s+|(?:#|//)[^\n]*|/\*.*?\*/)*", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w.-]*")
_SCALAR = re.compile(r"true\b|false\b|-?(?:0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_HEREDOC = re.compile(r"<<(-?)(\w+)\r?\n")
_ESCAPE = re.compile(r'\\(?:([abfnrtv\\"])|([0-3][0-7]{2})|(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}))')
_LETTER_ESCAPES = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))


class Setting(NamedTuple):
    """A value with the keys that lead to it. A block, an object and a list of objects all come to the same."""

    keys: tuple[str, ...]
    text: str | None  # None for an object itself. Each item of a list is a setting of its own
    where: Location


def read_hcl1(document: Document) -> list[Setting]:
    reader = _Reader(document)
    reader.items((), 0, closer="")
    return reader.settings


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self.at = 0
        self.settings: list[Setting] = []

    def fault(self, message: str) -> VarsmithError:
        return failure("syntax", message, Location(self.document, self.at, self.at + 1))

    def peek(self) -> str:
        """The next character that counts, or "" at the end."""
        self.match(_SKIPPED)
        return self.text[self.at : self.at + 1]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        if found:
            self.at += len(character)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def items(self, keys: tuple[str, ...], depth: int, closer: str) -> None:
        while not self.take(closer):
            own = [self.key()]
            if not self.take("="):
                while self.peek() != "{":
                    own.append(self.key())
            self.value((*keys, *own), depth + 1)
            self.take(",")

    def key(self) -> str:
        if self.take('"'):
            return self.string()
        if name := self.match(_NAME):
            return name[0]
        raise self.fault('expected a name, "=" or a brace')

    def value(self, keys: tuple[str, ...], depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.fault(TOO_DEEP)
        self.peek()
        where = Location(self.document, self.at, self.at + 1)
        if self.take("{"):
            self.settings.append(Setting(keys, None, where))
            self.items(keys, depth, closer="}")
        elif self.take("["):
            while not self.take("]"):
                self.value(keys, depth + 1)
                if not self.take(",") and self.peek() != "]":
                    raise self.fault('expected "," or "]"')
        else:
            self.settings.append(Setting(keys, self.scalar(), where))

    def scalar(self) -> str:
        if self.take('"'):
            return self.string()
        if opening := self.match(_HEREDOC):
            return self.heredoc(opening[2], indented=bool(opening[1]))
        if literal := self.match(_SCALAR):
            return literal[0]
        raise self.fault("expected a value; text needs quotes")

    def string(self) -> str:
        """After its opening quote. Within ${ }, quotes, line breaks and backslashes all stand for themselves."""
        characters, braces = [], 0
        while character := self.text[self.at : self.at + 1]:
            if braces == 0 and character == "\\":
                characters.append(self.escape())
                continue
            if braces == 0 and character == "\n":
                break
            self.at += 1
            if braces == 0 and character == '"':
                return "".join(characters)
            if character == "{" and (braces or self.text[self.at - 2] == "$"):
                braces += 1
            elif character == "}" and braces:
                braces -= 1
            characters.append(character)
        raise self.fault("the string is not closed")

    def escape(self) -> str:
        found = self.match(_ESCAPE)
        if found is None:
            raise self.fault("this is no escape sequence; write a backslash twice")
        letter, octal, hexadecimal = found.groups()
        if letter:
            return _LETTER_ESCAPES[letter]
        return chr(int(octal, 8) if octal else int(hexadecimal[1:], 16))

    def heredoc(self, marker: str, *, indented: bool) -> str:
        end = re.compile(rf"^([ \t]*){marker}\r?$", re.MULTILINE).search(self.text, self.at)
        if end is None:
            raise self.fault("the heredoc is not closed")
        lines = self.text[self.at : end.start()].splitlines(keepends=True)
        self.at = end.end()
        if indented and all(line.startswith(end[1]) for line in lines):
            lines = [line.removeprefix(end[1]) for line in lines]
        return "".join(lines)
