"""The outline of YAML, by indentation."""

from __future__ import annotations

import re
from collections.abc import Iterator

from varsmith.fronts.lsp.outline import STRING, KeyPath, Role, Syntax, Token, bracket_tokens, unquoted
from varsmith.language.limits import MAX_DEPTH
from varsmith.language.tuples import NamedTuple

_QUOTED = rf"{STRING}|'(?:[^'\n]|'')*+'?"
_LINE = re.compile(r"( *)(.*)\n?")
_DASH = re.compile(r"-(?: +|$)", re.MULTILINE)
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:[^\s:]|:(?=\S)| ++(?=[^\s#:]))*+) *:(?: +|$)""", re.MULTILINE)
_SCALAR = re.compile(rf"{_QUOTED}|[^\s#](?:\S| ++(?=[^\s#]))*+")
_ANCHOR = re.compile(r"(?:&\S+ *)?")


class _Open(NamedTuple):
    """A key or an item of a list, to which deeper lines belong."""

    column: int
    path: KeyPath


def yaml_tokens(text: str) -> Iterator[Token]:
    opened, position, documents = [_Open(-1, (0,))], 0, 0
    while position < len(text) and (line := _LINE.match(text, position)):
        at, position = line.start(2), line.end()
        if line[0].startswith("---"):
            documents += 1
            opened = [_Open(-1, (documents,))]
            continue
        if not line[2] or line[2].startswith("#"):
            continue
        role = Role.KEY
        while (dash := _DASH.match(text, at)) and len(opened) < MAX_DEPTH:
            _open_item(opened, at - line.start())
            at, role = dash.end(), Role.ITEM
        while opened[-1].column >= at - line.start() and role is Role.KEY:
            opened.pop()
        if (key := _KEY.match(text, at)) and len(opened) < MAX_DEPTH:
            opened.append(_Open(at - line.start(), (*opened[-1].path, unquoted(key[1]))))
            yield Token(opened[-1].path, Role.KEY, *key.span(1), key[1])
            at, role = key.end(), Role.VALUE
        if anchor := _ANCHOR.match(text, at):
            at = anchor.end()
        column, path = opened[-1]
        if text.startswith(("{", "["), at):
            position = _end_of_deeper_lines(text, position, column)
            yield from bracket_tokens(text, Syntax.YAML, path, at, position)
        elif text.startswith(("|", ">"), at):
            start, position = position, _end_of_deeper_lines(text, position, column)
            yield Token(path, Role.VALUE, start, position, text[start:position])
        elif scalar := _SCALAR.match(text, at):
            yield Token((*path, unquoted(scalar[0])) if role is Role.KEY else path, role, *scalar.span(), scalar[0])


def _open_item(opened: list[_Open], column: int) -> None:
    """A dash may stand in the column of the key that it belongs to."""
    while opened[-1].column > column:
        opened.pop()
    index = 0
    if opened[-1].column == column and isinstance(previous := opened[-1].path[-1], int):
        opened.pop()
        index = previous + 1
    opened.append(_Open(column, (*opened[-1].path, index)))


def _end_of_deeper_lines(text: str, position: int, column: int) -> int:
    while position < len(text) and (line := _LINE.match(text, position)):
        if line[0].startswith("---") or (line[2] and len(line[1]) <= column and line[2][0] not in "]}"):
            break
        position = line.end()
    return position
