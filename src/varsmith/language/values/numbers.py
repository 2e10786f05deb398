"""Numbers are Decimals from end to end. Only arithmetic rounds, and it rounds as the engines do."""

from __future__ import annotations

import re
from decimal import Context, Decimal, InvalidOperation
from typing import TYPE_CHECKING

from varsmith.language.limits import MAX_DIGITS, TOO_LONG

if TYPE_CHECKING:
    from fractions import Fraction

NUMERIC = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\Z")
LEADING_ZEROS = re.compile(r"[-+]?0[0-9]")
_ENGINE_BITS = 512


def parse_number(text: str) -> Decimal:
    """The number that `text`, which matches NUMERIC, spells. ValueError past the limit."""
    if len(text) > 2 * MAX_DIGITS:
        raise ValueError(TOO_LONG)
    try:
        return _bounded(Decimal(text))
    except InvalidOperation:
        raise ValueError(TOO_LONG) from None


def format_number(number: Decimal) -> str:
    """Plain digits with no exponent and no trailing zeros, as the engines turn a number into a string."""
    if not number:
        return "0"
    text = format(number, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def calculate(operator: str, left: Decimal, right: Decimal) -> Decimal:
    """Apply + - * / or %. ValueError when the result is no finite number within the limit."""
    from fractions import Fraction

    a, b = _to_engine_precision(Fraction(left)), _to_engine_precision(Fraction(right))
    if operator in "/%" and not b:
        if operator == "%":
            return left
        raise ValueError("cannot divide by zero")
    if operator == "%":
        exact = a - _to_engine_precision(b * int(_to_engine_precision(a / b)))
    else:
        exact = a + b if operator == "+" else a - b if operator == "-" else a * b if operator == "*" else a / b
    return _bounded(_shortest_decimal(_to_engine_precision(exact)))


def _bounded(number: Decimal) -> Decimal:
    if abs(number.adjusted()) >= MAX_DIGITS:
        raise ValueError(TOO_LONG)
    return number


def _to_engine_precision(exact: Fraction) -> Fraction:
    from fractions import Fraction

    size = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    if exact.denominator == 1 and size < _ENGINE_BITS:
        return exact
    unit = Fraction(2) ** (size + (abs(exact) >= Fraction(2) ** size) - _ENGINE_BITS)
    return round(exact / unit) * unit


def _shortest_decimal(binary: Fraction) -> Decimal:
    from bisect import bisect_left
    from fractions import Fraction

    if binary.denominator == 1 and binary.numerator.bit_length() <= _ENGINE_BITS:
        return Decimal(binary.numerator)

    def rounded(digits: int) -> Decimal:
        return Context(prec=digits).divide(binary.numerator, binary.denominator)

    digits = bisect_left(range(160), True, lo=1, key=lambda n: _to_engine_precision(Fraction(rounded(n))) == binary)
    return rounded(digits)
