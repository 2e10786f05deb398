"""A cursor over HCL text: white space, comments, limits, and stepping over what we need not understand."""

from __future__ import annotations

import re

from varsmith.language.limits import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.regexes import lazy_regex

IDENTIFIER = re.compile(r"[^\W\d][\w\u0300-\u036f-]*")
HEREDOC = lazy_regex(rf"<<(-?)({IDENTIFIER.pattern})\r?\n")
_COMMENT = r"(?:\#|//)[^\n]*|/\*.*?\*/"
_GAP = lazy_regex(rf"(?:[ \t]+|\r(?=\n)|{_COMMENT})*+", re.DOTALL)
_GAP_OVER_LINES = re.compile(rf"(?:[ \t\n]+|\r(?=\n)|{_COMMENT})*+", re.DOTALL)
_STRUCTURE = lazy_regex(rf'[][(){{}}"\n]|{_COMMENT}|/\*|{HEREDOC.pattern}', re.DOTALL)
_QUOTED_RUN = lazy_regex(r'(?:[^"\\$%\n]+|\\.|\$\$\{|%%\{|[$%](?!\{))*+')
_HEREDOC_RUN = lazy_regex(r"(?:[^$%\n]+|\$\$\{|%%\{|[$%](?!\{))*+\n?")
_LINE = lazy_regex(r"[^\n]*")


class Scanner:
    """Its errors never quote the text: any of it may be a secret."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.text = document.text
        self.position = 0
        self.multiline = False  # inside brackets, a line break is only white space
        self.depth = 0
        self.values = 0

    def since(self, start: int) -> Location:
        return self.document.at(start, self.position)

    def fail(self, message: str, at: int | None = None, hint: str = "", code: str = "syntax") -> VarsmithError:
        start = self.position if at is None else at
        return failure(code, message, self.document.at(start, start + 1), hint)

    def peek(self, *, over_lines: bool = False) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        position = self.position
        character = self.text[position : position + 1]
        if character == " ":  # most gaps are one space, and need no pattern
            self.position = position = position + 1
            character = self.text[position : position + 1]
        if character not in " \t\r\n#/":
            return character
        over_lines = over_lines or self.multiline
        if character == "\n" and not over_lines:
            return character
        gap = (_GAP_OVER_LINES if over_lines else _GAP).match(self.text, position)
        assert gap
        self.position = position = gap.end()
        return self.text[position : position + 1]

    def take(self, token: str) -> bool:
        found = self.peek() == token[0] and self.text.startswith(token, self.position)
        if found:
            self.position += len(token)
        return found

    def expect(self, token: str, purpose: str) -> None:
        if not self.take(token):
            raise self.fail(f'expected "{token}" {purpose}')

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def identifier(self, purpose: str) -> str:
        self.peek()
        if not (found := self.match(IDENTIFIER)):
            raise self.fail(f"expected {purpose}")
        return found[0]

    def keyword(self, word: str) -> bool:
        found = self.peek() == word[0] and IDENTIFIER.match(self.text, self.position)
        if found and found[0] == word:
            self.position = found.end()
            return True
        return False

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.fail(TOO_DEEP, code="limit")

    def count(self) -> None:
        self.values += 1
        if self.values > MAX_VALUES:
            raise self.fail(TOO_MANY, code="limit")

    def literal_run(self, *, quoted: bool) -> str:
        """Template text up to the next interpolation or directive, the closing quote, or (in a heredoc) line end."""
        found = self.match(_QUOTED_RUN if quoted else _HEREDOC_RUN)
        assert found
        return found[0]

    def take_heredoc_end(self, marker: str, start: int) -> bool:
        if self.position >= len(self.text):
            raise self.fail("the heredoc is never closed", start, "Its end marker must stand alone on a line.")
        line = _LINE.match(self.text, self.position)
        assert line
        closed = self.text[self.position - 1] == "\n" and line[0].strip() == marker
        if closed:
            self.position = line.end()
        return closed

    def unclosed_string(self, start: int) -> VarsmithError:
        hint = r"A quoted string ends on the line where it starts; write \n for a line break, or use a heredoc."
        return self.fail("the string is never closed", start, hint)

    def skip_expression(self) -> None:
        """Move to the line break or closing bracket that ends the expression, whatever operators it uses."""
        self._skip(stop_at_line_end=True)

    def skip_block(self, start: int) -> None:
        """Move past the brace that closes the block we are in."""
        self._skip(stop_at_line_end=False)
        if self.position >= len(self.text):
            raise self.fail("the bracket is never closed", start)
        self.position += 1

    def skipped_comment(self, start: int) -> None:
        """For a subclass that wants to know where the comments are."""

    def _skip(self, *, stop_at_line_end: bool) -> None:
        while found := _STRUCTURE.search(self.text, self.position):
            token, start = found[0], found.start()
            if token in ")]}" or (stop_at_line_end and token[0] in "\n#/" and not token.startswith("/*")):
                self.position = start
                return
            self.position = found.end()
            if token == "/*":
                raise self.fail("the comment is never closed", start)
            if token[0] in "#/":
                self.skipped_comment(start)
            elif token in "([{":
                self._skip_nested(start)
            elif token == '"':
                self._skip_string(start)
            elif token.startswith("<<"):
                while not self.take_heredoc_end(found[2], start):
                    while not self.literal_run(quoted=False).endswith("\n") and self._skip_interpolation():
                        pass
        self.position = len(self.text)

    def _skip_nested(self, start: int) -> None:
        self.descend()
        self.skip_block(start)
        self.depth -= 1

    def _skip_string(self, start: int) -> None:
        self.literal_run(quoted=True)
        while self._skip_interpolation():
            self.literal_run(quoted=True)
        if not self.text.startswith('"', self.position):
            raise self.unclosed_string(start)
        self.position += 1

    def _skip_interpolation(self) -> bool:
        found = self.text.startswith(("${", "%{"), self.position)
        if found:
            self.position += 2
            self._skip_nested(self.position - 2)
        return found
