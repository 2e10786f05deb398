"""What all functions share: arguments are counted, converted and rid of their marks here, and results get them back.

A function's body sees only what its parameters ask for, so it cannot drop a mark that it never held.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import Enum, auto
from typing import Any, TypeAlias

from varsmith.language.functions.reader import FileReader, NoFiles
from varsmith.language.hcl import syntax
from varsmith.language.hcl.evaluation import ExpressionEvaluator
from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values import types
from varsmith.language.values.arithmetic import counted, whole
from varsmith.language.values.cast import MismatchError, cast, unknown_from
from varsmith.language.values.types import ANY, Type
from varsmith.language.values.value import Value, composed

Result: TypeAlias = Value | str | bool | int | Decimal

_CALL_STEPS = 4
LIST_OF_STRINGS = Type("list", types.STRING)


class CallError(Exception):
    """The call is wrong. `detail` holds nothing that comes from an argument, as any of them may be a secret."""

    def __init__(self, detail: str, argument: int | None = None) -> None:
        super().__init__(detail)
        self.detail = detail  # with `argument`, it continues "argument 1"
        self.argument = argument  # counted from 0


class Call(NamedTuple):
    """What a body may use besides its arguments."""

    node: syntax.Call
    evaluation: ExpressionEvaluator
    engine: str
    files: FileReader | NoFiles

    @property
    def where(self) -> Location:
        return self.node.where

    def spend(self, steps: int) -> None:
        self.evaluation.budget.spend(steps, self.node.where)

    def reserve(self, *, values: int = 0, characters: int = 0) -> None:
        self.evaluation.budget.reserve(self.node.where, values=values, characters=characters)

    def cast(self, value: Value, wanted: Type, argument: int) -> Value:
        try:
            return cast(value, wanted, self.evaluation.budget, self.node.where)
        except MismatchError as mismatch:
            raise CallError(str(mismatch), argument) from None


class Sees(Enum):
    """Which of an argument's marks reach the body. Any other goes to the whole result."""

    DATA = auto()  # none
    PARTS = auto()  # those of its parts, which the body only moves about
    ALL = auto()


class Parameter(NamedTuple):
    type: Type = ANY
    sees: Sees = Sees.DATA
    nullable: bool = False
    unwrap: Callable[[Value, int], object] | None = None  # makes Python data of the value at a position
    native: object = None  # data of this class needs no conversion


def as_int(value: Value, argument: int) -> int:
    number = whole(value.data) if isinstance(value.data, Decimal) else None
    if number is None or not -(2**63) <= number < 2**63:
        raise CallError("must be a whole number that fits in 64 bits", argument)
    return number


def _data(value: Value, argument: int) -> object:
    return value.data


CALL = Parameter(Type("call"))  # not an argument: first in a signature, it asks for the Call
TEXT = Parameter(types.STRING, unwrap=_data, native=str)
NUMBER = Parameter(types.NUMBER, unwrap=_data, native=Decimal)
WHOLE = Parameter(types.NUMBER, unwrap=as_int, native=Decimal)
VALUE = Parameter()
NULLABLE = Parameter(nullable=True)
STRUCTURE = Parameter(sees=Sees.PARTS)
UNTOUCHED = Parameter(sees=Sees.ALL, nullable=True)
LIST = Parameter(Type("list", ANY))
STRINGS = Parameter(LIST_OF_STRINGS)


class Function(NamedTuple):
    body: Callable[..., Result]
    takes_call: bool
    parameters: tuple[Parameter, ...]
    rest: Parameter | None  # for any further arguments
    returns: Type  # as far as it is known without the arguments

    def invoke(self, call: Call, arguments: Sequence[Value]) -> Value:
        evaluation, steps = call.evaluation, _CALL_STEPS
        given: list[Any] = [call] if self.takes_call else []
        sensitive = discreet = unknown = moves_parts = False
        for index, (parameter, value) in enumerate(zip(self._parameters(len(arguments)), arguments, strict=True)):
            if type(value.data) is parameter.native and parameter.unwrap and not value.sensitive:  # most arguments
                steps += value.measure.size
                given.append(parameter.unwrap(value, index))
                continue
            if value.data is None and value.null and not parameter.nullable:
                raise CallError("must not be null", index)
            if parameter.type is not ANY and type(value.data) is not parameter.native:
                value = call.cast(value, parameter.type, index)
            measure = value.measure
            steps += measure.size if parameter.sees is Sees.DATA else 1
            if value.sensitive or measure.sensitive_part:
                discreet = True
                value, hidden = _as_seen(value, parameter.sees)
                sensitive = sensitive or hidden
            if value.unknown or measure.unknown_part:
                unknown = unknown or parameter.sees is Sees.DATA or (parameter.sees is Sees.PARTS and value.unknown)
            moves_parts = moves_parts or parameter.sees is not Sees.DATA
            given.append(parameter.unwrap(value, index) if parameter.unwrap and not value.unknown else value)
        evaluation.budget.spend(steps, call.node.where)
        if unknown:
            return unknown_from(self.returns, call.where, *arguments)
        if not discreet:
            return _finished(call, self.body(*given), moves_parts)
        with evaluation.within(sensitive=True):
            return _finished(call, self.body(*given), moves_parts).as_sensitive(sensitive)

    def _parameters(self, count: int) -> tuple[Parameter, ...]:
        needed = len(self.parameters)
        if count == needed:
            return self.parameters
        if self.rest and count > needed:
            return self.parameters + (self.rest,) * (count - needed)
        amount = "1 argument" if needed == 1 else f"{needed} arguments"
        raise CallError(f"takes at least {amount}" if self.rest else f"takes {amount}")


def function(
    *parameters: Parameter, rest: Parameter | None = None, returns: Type = ANY
) -> Callable[[Callable[..., Result]], Function]:
    takes_call = parameters[:1] == (CALL,)
    return lambda body: Function(body, takes_call, parameters[1:] if takes_call else parameters, rest, returns)


def _as_seen(value: Value, sees: Sees) -> tuple[Value, bool]:
    """A value that holds a secret as a body gets it, and whether a mark was taken off it."""
    if sees is Sees.DATA:
        return value.revealed(), True
    return (value.unmarked(), value.sensitive) if sees is Sees.PARTS else (value, False)


def _finished(call: Call, result: Result, moves_parts: bool) -> Value:
    """The result as a value that stands at the call. Parts that were only moved stay where they were written."""
    budget, where = call.evaluation.budget, call.node.where
    if isinstance(result, str):
        budget.reserve(where, characters=len(result))
        return Value(composed(result), where)
    if not isinstance(result, Value):
        return Value(result if isinstance(result, bool | Decimal) else counted(result), where)
    budget.admit(result, where)
    if moves_parts:
        return result.at(where)
    budget.spend(2 * result.measure.size, where)
    return result.composed().relocated(where)


def list_of(items: list[Value], element: Type) -> Value:
    return Value(items, type=Type("list", element))


def list_of_strings(texts: Sequence[str]) -> Value:
    return Value([Value(text) for text in texts], type=LIST_OF_STRINGS)


def elements(value: Value, argument: int, *kinds: str) -> list[Value]:
    """The elements of a list, a tuple or (if it is among `kinds`) a set."""
    if not isinstance(value.data, list) or value.kind not in ("list", "tuple", *kinds):
        found = "a set" if value.kind == "set" else value.noun
        raise CallError(f"must be a list{' or a set' if kinds else ''}, not {found}", argument)
    return value.data


def entries(value: Value, argument: int) -> dict[str, Value]:
    if not isinstance(value.data, dict):
        raise CallError(f"must be a map, not {value.noun}", argument)
    return value.data


def texts(value: Value, argument: int) -> list[str]:
    found = [item.data for item in value.parts if isinstance(item.data, str)]
    if len(found) < len(value.parts):
        raise CallError("must not hold a null", argument)
    return found
