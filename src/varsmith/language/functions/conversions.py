"""Functions that change a value's type or marks, and leave its data."""

from __future__ import annotations

from varsmith.language.functions.signature import CALL, UNTOUCHED, Call, Function, function
from varsmith.language.values.types import ANY, BOOL, NUMBER, STRING, Type
from varsmith.language.values.value import Value


def _conversion(wanted: Type) -> Function:
    def body(call: Call, value: Value) -> Value:
        return call.cast(value, wanted, 0)

    return function(CALL, UNTOUCHED)(body)


tobool = _conversion(BOOL)
tonumber = _conversion(NUMBER)
tostring = _conversion(STRING)
tolist = _conversion(Type("list", ANY))
toset = _conversion(Type("set", ANY))
tomap = _conversion(Type("map", ANY))


@function(UNTOUCHED)
def sensitive(value: Value) -> Value:
    return value.as_sensitive()


@function(UNTOUCHED)
def nonsensitive(value: Value) -> Value:
    return value.unmarked()


@function(UNTOUCHED)
def issensitive(value: Value) -> Value | bool:
    return Value.unknown_of(BOOL, value.reason) if value.unknown else value.sensitive


@function(UNTOUCHED)
def ephemeralasnull(value: Value) -> Value:
    """No value here is ephemeral."""
    return value
