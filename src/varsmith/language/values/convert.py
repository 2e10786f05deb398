"""Conversion of a value to a type constraint, by the engines' rules, noting what they let slip."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Literal

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.numbers import LEADING_ZEROS, NUMERIC, number_text, parse_number
from varsmith.language.values.types import ANY, MAPPINGS, PRIMITIVES, SEQUENCES, Type, element_for, unify
from varsmith.language.values.value import CONTAINERS, Step, Value, composed

Path = tuple[Step, ...]
Items = dict[Step, Value]
_PRIMITIVE_KINDS: dict[type, str] = {str: "string", Decimal: "number", bool: "bool"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Finding(NamedTuple):
    """Something wrong at `path`. `detail` continues a sentence that begins with the path, and quotes no data.

    If `value` is sensitive, the map keys in `path` may be too.
    """

    kind: Literal["type", "unquoted", "unknown-attribute", "leading-zeros"]
    path: Path
    value: Value
    detail: str = ""
    holder: Type = ANY  # for an unknown attribute, the object type that lacks it

    @property
    def fatal(self) -> bool:
        return self.kind in ("type", "unquoted")


def convert(
    value: Value, wanted: Type, pay: Callable[[Type], None] | None = None
) -> tuple[Value | None, list[Finding]]:
    """The converted value, or None if any finding is fatal, and every finding.

    A null or an empty collection is small, but the type that it takes may be vast. `pay` is told of each beforehand.
    """
    if _is_already(value, wanted):
        return value, []
    converter = _Converter(pay)
    converted = converter.convert(value, wanted, ())
    return (None if converter.failures else converted), converter.findings


def _is_already(value: Value, wanted: Type) -> bool:
    """Most values are plain text, numbers or booleans of the very type that is wanted."""
    data = value.data
    if _PRIMITIVE_KINDS.get(type(data)) != wanted.kind or value.spelling is not None:
        return False
    return not isinstance(data, str) or data.isascii()


class _Converter:
    def __init__(self, pay: Callable[[Type], None] | None) -> None:
        self.pay = pay
        self.findings: list[Finding] = []
        self.failures = 0

    def refuse(self, value: Value, path: Path, detail: str, kind: Literal["type", "unquoted"] = "type") -> Value:
        self.findings.append(Finding(kind, path, value, detail))
        self.failures += 1
        return value

    def convert(self, value: Value, wanted: Type, path: Path) -> Value:
        if _is_already(value, wanted):
            return value
        if value.sensitive:
            return self.sensitive(value, wanted, path)
        data, kind = value.data, wanted.kind
        if self.pay and not data and (wanted.element or wanted.members):
            self.pay(wanted)
        if data is None:
            if value.unknown:
                return self.unknown(value, wanted, path)
            return value if kind == "any" else Value(None, value.where, wanted.filled_from(value.type), value.key)
        if not isinstance(data, CONTAINERS):
            if kind in PRIMITIVES or kind == "any":
                return self.primitive(value, kind, path)
        elif kind == "any":
            return self.untyped(value, data, path)
        elif isinstance(data, dict):
            if kind == "object":
                return self.object(value, data, wanted, path)
            if kind == "map":
                return self.collection(value, data.items(), wanted, path)
        elif kind == "tuple":
            if len(data) != len(wanted.members):
                return self.refuse(value, path, f"must have exactly {len(wanted.members)} elements")
            items = [self.convert(item, wanted.members[index].type, (*path, index)) for index, item in enumerate(data)]
            return Value(items, value.where, key=value.key)
        elif kind in ("list", "set"):
            return self.collection(value, enumerate(data), wanted, path)
        return self.refuse(value, path, _wrong_kind(value, wanted))

    def sensitive(self, value: Value, wanted: Type, path: Path) -> Value:
        first = len(self.findings)
        converted = self.convert(value.unmarked(), wanted, path)
        self.findings[first:] = [each._replace(value=each.value.as_sensitive()) for each in self.findings[first:]]
        return converted.as_sensitive()

    def unknown(self, value: Value, wanted: Type, path: Path) -> Value:
        if wanted.kind == "any":
            return value
        kinds = {value.type.kind, wanted.kind}
        if "any" not in kinds and not any(kinds <= family for family in (PRIMITIVES, SEQUENCES, MAPPINGS)):
            return self.refuse(value, path, _wrong_kind(value, wanted))
        return Value.unknown_of(wanted.filled_from(value.type), value.reason, value.where).keyed(value.key)

    def untyped(self, value: Value, data: list[Value] | dict[str, Value], path: Path) -> Value:
        if isinstance(data, list):
            data = [self.convert(item, ANY, (*path, index)) for index, item in enumerate(data)]
        else:
            data = {composed(name): self.convert(item, ANY, (*path, name)) for name, item in data.items()}
        return Value(data, value.where, value.type if value.type.element else None, value.key)

    def primitive(self, value: Value, kind: str, path: Path) -> Value:
        data = value.data
        if value.spelling is not None:
            capitalised = kind == "any" and value.spelling.lower() == value.text
            if value.unquoted and kind in ("string", "any") and not capitalised:
                return self.refuse(value, path, "is unquoted, and YAML would change its text", "unquoted")
            if LEADING_ZEROS.match(value.spelling):
                self.findings.append(Finding("leading-zeros", path, value))
        if kind in ("any", value.type.kind):
            data = composed(data) if isinstance(data, str) else data
            if data is value.data and value.spelling is None:
                return value
        elif kind == "string":
            data = number_text(data) if isinstance(data, Decimal) else value.text
        elif kind == "bool" and isinstance(data, str) and data in _BOOLEANS:
            data = _BOOLEANS[data]
        elif kind == "number" and isinstance(data, str) and NUMERIC.match(data):
            if LEADING_ZEROS.match(data):
                self.findings.append(Finding("leading-zeros", path, value))
            try:
                data = parse_number(data)
            except ValueError as cause:
                return self.refuse(value, path, f"is refused: {cause}")
        else:
            wanted = "true or false, in lower case" if kind == "bool" else "a number"
            found = "other text" if isinstance(data, str) else value.noun
            return self.refuse(value, path, f"must be {wanted}, not {found}")
        return Value(data, value.where, key=value.key)

    def object(self, value: Value, given: dict[str, Value], wanted: Type, path: Path) -> Value:
        attributes = {}
        for name, member_type, optional, default in wanted.members:
            item = given.get(name)
            if default is not None and (item is None or item.null):
                item = default.as_sensitive(item is not None and item.sensitive)
            if item is None and not optional:
                self.refuse(value, path, f'lacks the attribute "{name}"')
            attributes[name] = self.convert(item or Value(None, value.where), member_type, (*path, name))
        for name, item in given.items():
            if name not in attributes:
                self.findings.append(Finding("unknown-attribute", (*path, name), item, holder=wanted))
        return Value(attributes, value.where, key=value.key)

    def collection(self, value: Value, given: Iterable[tuple[Step, Value]], wanted: Type, path: Path) -> Value:
        element = wanted.element or ANY
        failures = self.failures
        items = {step: self.convert(item, element, (*path, step)) for step, item in given}
        if self.failures != failures:
            return value
        if element == ANY and not items:
            element = value.type.element or ANY
        elif element.has_any and items:
            if (alike := self.made_alike(items, value.type, wanted, path)) is None:
                return self.refuse(value, path, "must have elements that are all of one type")
            if self.failures != failures:
                return value
            items, element = alike
        result_type = Type(wanted.kind, element.concrete())
        if wanted.kind == "set":
            return make_set(list(items.values()), result_type, value.where).keyed(value.key)
        if wanted.kind == "list":
            return Value(list(items.values()), value.where, result_type, value.key)
        return Value({composed(str(name)): item for name, item in items.items()}, value.where, result_type, value.key)

    def made_alike(self, items: Items, source: Type, wanted: Type, path: Path) -> tuple[Items, Type] | None:
        """The elements of a collection whose type holds `any`, brought to one type, and that type."""
        if len(types := {item.type for item in items.values()}) == 1:
            return items, types.pop()
        element = element_for(source, wanted)
        if element is None:
            return None
        if wanted.element == ANY:
            items = {step: self.convert(item, element, (*path, step)) for step, item in items.items()}
        # Where an `any` remains, the engines look for a common type again in some cases alone.
        unifies_map = wanted.kind == "map" and element.kind not in ("any", "tuple")
        if element.has_any and (unifies_map or (source.kind, wanted.kind) == ("tuple", "list")):
            if (common := unify(item.type for item in items.values())) is None:
                return None
            items = {step: self.convert(item, common, (*path, step)) for step, item in items.items()}
        types = {item.type for item in items.values()} - {ANY}
        if len(types) > 1:
            return None
        element = types.pop() if types else ANY
        for step, item in items.items():
            if item.data is None:
                items[step] = self.convert(item, element, (*path, step))
        return items, element


def _wrong_kind(value: Value, wanted: Type) -> str:
    return f"must be {'an' if wanted.kind == 'object' else 'a'} {wanted.kind}, not {value.noun}"


def make_set(elements: list[Value], set_type: Type, where: Location) -> Value:
    """A set's order and size tell of its elements, so a mark on any of them is a mark on the whole."""
    whole = Value(elements)
    sensitive = whole.holds_sensitive
    if whole.holds_unknown and (unknown := whole.first_unknown()):
        return Value.unknown_of(set_type, unknown.reason, where).as_sensitive(sensitive)
    distinct = {item.identity(): item for item in reversed(elements)}
    ordered = sorted((item.revealed() for item in distinct.values()), key=_set_order)
    return Value(ordered, where, set_type, sensitive=sensitive)


def _set_order(value: Value) -> tuple[bool, str | Decimal | bool]:
    data = value.data
    return (True, "") if data is None else (False, _sort_text(value) if isinstance(data, list | dict) else data)


def _sort_text(value: Value) -> str:
    """The engines order a set of collections by this rendering of each."""
    data, kind = value.data, value.type.kind
    if isinstance(data, list):
        return ("<{}>" if kind == "tuple" else "[{}]").format("".join(f"{_sort_text(item)};" for item in data))
    if isinstance(data, dict) and kind in MAPPINGS:
        names = {name: f"{json.dumps(name, ensure_ascii=False)}:" if kind == "map" else "" for name in sorted(data)}
        body = "".join(f"{prefix}{_sort_text(data[name])};" for name, prefix in names.items())
        return f"{{{body}}}" if kind == "map" else f"<{body}>"
    if isinstance(data, bool):
        return "T" if data else "F"
    if isinstance(data, Decimal):
        return f"{float(data):.10g}"
    return "~" if data is None else json.dumps(data, ensure_ascii=False)
