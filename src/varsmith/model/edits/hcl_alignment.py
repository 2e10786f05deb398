"""The columns in which `fmt` puts the equals signs, and the comments, of consecutive lines."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from varsmith.language.hcl.parser import Parser
from varsmith.language.hcl.scanner import HEREDOC
from varsmith.language.places import Document
from varsmith.language.tuples import NamedTuple

_TOKEN = re.compile(
    r'(?P<comment>(?:#|//)[^\n]*|/\*.*?\*/)|(?P<text>"|<<)|[=!<>]=|=>|(?P<mark>[][(){}=\n])',
    re.DOTALL,
)
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_JOINER = "\u200d"


class _Line(NamedTuple):
    """Up to a line break that is outside any string, heredoc or comment."""

    lead: str
    assignment: str  # from the equals sign, if the value ends on this line
    comment: str  # one that follows something else


def aligned(text: str) -> str:
    """The text must parse."""
    lines: list[_Line] = []
    for assigns, run in groupby(_lines(text), key=lambda line: bool(line.assignment)):
        chain = list(run)
        if assigns:
            leads = _padded([line.lead for line in chain])
            chain = [line._replace(lead=lead) for line, lead in zip(chain, leads, strict=True)]
        lines += chain
    written = []
    for has_comments, run in groupby(lines, key=lambda line: bool(line.comment)):
        chain = list(run)
        codes = [line.lead + line.assignment for line in chain]
        codes = _padded(codes) if has_comments else codes
        written += [code + line.comment for code, line in zip(codes, chain, strict=True)]
    return "\n".join(written)


def _padded(cells: list[str]) -> list[str]:
    cells = [cell.rstrip(" \t") for cell in cells]
    column = max(map(_width, cells)) + 1
    return [cell + " " * (column - _width(cell)) for cell in cells]


def _width(text: str) -> int:
    """In characters as a reader counts them: an accent or a joined emoji adds none."""
    if text.isascii():
        return len(text)
    text = re.sub(f"{_JOINER}.|[\U0001f3fb-\U0001f3ff]|(?<=[\U0001f1e6-\U0001f1ff])[\U0001f1e6-\U0001f1ff]", "", text)
    return sum(not unicodedata.category(character).startswith("M") for character in text)


def _lines(text: str) -> Iterator[_Line]:
    parser = Parser(Document(text))
    start = position = depth = 0
    equals: int | None = None
    comment: re.Match[str] | None = None
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["comment"]:
            comment = token
        elif token["text"] == '"' or (token["text"] and HEREDOC.match(text, token.start())):
            parser.position = token.start()
            parser.primary(text[token.start()])
            position = parser.position
        elif token["mark"] == "=" and equals is None:
            equals, depth = token.start(), 0
        elif token["mark"] == "\n":
            end = code_end = token.start()
            if comment and not text[comment.end() : end].strip() and text[start : comment.start()].strip():
                code_end = comment.start()
            split = code_end if equals is None or depth else equals
            yield _Line(text[start:split], text[split:code_end], text[code_end:end])
            start, equals, comment = position, None, None
        else:
            depth += _DEPTHS.get(token["mark"], 0)
    yield _Line(text[start:], "", "")
