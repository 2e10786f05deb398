"""Marks: text that stands, in rendered values, for what must not become a literal.

Terragrunt carries a mark through locals, includes and templates as it would any text.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from varsmith.language.formats.json import write_json
from varsmith.language.tuples import NamedTuple

START, END = "@@varsmith:", "@@"

_MARK = re.compile(rf"{START}([A-Za-z0-9+/=]+){END}")


class FromEnv(NamedTuple):
    name: str
    default: str | None
    function: str  # the one that its text goes through, if any
    value: Any  # what it gives while the variable is unset


class FromOutput(NamedTuple):
    dependency: str
    path: list[str | int]  # the output's name, then steps into it


class FromSops(NamedTuple):
    file: str
    path: list[str | int]


class FromLabel(NamedTuple):
    label: str


class FromExpression(NamedTuple):
    text: str


class Lost(NamedTuple):
    """Made in a way that no reference can say."""

    cause: str


Mark: TypeAlias = FromEnv | FromOutput | FromSops | FromLabel | FromExpression | Lost

_KINDS = {kind.__name__: kind for kind in (FromEnv, FromOutput, FromSops, FromLabel, FromExpression, Lost)}
_MANGLED = Lost("a function of a value that is not known here")


def mark_text(mark: Mark) -> str:
    return START + base64.b64encode(write_json([type(mark).__name__, *mark]).encode()).decode() + END


def pieces(text: str) -> list[str | Mark]:
    found: list[str | Mark] = []
    for index, piece in enumerate(_MARK.split(text)):
        if index % 2:
            found.append(_decoded(piece))
        elif START in piece.lower():
            found.append(_MANGLED)
        elif piece:
            found.append(piece)
    return found


def marks_in(data: object) -> Iterator[Mark]:
    if isinstance(data, str):
        yield from (piece for piece in pieces(data) if not isinstance(piece, str))
    elif isinstance(data, list):
        for item in data:
            yield from marks_in(item)
    elif isinstance(data, dict):
        for key, item in data.items():
            yield from marks_in([key, item])


def with_texts_changed(data: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(data, list):
        return [with_texts_changed(item, change) for item in data]
    if isinstance(data, dict):
        return {str(change(key)): with_texts_changed(item, change) for key, item in data.items()}
    return change(data) if isinstance(data, str) else data


def _decoded(payload: str) -> Mark:
    try:
        kind, *fields = json.loads(base64.b64decode(payload), parse_float=Decimal)
        mark: Mark = _KINDS[kind](*fields)
    except (ValueError, KeyError, TypeError):
        return _MANGLED
    return mark
