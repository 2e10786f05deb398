"""Functions of numbers."""

from __future__ import annotations

import math
import string
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cmp_to_key

from varsmith.language.functions import floats
from varsmith.language.functions.signature import CALL, NUMBER, VALUE, WHOLE, Call, CallError, elements, function
from varsmith.language.hcl.operators import calculate
from varsmith.language.limits import MAX_DIGITS, TOO_LONG
from varsmith.language.problems import failure
from varsmith.language.values import arithmetic, types
from varsmith.language.values.arithmetic import COUNTED_BITS, FLOAT_BITS, UndefinedError, compare, counted, rounded
from varsmith.language.values.types import Type
from varsmith.language.values.value import Value

_MOST_IN_RANGE = 1024  # the engines' own limit
_LIST_OF_NUMBERS = Type("list", types.NUMBER)
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_SLOW_STEPS = 100  # for a number that is not small and whole


def _spend_on(call: Call, *numbers: Decimal) -> None:
    call.spend(sum(1 if arithmetic.is_small_whole(each) else _SLOW_STEPS + abs(each.adjusted()) for each in numbers))


@function(NUMBER, returns=types.NUMBER)
def abs_(number: Decimal) -> Decimal:
    return arithmetic.negate(number) if number.is_signed() else number


def _to_whole(call: Call, number: Decimal, direction: Callable[[Fraction | int], int]) -> Decimal:
    _spend_on(call, number)
    if number.is_infinite():
        return number
    try:
        return rounded(direction(arithmetic.exact(number)), arithmetic.bits_of(number))
    except ValueError:
        raise failure("limit", TOO_LONG, call.where) from None


@function(CALL, NUMBER, returns=types.NUMBER)
def ceil(call: Call, number: Decimal) -> Decimal:
    return _to_whole(call, number, math.ceil)


@function(CALL, NUMBER, returns=types.NUMBER)
def floor(call: Call, number: Decimal) -> Decimal:
    return _to_whole(call, number, math.floor)


@function(CALL, NUMBER, rest=NUMBER, returns=types.NUMBER)
def max_(call: Call, *numbers: Decimal) -> Decimal:
    _spend_on(call, *numbers)
    return max(numbers, key=cmp_to_key(compare))


@function(CALL, NUMBER, rest=NUMBER, returns=types.NUMBER)
def min_(call: Call, *numbers: Decimal) -> Decimal:
    _spend_on(call, *numbers)
    return min(numbers, key=cmp_to_key(compare))


@function(WHOLE, returns=types.NUMBER)
def signum(number: int) -> int:
    return (number > 0) - (number < 0)


def _in_floats(call: Call, operation: Callable[[float, float], float], *numbers: Decimal) -> Decimal:
    _spend_on(call, *numbers)
    operands = [arithmetic.to_float(number) for number in numbers]
    for index, number in enumerate(numbers):
        if math.isinf(operands[index]) and number.is_finite():
            raise CallError("is too large", index)
    try:
        result = arithmetic.from_float(operation(*operands))
    except UndefinedError:
        raise CallError("has no result for these numbers") from None
    call.spend(_SLOW_STEPS + abs(result.adjusted()))
    return result


@function(CALL, NUMBER, NUMBER, returns=types.NUMBER)
def log(call: Call, number: Decimal, base: Decimal) -> Decimal:
    return _in_floats(call, lambda a, b: floats.divide(floats.logarithm(a), floats.logarithm(b)), number, base)


@function(CALL, NUMBER, NUMBER, returns=types.NUMBER)
def pow_(call: Call, base: Decimal, exponent: Decimal) -> Decimal:
    return _in_floats(call, floats.power, base, exponent)


@function(CALL, VALUE, WHOLE, returns=types.NUMBER)
def parseint(call: Call, source: Value, base: int) -> Decimal:
    if not isinstance(text := source.data, str):
        raise CallError(f"must be a string, not {source.noun}", 0)
    if not 2 <= base <= len(_DIGITS):
        raise CallError("must be from 2 to 62", 1)
    digits = text[1:] if text.startswith(("-", "+")) else text
    call.spend(len(digits))
    digits = digits.lower() if base <= 36 and digits.isascii() else digits
    if not digits or not set(digits) <= set(_DIGITS[:base]):
        raise CallError("is not a whole number in that base", 0)
    if len(digits.lstrip("0")) * math.log10(base) > MAX_DIGITS:
        raise failure("limit", TOO_LONG, call.where)
    number = 0
    for digit in digits:
        number = number * base + _DIGITS.index(digit)
    return rounded(-number if text.startswith("-") else number, max(COUNTED_BITS, number.bit_length()))


@function(CALL, NUMBER, rest=NUMBER, returns=_LIST_OF_NUMBERS)
def range_(call: Call, *numbers: Decimal) -> Value:
    if len(numbers) > 3:
        raise CallError("takes 1 to 3 arguments")
    number, end = (rounded(0, FLOAT_BITS), numbers[0]) if len(numbers) == 1 else numbers[:2]
    step = numbers[2] if len(numbers) == 3 else counted(-1 if compare(end, number) < 0 else 1)
    direction = -1 if step < 0 else 1
    if compare(end, number) == -direction:
        raise CallError("must lead from the start towards the end", 2)
    if all(map(arithmetic.is_small_whole, (number, end, step))) and step:
        wholes = range(int(number), int(end), int(step))
        if len(wholes) <= _MOST_IN_RANGE:
            call.spend(len(wholes))
            bits = max(arithmetic.bits_of(number), arithmetic.bits_of(step))
            numbers = (number, *(rounded(each, bits) for each in wholes[1:])) if wholes else ()
            return Value([Value(each) for each in numbers], type=_LIST_OF_NUMBERS)
    found: list[Value] = []
    while compare(end, number) == direction and number != end:
        if len(found) == _MOST_IN_RANGE:
            raise CallError(f"would give more than {_MOST_IN_RANGE:,} numbers")
        found.append(Value(number))
        number = _add(call, number, step)
    return Value(found, type=_LIST_OF_NUMBERS)


@function(CALL, VALUE, returns=types.NUMBER)
def sum_(call: Call, source: Value) -> Decimal:
    total = None
    for item in elements(source, 0, "set"):
        number = call.cast(item, types.NUMBER, 0).data
        if not isinstance(number, Decimal):
            raise CallError("must not hold a null", 0)
        total = number if total is None else _add(call, total, number)
    if total is None:
        raise CallError("must not be empty", 0)
    return total


def _add(call: Call, left: Decimal, right: Decimal) -> Decimal:
    try:
        return calculate("+", left, right, call.evaluation.budget, call.where)
    except UndefinedError:
        raise CallError("cannot add opposite infinities") from None
