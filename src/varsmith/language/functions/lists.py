"""Functions of lists and tuples."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.language.functions.signature import (
    CALL,
    LIST,
    LIST_OF_STRINGS,
    NULLABLE,
    STRINGS,
    STRUCTURE,
    VALUE,
    WHOLE,
    Call,
    CallError,
    Parameter,
    Sees,
    elements,
    function,
    list_of,
    list_of_strings,
    texts,
)
from varsmith.language.functions.unicode import graphemes
from varsmith.language.values.cast import equal, unknown_from
from varsmith.language.values.types import ANY, BOOL, NUMBER, SEQUENCES, Type, unify
from varsmith.language.values.value import Value

_BOOLS = Parameter(Type("list", BOOL))


def _like(source: Value, items: list[Value]) -> Value:
    """A tuple if the source is one, and otherwise a list of the source's kind of element."""
    return Value(items) if source.kind == "tuple" else list_of(items, source.type.element or ANY)


@function(CALL, STRUCTURE, returns=NUMBER)
def length(call: Call, value: Value) -> int:
    if isinstance(value.data, str):
        return len(graphemes(call, value.data))
    if not isinstance(value.data, list | dict):
        raise CallError(f"must be a string, a list or a map, not {value.noun}", 0)
    return len(value.data)


@function(_BOOLS, returns=BOOL)
def alltrue(items: Value) -> bool:
    return all(item.data for item in items.parts)


@function(_BOOLS, returns=BOOL)
def anytrue(items: Value) -> bool:
    return any(item.data for item in items.parts)


@function(CALL, LIST._replace(sees=Sees.PARTS), WHOLE)
def chunklist(call: Call, source: Value, size: int) -> Value:
    if size < 0:
        raise CallError("must not be negative", 1)
    items = elements(source, 0)
    call.spend(2 * len(items))
    size = size or len(items) or 1
    chunks = [Value(items[start : start + size], call.where, source.type) for start in range(0, len(items), size)]
    return list_of(chunks, source.type)


@function(CALL, rest=NULLABLE)
def coalesce(call: Call, *choices: Value) -> Value:
    common = unify(choice.type for choice in choices)
    if common is None:
        raise CallError("needs arguments that are all of one type")
    for index, choice in enumerate(choices):
        converted = call.cast(choice, common, index)
        if not converted.null and (converted.data != "" or common == ANY):
            return converted
    raise CallError("has no argument that is neither null nor an empty string")


@function(rest=NULLABLE)
def coalescelist(*choices: Value) -> Value:
    for index, choice in enumerate(choices):
        if choice.kind not in ("list", "tuple"):
            elements(choice, index)
    found = next((choice for choice in choices if choice.parts), None)
    if found is None:
        raise CallError("has no argument that is a list with an element")
    return found


@function(STRINGS, returns=LIST_OF_STRINGS)
def compact(items: Value) -> Value:
    return _like(items, [item for item in items.parts if item.data])


@function(CALL, STRUCTURE, rest=STRUCTURE)
def concat(call: Call, *sources: Value) -> Value:
    call.reserve(values=sum(len(elements(source, index)) for index, source in enumerate(sources)))
    common = None
    if all(source.kind == "list" for source in sources):
        call.spend(sum(source.measure.size for source in sources) // 8)
        common = unify(source.type for source in sources)
    items = [item for index, source in enumerate(sources) for item in call.cast(source, common or ANY, index).parts]
    return _typed_list(items, common) if common else Value(items)


def _typed_list(items: list[Value], common: Type) -> Value:
    if not (common.has_any and items):
        return Value(items, type=common)
    found = {item.type for item in items} - {ANY}
    if len(found) > 1:
        raise CallError("needs lists whose elements are all of one type")
    return list_of(items, found.pop() if found else ANY)


@function(VALUE, VALUE, returns=BOOL)
def contains(source: Value, wanted: Value) -> bool:
    return any(equal(item, wanted) for item in elements(source, 0, "set"))


@function(LIST)
def distinct(source: Value) -> Value:
    firsts: dict[object, Value] = {}
    for item in source.parts:
        firsts.setdefault(item.identity(), item)
    return _like(source, list(firsts.values()))


@function(STRUCTURE, WHOLE)
def element(source: Value, position: int) -> Value:
    if not (items := elements(source, 0)):
        raise CallError("must not be empty", 0)
    return items[position % len(items)]


@function(CALL, STRUCTURE)
def flatten(call: Call, source: Value) -> Value:
    elements(source, 0, "set")
    call.spend(source.measure.size)
    if source.holds_unknown:
        return unknown_from(ANY, call.where, source)
    lists: list[Value] = []
    items = list(_leaves(source, lists))
    return Value(items, sensitive=any(each.sensitive for each in lists))


def _leaves(source: Value, lists: list[Value]) -> Iterator[Value]:
    lists.append(source)
    for item in source.parts:
        if item.kind in SEQUENCES and not item.null:
            yield from _leaves(item, lists)
        else:
            yield item


@function(VALUE, VALUE, returns=NUMBER)
def index(source: Value, wanted: Value) -> int:
    for position, item in enumerate(elements(source, 0)):
        if equal(item, wanted):
            return position
    raise CallError("is not in the list", 1)


@function(CALL, LIST, LIST, LIST)
def matchkeys(call: Call, source: Value, keys: Value, searched: Value) -> Value:
    common = unify([keys.type, searched.type])
    if common is None:
        raise CallError("must have elements of the same type as the keys", 2)
    if len(source.parts) != len(keys.parts):
        raise CallError("must have as many elements as the values", 1)
    wanted = {item.identity() for item in call.cast(searched, common, 2).parts}
    pairs = zip(source.parts, call.cast(keys, common, 1).parts, strict=True)
    return _like(source, [item for item, key in pairs if key.identity() in wanted])


@function(VALUE)
def one(source: Value) -> Value:
    items = elements(source, 0, "set")
    if len(items) > 1:
        raise CallError("must have at most one element", 0)
    return items[0] if items else Value(None, type=source.type.element)


@function(CALL, STRUCTURE)
def reverse(call: Call, source: Value) -> Value:
    call.spend(len(source.parts))
    return _like(source, elements(source, 0, "set")[::-1])


@function(CALL, STRUCTURE, WHOLE, WHOLE)
def slice_(call: Call, source: Value, start: int, end: int) -> Value:
    items = elements(source, 0)
    if not 0 <= end <= len(items):
        raise CallError("must be between zero and the list's length", 2)
    if not 0 <= start <= end:
        raise CallError("must be between zero and the end", 1)
    call.spend(end - start)
    return _like(source, items[start:end])


@function(STRINGS, returns=LIST_OF_STRINGS)
def sort(source: Value) -> Value:
    return list_of_strings(sorted(texts(source, 0)))
