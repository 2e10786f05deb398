"""Functions of sets."""

from __future__ import annotations

from itertools import product

from varsmith.language.functions.signature import CALL, STRUCTURE, Call, CallError, Parameter, elements, function
from varsmith.language.values.convert import make_set
from varsmith.language.values.types import ANY, Member, Type, unify
from varsmith.language.values.value import Value

_SET = Parameter(Type("set", ANY))
_ORDERING_STEPS = 3  # for each value within a set


def _alike(call: Call, sets: tuple[Value, ...]) -> list[Value]:
    typed = [each.type.element or ANY for each in sets if each.parts or each.type.element != ANY]
    element = unify(typed) if typed else ANY
    if element is None:
        raise CallError("needs sets whose elements are all of one type")
    converted = [call.cast(each, Type("set", element), index) for index, each in enumerate(sets)]
    if len({each.type for each in converted}) > 1:
        raise CallError("needs sets whose elements are all of one type")
    return converted


@function(CALL, _SET, rest=_SET)
def setunion(call: Call, *sets: Value) -> Value:
    alike = _alike(call, sets)
    call.spend(_ORDERING_STEPS * sum(each.measure.size for each in alike))
    return make_set([item for each in alike for item in each.parts], alike[0].type, call.where)


@function(CALL, _SET, rest=_SET)
def setintersection(call: Call, *sets: Value) -> Value:
    first, *others = _alike(call, sets)
    members = [{item.identity() for item in each.parts} for each in others]
    shared = set.intersection(*members) if members else None
    return Value([item for item in first.parts if shared is None or item.identity() in shared], type=first.type)


@function(CALL, _SET, _SET)
def setsubtract(call: Call, *sets: Value) -> Value:
    first, second = _alike(call, sets)
    removed = {item.identity() for item in second.parts}
    return Value([item for item in first.parts if item.identity() not in removed], type=first.type)


@function(CALL, STRUCTURE, STRUCTURE, rest=STRUCTURE)
def setproduct(call: Call, *sources: Value) -> Value:
    columns, members = [], []
    empty = not all(source.parts for source in sources)
    for index, source in enumerate(sources):
        items = elements(source, index, "set")
        call.spend(2 * source.measure.size)
        element = unify(source.type.parts) if source.type.parts else ANY
        if element is None:
            raise CallError("must have elements that are all of one type", index)
        columns.append([call.cast(item, element, index) for item in items])
        found = {item.type for item in columns[-1]}
        if len(found) > 1 and not empty:
            raise CallError("must have elements that are all of one type", index)
        members.append(Member("", element if empty else found.pop()))
    rows = 1
    for column in sorted(columns, key=len):
        rows *= len(column)
        call.reserve(values=rows)
    call.reserve(values=rows * len(columns))
    row_type = Type("tuple", None, tuple(members))
    result = Value([Value(list(row), call.where, row_type) for row in product(*columns)], type=Type("list", row_type))
    if all(source.kind != "set" for source in sources):
        return result
    call.spend(_ORDERING_STEPS * result.measure.size)
    return make_set(list(result.parts), Type("set", row_type), call.where)
