"""Numbers are Decimals from end to end. Only arithmetic rounds."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING

from varsmith.language.limits import MAX_DIGITS, TOO_LONG
from varsmith.language.regexes import lazy_regex

if TYPE_CHECKING:
    from fractions import Fraction

NUMERIC = lazy_regex(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\Z")
LEADING_ZEROS = lazy_regex(r"[-+]?0[0-9]")


class Rounded(Decimal):
    """A computed number: the digits that the engines print, and the binary value that they go on computing with."""

    __slots__ = ("bits", "exact")

    bits: int
    exact: Fraction | int


def parse_number(text: str) -> Decimal:
    """The number that `text`, which matches NUMERIC, spells. ValueError past the limit."""
    if len(text) > 2 * MAX_DIGITS:
        raise ValueError(TOO_LONG)
    try:
        return bounded(Decimal(text))
    except InvalidOperation:
        raise ValueError(TOO_LONG) from None


def format_number(number: Decimal) -> str:
    """Plain digits with no exponent and no trailing zeros, as the engines turn a number into a string."""
    if not number:
        return "0"
    text = format(number, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def number_text(number: Decimal) -> str:
    """The string that a number converts to. Unlike a delivered number, it may be infinite or a negative zero."""
    if number.is_infinite():
        return "-Inf" if number.is_signed() else "+Inf"
    return "-0" if not number and number.is_signed() else format_number(number)


def bounded(number: Decimal) -> Decimal:
    if abs(number.adjusted()) >= MAX_DIGITS:
        raise ValueError(TOO_LONG)
    return number
