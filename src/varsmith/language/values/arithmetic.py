"""Arithmetic as the engines do it: in binary, with 512 bits for a written number and fewer for a counted one."""

from __future__ import annotations

import math
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction

from varsmith.language.limits import MAX_DIGITS, TOO_LONG
from varsmith.language.values.numbers import Rounded, bounded

WRITTEN_BITS = 512
COUNTED_BITS = 64
FLOAT_BITS = 53

UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
_SHORT = Context(prec=40, traps=[])
_OPERATIONS = {"+": _SHORT.add, "-": _SHORT.subtract, "*": _SHORT.multiply, "/": _SHORT.divide, "%": _SHORT.remainder}


class UndefinedError(ArithmeticError):
    """The result is not a number, not even an infinite one."""


def bits_of(number: Decimal) -> int:
    return number.bits if isinstance(number, Rounded) else WRITTEN_BITS


def is_small_whole(number: Decimal) -> bool:
    """Whether it is held exactly, at any precision that the engines use."""
    return number.adjusted() < 15 and number == number.to_integral_value() and number.is_finite()


def exact(number: Decimal) -> Fraction | int:
    """The binary value that the engines hold for a finite number."""
    if isinstance(number, Rounded):
        return number.exact
    return int(number) if is_small_whole(number) else _round(Fraction(number), WRITTEN_BITS)


def exact_digits(number: Decimal) -> Decimal:
    """The same as `exact`, written out in full."""
    return _written_out(exact(number)).copy_sign(number)


def whole(number: Decimal) -> int | None:
    value = exact(number) if number.is_finite() else None
    return value.numerator if value is not None and value.denominator == 1 else None


def counted(count: int) -> Decimal:
    """A length or an index, which the engines hold with fewer bits."""
    number = Rounded(count)
    number.exact, number.bits = count, COUNTED_BITS
    return number


def from_float(number: float) -> Decimal:
    if math.isnan(number):
        raise UndefinedError
    return rounded(Fraction(number), FLOAT_BITS) if number and math.isfinite(number) else Decimal(number)


def to_float(number: Decimal) -> float:
    return float(exact_digits(number) if number.is_finite() else number)


def rounded(value: Fraction | int, bits: int) -> Decimal:
    """The nearest number that has `bits` binary digits. ValueError past the limit on digits."""
    if value.denominator == 1 and value.numerator.bit_length() <= bits:
        if bits == WRITTEN_BITS:
            return Decimal(value.numerator)
        number = Rounded(value.numerator)
    elif abs(value.numerator.bit_length() - value.denominator.bit_length()) > 4 * MAX_DIGITS:
        raise ValueError(TOO_LONG)
    else:
        value = _round(value, bits)
        number = Rounded(bounded(_shortest(value, bits)))
    number.exact, number.bits = value, bits
    return number


def negate(number: Decimal) -> Decimal:
    if not (isinstance(number, Rounded) and number):
        return number.copy_negate()
    negated = Rounded(number.copy_negate())
    negated.exact, negated.bits = -number.exact, number.bits
    return negated


def compare(left: Decimal, right: Decimal) -> int:
    """Negative, zero or positive, as `left` is less than, equal to or more than `right`."""
    if not (_misleads(left) or _misleads(right)) or left.is_infinite() or right.is_infinite():
        return (left > right) - (left < right)
    a, b = exact(left), exact(right)
    return (a > b) - (a < b)


def _misleads(number: Decimal) -> bool:
    """Whether its digits may be other than its value."""
    return isinstance(number, Rounded) and not (isinstance(number.exact, int) and abs(number.exact) < 2**FLOAT_BITS)


def calculate(operator: str, left: Decimal, right: Decimal) -> Decimal:
    """Apply + - * / or %. UndefinedError for such as 0 / 0, and ValueError past the limit on digits."""
    if operator == "%" and not right:
        return left
    if left.is_infinite() or right.is_infinite() or (not right and operator == "/"):
        return _beyond_finite(operator, left, right)
    a, b, bits = exact(left), exact(right), max(bits_of(left), bits_of(right))
    result: Fraction | int
    if operator == "%":
        quotient = int(_round(Fraction(a, b), bits))
        bits = bits_of(left)
        result = a - _round(b * _round(quotient, bits), bits)
    elif operator == "*":
        result = _round(a * b, WRITTEN_BITS)
        odd_part = result.numerator // (result.numerator & -result.numerator or 1)
        bits = max(bits, odd_part.bit_length())
    else:
        result = a + b if operator == "+" else a - b if operator == "-" else Fraction(a, b)
    if not result and _is_negative_zero(operator, left, right):
        return Decimal("-0")
    return rounded(result, bits)


def _is_negative_zero(operator: str, left: Decimal, right: Decimal) -> bool:
    if operator == "%":
        return not left and left.is_signed() and right > 0
    return _OPERATIONS[operator](left, right).is_signed()


def _beyond_finite(operator: str, left: Decimal, right: Decimal) -> Decimal:
    result = _OPERATIONS[operator](left, right)
    if result.is_nan() or operator == "%":
        raise UndefinedError
    return result if result else Decimal(0).copy_sign(result)


def _unit(value: Fraction | int, bits: int) -> Fraction:
    """What the last of its `bits` binary digits is worth."""
    size = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(Fraction(value)) >= Fraction(2) ** size:
        size += 1
    return Fraction(2) ** (size - bits)


def _round(value: Fraction | int, bits: int) -> Fraction | int:
    if value.denominator.bit_count() == 1 and value.numerator.bit_length() <= bits:
        return value
    unit = _unit(value, bits)
    return round(value / unit) * unit


def _written_out(binary: Fraction | int) -> Decimal:
    places = binary.denominator.bit_length() - 1
    return UNROUNDED.scaleb(Decimal(binary.numerator * 5**places), -places)


def _shortest(binary: Fraction | int, bits: int) -> Decimal:
    """The first digits that tell it from the points halfway to its neighbours, rounded towards it."""
    unit = _unit(binary, bits)
    full = _written_out(binary)
    around = (_written_out(abs(Fraction(binary)) + offset) for offset in (-unit / 2, 0, unit / 2))
    lower, digits, upper = (UNROUNDED.normalize(each).as_tuple().digits for each in around)
    inclusive = (binary / unit).numerator % 2 == 0
    for index, digit in enumerate(digits):
        low = lower[index] if index < len(lower) else 0
        high = upper[index] if index < len(upper) else 0
        down = low != digit or (inclusive and index + 1 == len(lower))
        up = high != digit and (inclusive or digit + 1 < high or index + 1 < len(upper))
        if down or up:
            rounding = "ROUND_HALF_EVEN" if down and up else "ROUND_DOWN" if down else "ROUND_UP"
            return Context(prec=index + 1, rounding=rounding).plus(full)
    return full
