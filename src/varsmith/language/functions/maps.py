"""Functions of maps and objects."""

from __future__ import annotations

from varsmith.language.functions.signature import (
    CALL,
    LIST_OF_STRINGS,
    STRINGS,
    STRUCTURE,
    TEXT,
    UNTOUCHED,
    Call,
    CallError,
    Parameter,
    elements,
    entries,
    function,
    list_of,
    list_of_strings,
    texts,
)
from varsmith.language.values.types import ANY, MAPPINGS, STRING, Type
from varsmith.language.values.value import Value

_MAP_OF_LISTS = Type("map", LIST_OF_STRINGS)


@function(CALL, STRUCTURE)
def keys(call: Call, source: Value) -> Value:
    call.spend(2 * len(source.parts))
    names = [Value(name, call.where) for name in sorted(entries(source, 0))]
    return list_of(names, STRING) if source.kind == "map" else Value(names)


@function(CALL, STRUCTURE)
def values(call: Call, source: Value) -> Value:
    call.spend(len(source.parts))
    given = entries(source, 0)
    items = [given[name] for name in sorted(given)]
    return list_of(items, source.type.element or ANY) if source.kind == "map" else Value(items)


@function(CALL, STRUCTURE, TEXT, rest=UNTOUCHED)
def lookup(call: Call, source: Value, key: str, *defaults: Value) -> Value:
    if len(defaults) > 1:
        raise CallError("takes 2 or 3 arguments")
    given = entries(source, 0)
    default = defaults[0] if defaults else None
    if default and source.kind == "map":
        default = call.cast(default, source.type.element or ANY, 2)
    found = given.get(key, default)
    if found is None:
        raise CallError("is not a key of the map, and there is no default", 1)
    return found


@function(CALL, rest=STRUCTURE._replace(nullable=True))
def merge(call: Call, *sources: Value) -> Value:
    merged: dict[str, Value] = {}
    untyped = False  # the engines check no type after that of an untyped null
    for index, source in enumerate(sources):
        untyped = untyped or source.kind == "any"
        if source.null and (untyped or source.kind in MAPPINGS):
            continue
        call.spend(len(source.parts))
        if not (untyped and source.data == []):
            merged |= entries(source, index)
    if sources and all(source.kind == "map" and source.type == sources[0].type for source in sources):
        return Value(merged, type=sources[0].type)
    return Value(merged)


@function(Parameter(_MAP_OF_LISTS), returns=_MAP_OF_LISTS)
def transpose(source: Value) -> Value:
    holders: dict[str, list[str]] = {}
    for name, items in sorted(entries(source, 0).items()):
        if items.null:
            raise CallError("must not hold a null", 0)
        for text in texts(items, 0):
            holders.setdefault(text, []).append(name)
    return Value({text: list_of_strings(names) for text, names in holders.items()}, type=_MAP_OF_LISTS)


@function(STRINGS, STRUCTURE)
def zipmap(names: Value, source: Value) -> Value:
    items = elements(source, 1)
    if len(names.parts) != len(items):
        raise CallError("must have as many elements as there are keys", 1)
    map_type = Type("map", source.type.element) if source.kind == "list" else None
    return Value(dict(zip(texts(names, 0), items, strict=True)), type=map_type)
