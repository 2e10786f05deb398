"""A Terraform value that remembers, down to each map key, where it was written."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from decimal import Decimal
from typing import NoReturn, TypeAlias

from varsmith.language.limits import CHARACTERS_PER_VALUE
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.numbers import Rounded, format_number
from varsmith.language.values.types import ANY, BOOL, NUMBER, STRING, Member, Type

Data: TypeAlias = "bool | Decimal | str | list[Value] | dict[str, Value] | None"
Plain: TypeAlias = "bool | int | Decimal | str | list[Plain] | dict[str, Plain] | None"
Step: TypeAlias = str | int

MASKED = "(sensitive)"
CONTAINERS = (list, dict)
_SCALAR_TYPES: dict[type, Type] = {str: STRING, Decimal: NUMBER, Rounded: NUMBER, bool: BOOL, type(None): ANY}
_KINDS = {native: each.kind for native, each in _SCALAR_TYPES.items()} | {list: "tuple", dict: "object"}


class Measure(NamedTuple):
    """What a walk over a value would find. It is kept, so that a value which is shared many times is walked once."""

    size: int  # in values, counting every copy; long text and a null's type count too
    depth: int
    sensitive_part: bool = False
    unknown_part: bool = False
    composed: bool = True  # all its text is in Unicode's composed form
    finite: bool = True


_SMALL = Measure(1, 0)


class Value:
    """Never changed once a parser has returned it. Its repr hides the data, which may be a secret.

    Two marks travel with it. `sensitive` covers the value and all within it, its keys included; a value that is not
    sensitive may still hold one that is. `unknown` stands for a value that does not exist yet.
    """

    __slots__ = ("_measure", "_type", "data", "key", "sensitive", "spelling", "unquoted", "where")

    unknown = False
    reason = ""  # why it is unknown, such as "known after network is applied"

    def __init__(
        self,
        data: Data,
        where: Location = NOWHERE,
        type: Type | None = None,
        key: Location | None = None,
        spelling: str | None = None,
        unquoted: bool = False,
        sensitive: bool = False,
    ) -> None:
        self.data = data
        self.where = where
        self._type = type
        self.key = key  # where its name or map key stands
        self.spelling = spelling  # how a number or boolean was written, if not as it prints
        self.unquoted = unquoted  # YAML guessed its type, so the writer may have meant text
        self.sensitive = sensitive
        self._measure: Measure | None = None

    @staticmethod
    def unknown_of(type: Type, reason: str, where: Location = NOWHERE) -> Value:
        return _Unknown(type.concrete(), reason, where)

    @property
    def null(self) -> bool:
        """Prefer this to `data is None`, which also holds for an unknown value."""
        return self.data is None and not self.unknown

    @property
    def parts(self) -> Collection[Value]:
        """Its elements or attributes, each with only its own marks."""
        if isinstance(self.data, dict):
            return self.data.values()
        return self.data if isinstance(self.data, list) else ()

    @property
    def holds_sensitive(self) -> bool:
        """Whether it, or anything within it, is sensitive."""
        return self.sensitive or (isinstance(self.data, CONTAINERS) and self.measure.sensitive_part)

    @property
    def holds_unknown(self) -> bool:
        return self.unknown or (isinstance(self.data, CONTAINERS) and self.measure.unknown_part)

    @property
    def measure(self) -> Measure:
        if self._measure is None:
            self._measure = _measure(self)
        return self._measure

    def first_unknown(self) -> Value | None:
        if self.unknown:
            return self
        return next((part.first_unknown() for part in self.parts if part.holds_unknown), None)

    def as_sensitive(self, sensitive: bool = True) -> Value:
        """The value marked sensitive, if `sensitive`. It never lifts a mark."""
        if self.sensitive or not sensitive:
            return self
        marked = self._copy()
        marked.sensitive = True
        return marked

    def unmarked(self) -> Value:
        """Without its own sensitive mark. Its parts keep theirs."""
        if not self.sensitive:
            return self
        bare = self._copy()
        bare.sensitive = False
        return bare

    def revealed(self) -> Value:
        """Without a sensitive mark at any depth."""
        if not self.holds_sensitive:
            return self
        bare = self._mapped(Value.revealed)
        bare.sensitive = False
        return bare

    def masked(self, *, reveal: bool = False) -> Value:
        """What may be shown of it: text stands in for each unknown part and, unless `reveal`, each sensitive one."""
        if self.sensitive and not reveal:
            return Value(MASKED, self.where, key=self.key)
        if self.unknown:
            return Value(f"({self.reason})", self.where, key=self.key)
        shown = self._mapped(lambda part: part.masked(reveal=reveal))
        shown._type = None
        return shown

    def composed(self) -> Value:
        """The same, with all its text and keys in the form in which the engines hold them."""
        if self.measure.composed:
            return self
        copy = self._mapped(Value.composed)
        if isinstance(copy.data, str):
            copy.data = composed(copy.data)
        elif isinstance(copy.data, dict):
            copy.data = {composed(name): item for name, item in copy.data.items()}
        if copy._type is not None and copy._type.members:
            copy._type = None
        return copy

    def _copy(self) -> Value:
        copy = Value(self.data, self.where, self._type, self.key, self.spelling, self.unquoted, self.sensitive)
        copy._measure = self._measure
        return copy

    def _mapped(self, change: Callable[[Value], Value]) -> Value:
        """A copy with each of its parts changed."""
        copy = self._copy()
        copy._measure = None
        if isinstance(self.data, list):
            copy.data = [change(item) for item in self.data]
        elif isinstance(self.data, dict):
            copy.data = {name: change(item) for name, item in self.data.items()}
        return copy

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
    def kind(self) -> str:
        """The kind of its type, without working out the types of its parts."""
        return _KINDS[type(self.data)] if self._type is None else self._type.kind

    @property
    def entry(self) -> Location:
        """The span from its key to its end."""
        return self.key.through(self.where) if self.key else self.where

    @property
    def noun(self) -> str:
        """What kind of thing it is, for a message."""
        if isinstance(self.data, list | dict):
            return "a list" if isinstance(self.data, list) else "a map"
        if self.unknown:
            return "an unknown value" if self.type == ANY else f"an unknown {self.type.kind}"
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
        copy = self._copy()
        copy.key = key
        return copy

    def at(self, where: Location) -> Value:
        """The same value placed at `where`. Its parts stay where they were written."""
        copy = self._copy()
        copy.where, copy.key = where, None
        return copy

    def relocated(self, where: Location, key: Location | None = None) -> Value:
        """The same value with every part placed at `where`."""
        copy = self._mapped(lambda part: part.relocated(where)) if isinstance(self.data, CONTAINERS) else self._copy()
        copy.where, copy.key = where, key
        return copy

    def find(self, path: Sequence[Step]) -> Value | None:
        """The part at `path`, with the marks of all that holds it."""
        value = self
        for step in path:
            holder = value
            if value.unknown:
                if (part_type := value.type.part(step)) is None:
                    return None
                value = Value.unknown_of(part_type, value.reason, value.where)
            elif isinstance(value.data, dict) and str(step) in value.data:
                value = value.data[str(step)]
            elif isinstance(value.data, list) and str(step).isdecimal() and int(step) < len(value.data):
                value = value.data[int(step)]
            else:
                return None
            value = value.as_sensitive(holder.sensitive)
        return value

    def identity(self) -> Hashable:
        """Equal exactly when two values hold the same data: true is not 1, and "1" is neither."""
        if isinstance(self.data, list):
            return ("list", tuple(item.identity() for item in self.data))
        if isinstance(self.data, dict):
            return ("map", frozenset((name, item.identity()) for name, item in self.data.items()))
        return ("bool", self.data) if isinstance(self.data, bool) else self.data

    def same(self, other: Value) -> bool:
        if isinstance(self.data, str):
            return self.data == other.data
        return self.identity() == other.identity()

    def plain(self) -> Plain:
        """Ordinary Python data. Whole numbers are ints and the others Decimals."""
        if isinstance(self.data, list):
            return [item.plain() for item in self.data]
        if isinstance(self.data, dict):
            return {name: item.plain() for name, item in self.data.items()}
        if isinstance(self.data, Decimal):
            return int(self.data) if self.data == self.data.to_integral_value() else Decimal(self.data)
        return self.data

    def __repr__(self) -> str:
        return f"<Value: {self.noun}>"


class _Unknown(Value):
    """Asking for its text or plain data fails, so that no writer can deliver it as null."""

    __slots__ = ("reason",)

    unknown = True

    def __init__(self, type: Type, reason: str, where: Location) -> None:
        super().__init__(None, where, type)
        self.reason = reason

    def _copy(self) -> Value:
        copy = _Unknown(self.type, self.reason, self.where)
        copy.key, copy.sensitive, copy._measure = self.key, self.sensitive, self._measure
        return copy

    def identity(self) -> Hashable:
        return ("unknown", self.type, self.reason)

    @property
    def text(self) -> NoReturn:
        self.plain()

    def plain(self) -> NoReturn:
        raise failure("unknown-value", f"the value is not known yet ({self.reason})", self.where)


def composed(text: str) -> str:
    """The engines hold every string in Unicode's composed form."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _measure(value: Value) -> Measure:
    data = value.data
    if isinstance(data, str):
        is_composed = data.isascii() or unicodedata.is_normalized("NFC", data)
        if is_composed and len(data) < CHARACTERS_PER_VALUE:
            return _SMALL
        return Measure(1 + len(data) // CHARACTERS_PER_VALUE, 0, composed=is_composed)
    if isinstance(data, Decimal):
        size = 1 + abs(data.adjusted()) // CHARACTERS_PER_VALUE
        return _SMALL if size == 1 and data.is_finite() else Measure(size, 0, finite=data.is_finite())
    if isinstance(data, bool):
        return _SMALL
    if not data:
        return _measure_type(value.type, {})
    keys = "\n".join(data) if isinstance(data, dict) else ""
    size, depth = 1 + len(keys) // CHARACTERS_PER_VALUE, 0
    is_composed = keys.isascii() or unicodedata.is_normalized("NFC", keys)
    sensitive, unknown, finite = False, False, True
    for part in value.parts:
        inner = part._measure or part.measure
        size += inner.size
        sensitive = sensitive or part.sensitive or inner.sensitive_part
        unknown = unknown or part.unknown or inner.unknown_part
        if inner is not _SMALL:
            depth = max(depth, inner.depth)
            is_composed, finite = is_composed and inner.composed, finite and inner.finite
    return Measure(size, depth + 1, sensitive, unknown, is_composed, finite)


def _measure_type(type: Type, seen: dict[int, Measure]) -> Measure:
    if not (type.element or type.members):
        return _SMALL
    if id(type) not in seen:
        parts = [_measure_type(part, seen) for part in type.parts]
        seen[id(type)] = Measure(1 + sum(part.size for part in parts), 1 + max(part.depth for part in parts))
    return seen[id(type)]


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
    if not (_may_be_map(weaker) and _may_be_map(stronger)):
        return stronger
    if not (isinstance(weaker.data, dict) and isinstance(stronger.data, dict)):
        unknown = Value.unknown_of(ANY, stronger.reason or weaker.reason, stronger.where).keyed(stronger.key)
        return unknown.as_sensitive(weaker.holds_sensitive or stronger.holds_sensitive)
    merged = dict(weaker.data)
    for name, item in stronger.data.items():
        merged[name] = merge(merged[name], item) if name in merged else item
    return Value(merged, stronger.where, key=stronger.key, sensitive=weaker.sensitive or stronger.sensitive)


def _may_be_map(value: Value) -> bool:
    return isinstance(value.data, dict) or (value.unknown and value.type.kind in ("map", "object", "any"))


def format_path(name: str, path: Sequence[Step]) -> str:
    for step in path:
        plain = isinstance(step, str) and step.replace("-", "_").isidentifier()
        name += f".{step}" if plain else f"[{json.dumps(step, ensure_ascii=False)}]"
    return name
