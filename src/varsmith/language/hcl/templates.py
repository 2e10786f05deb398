"""Quoted strings and heredocs: escapes, interpolations, directives, and trimming of white space."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from varsmith.language.hcl.syntax import Conditional, Expression, For, Template
from varsmith.language.places import Location
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.language.hcl.parser import Parser

_ESCAPE = lazy_regex(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))|\$\$\{|%%\{")
_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


class _Tag(NamedTuple):
    """An interpolation (word "") or a directive."""

    word: str
    start: int
    expression: Expression | None = None
    names: tuple[str | None, str] = (None, "")


_Piece = str | _Tag


def parse_quoted(parser: Parser) -> Expression:
    start = parser.position
    parser.position += 1
    pieces = _Pieces(parser)
    while True:
        pieces.add_text(_unescape(parser, parser.position, parser.literal_run(quoted=True)))
        if not pieces.read_tag():
            break
    if not parser.text.startswith('"', parser.position):
        raise parser.unclosed_string(start)
    parser.position += 1
    return _unwrapped(pieces.items) or _assemble(parser, pieces.items, parser.since(start))


def parse_bare(parser: Parser) -> Expression:
    pieces = _Pieces(parser)
    while parser.position < len(parser.text):
        pieces.read_line()
    return _unwrapped(pieces.items) or _assemble(parser, pieces.items, parser.since(0))


def _unwrapped(pieces: list[_Piece]) -> Expression | None:
    """One interpolation alone is its expression, which keeps its type."""
    match pieces:
        case [_Tag(word="", expression=alone)]:
            return alone
    return None


def parse_heredoc(parser: Parser, opener: re.Match[str]) -> Expression:
    pieces = _Pieces(parser)
    while not parser.take_heredoc_end(opener[2], opener.start()):
        pieces.read_line()
    if opener[1]:
        _remove_indent(pieces.items)
    return _assemble(parser, pieces.items, parser.since(opener.start()))


class _Pieces:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.items: list[_Piece] = []
        self.trim_next = False

    def add_text(self, text: str) -> None:
        if text:
            self.parser.count()
            self.items.append(text.lstrip() if self.trim_next else text)
        self.trim_next = False

    def read_line(self) -> None:
        while True:
            run = self.parser.literal_run(quoted=False)
            self.add_text(run.replace("$${", "${").replace("%%{", "%{"))
            if run.endswith("\n") or not self.read_tag():
                return

    def read_tag(self) -> bool:
        parser, start = self.parser, self.parser.position
        if not parser.text.startswith(("${", "%{"), start):
            return False
        parser.position += 2
        parser.count()
        if parser.text.startswith("~", parser.position):
            parser.position += 1
            if self.items and isinstance(self.items[-1], str):
                self.items[-1] = self.items[-1].rstrip()
        outer, parser.multiline = parser.multiline, True
        if parser.text[start] == "$":
            tag = _Tag("", start, parser.expression())
        elif parser.keyword("if"):
            tag = _Tag("if", start, parser.expression())
        elif parser.keyword("for"):
            names, collection = parser.loop_head()
            tag = _Tag("for", start, collection, names)
        else:
            word = next(filter(parser.keyword, ("else", "endif", "endfor")), None)
            if word is None:
                raise parser.fail("expected if, for, else, endif or endfor", hint="For a literal %{, write %%{.")
            tag = _Tag(word, start)
        self.trim_next = parser.take("~}")
        if not self.trim_next and not parser.take("}"):
            raise parser.fail('expected "}" to close the interpolation', hint="For a literal ${, write $${.")
        parser.multiline = outer
        self.items.append(tag)
        return True


def _unescape(parser: Parser, start: int, text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        if found[0][0] != "\\":
            return found[0][1:]
        if found[3] in _SIMPLE_ESCAPES:
            return _SIMPLE_ESCAPES[found[3]]
        code = int(found[1] or found[2] or "-1", 16)
        if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            hint = r"For a backslash, write \\. The escapes are \n, \r, \t, \", \uNNNN and \UNNNNNNNN."
            raise parser.fail("invalid escape sequence", start + found.start(), hint)
        return chr(code)

    return _ESCAPE.sub(replace, text)


def _remove_indent(pieces: list[_Piece]) -> None:
    indents: dict[int, int] = {}
    line_start = True
    for index, piece in enumerate(pieces):
        if line_start and not isinstance(piece, str):
            return
        if isinstance(piece, str) and line_start and (piece.strip() or not piece.endswith("\n")):
            indents[index] = len(piece) - len(piece.lstrip())
        line_start = isinstance(piece, str) and piece.endswith("\n")
    least = min(indents.values(), default=0)
    for index in indents:
        pieces[index] = str(pieces[index])[least:]


def _assemble(parser: Parser, pieces: list[_Piece], where: Location) -> Expression:
    if all(isinstance(piece, str) for piece in pieces):
        return Value("".join(map(str, pieces)), where)
    template, stray = _until_closer(parser, iter(pieces), where)
    if stray:
        raise parser.fail(f"%{{ {stray.word} }} closes nothing", stray.start)
    return template


def _until_closer(parser: Parser, pieces: Iterator[_Piece], where: Location) -> tuple[Template, _Tag | None]:
    parser.descend()
    parts: list[Expression] = []
    loops = set()
    closer = None
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(Value(piece, where))
        elif piece.expression is None:
            closer = piece
            break
        elif not piece.word:
            parts.append(piece.expression)
        else:
            inner, end = _until_closer(parser, pieces, where)
            otherwise = Template(where, [])
            if piece.word == "if" and end and end.word == "else":
                otherwise, end = _until_closer(parser, pieces, where)
            if not end or end.word != f"end{piece.word}":
                raise parser.fail(f"%{{ {piece.word} }} lacks its %{{ end{piece.word} }}", piece.start)
            if piece.word == "if":
                parts.append(Conditional(where, piece.expression, inner, otherwise))
            else:
                loops.add(len(parts))
                parts.append(For(where, *piece.names, piece.expression, inner))
    parser.depth -= 1
    return Template(where, parts, frozenset(loops)), closer
