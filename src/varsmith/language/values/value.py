"""A Terraform value that remembers, down to each map key, where it was written."""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping, Sequence
from decimal import Decimal
from typing import TypeAlias

from varsmith.language.places import NOWHERE, Location
from varsmith.language.values.numbers import format_number
from varsmith.language.values.types import ANY, BOOL, NUMBER, STRING, Member, Type

Data: TypeAlias = "bool | Decimal | str | list[Value] | dict[str, Value] | None"
Plain: TypeAlias = "bool | int | Decimal | str | list[Plain] | dict[str, Plain] | None"
Step: TypeAlias = str | int

MASKED = "(sensitive)"
_SCALAR_TYPES: dict[type, Type] = {str: STRING, Decimal: NUMBER, bool: BOOL, type(None): ANY}


class Value:
    """Never changed once a parser has returned it. Its repr hides the data, which may be a secret."""

    __slots__ = ("_type", "data", "key", "spelling", "unquoted", "where")

    def __init__(
        self,
        data: Data,
        where: Location = NOWHERE,
        type: Type | None = None,
        key: Location | None = None,
        spelling: str | None = None,
        unquoted: bool = False,
    ) -> None:
        self.data = data
        self.where = where
        self._type = type
        self.key = key  # where its name or map key stands
        self.spelling = spelling  # how a number or boolean was written, if not as it prints
        self.unquoted = unquoted  # YAML guessed its type, so the writer may have meant text

    @property
    def type(self) -> Type:
        if self._type is None:
            if isinstance(self.data, list):
                self._type = Type("tuple", None, tuple(Member("", item.type) for item in self.data))
            elif isinstance(self.data, dict):
                members = tuple(Member(name, self.data[name].type) for name in sorted(self.data))
                self._type = Type("object", None, members)
            else:
                self._type = _SCALAR_TYPES[type(self.data)]
        return self._type

    @property
    def entry(self) -> Location:
        """The span from its key to its end."""
        return self.key.through(self.where) if self.key else self.where

    @property
    def noun(self) -> str:
        """What kind of thing it is, for a message."""
        if isinstance(self.data, list | dict):
            return "a list" if isinstance(self.data, list) else "a map"
        return "null" if self.data is None else f"a {self.type}"

    @property
    def text(self) -> str | None:
        """The string that a string, number or boolean converts to."""
        if isinstance(self.data, bool):
            return "true" if self.data else "false"
        if isinstance(self.data, Decimal):
            return format_number(self.data)
        return self.data if isinstance(self.data, str) else None

    def keyed(self, key: Location | None) -> Value:
        return Value(self.data, self.where, self._type, key, self.spelling, self.unquoted)

    def relocated(self, where: Location) -> Value:
        """The same value with every part placed at `where`."""
        data = self.data
        if isinstance(data, list):
            data = [item.relocated(where) for item in data]
        elif isinstance(data, dict):
            data = {name: item.relocated(where) for name, item in data.items()}
        return Value(data, where, self._type, None, self.spelling, self.unquoted)

    def find(self, path: Sequence[Step]) -> Value | None:
        value = self
        for step in path:
            if isinstance(value.data, dict) and str(step) in value.data:
                value = value.data[str(step)]
            elif isinstance(value.data, list) and str(step).isdecimal() and int(step) < len(value.data):
                value = value.data[int(step)]
            else:
                return None
        return value

    def identity(self) -> Hashable:
        """Equal exactly when two values hold the same data: true is not 1, and "1" is neither."""
        if isinstance(self.data, list):
            return ("list", tuple(item.identity() for item in self.data))
        if isinstance(self.data, dict):
            return ("map", frozenset((name, item.identity()) for name, item in self.data.items()))
        return ("bool", self.data) if isinstance(self.data, bool) else self.data

    def same(self, other: Value) -> bool:
        return self.identity() == other.identity()

    def plain(self) -> Plain:
        """Ordinary Python data. Whole numbers are ints and the others Decimals."""
        if isinstance(self.data, list):
            return [item.plain() for item in self.data]
        if isinstance(self.data, dict):
            return {name: item.plain() for name, item in self.data.items()}
        if isinstance(self.data, Decimal) and self.data == self.data.to_integral_value():
            return int(self.data)
        return self.data

    def __repr__(self) -> str:
        return f"<Value: {self.noun}>"


def from_plain(data: object, where: Location = NOWHERE) -> Value:
    """A Value from Python data, which may hold Values already."""
    if isinstance(data, Value):
        return data
    if data is None or isinstance(data, str | bool | Decimal):
        return Value(data, where)
    if isinstance(data, int):
        return Value(Decimal(data), where)
    if isinstance(data, float):
        # Someone else's parser has lost the spelling: this 1.3 may have been written 1.30.
        return Value(Decimal(repr(data)), where, spelling="", unquoted=True)
    if isinstance(data, Mapping):
        return Value({str(name): from_plain(item, where) for name, item in data.items()}, where)
    if isinstance(data, Sequence):
        return Value([from_plain(item, where) for item in data], where)
    raise TypeError(f"{type(data).__name__} is not a Terraform value")


def merge(weaker: Value, stronger: Value) -> Value:
    """Maps merge at any depth, each key keeping its origin. Anything else is replaced."""
    if not (isinstance(weaker.data, dict) and isinstance(stronger.data, dict)):
        return stronger
    merged = dict(weaker.data)
    for name, item in stronger.data.items():
        merged[name] = merge(merged[name], item) if name in merged else item
    return Value(merged, stronger.where, key=stronger.key)


def format_path(name: str, path: Sequence[Step]) -> str:
    for step in path:
        plain = isinstance(step, str) and step.replace("-", "_").isidentifier()
        name += f".{step}" if plain else f"[{json.dumps(step, ensure_ascii=False)}]"
    return name
