"""What expressions and functions ask of values: to take a type, and to be compared."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from varsmith.language.limits import MAX_DIGITS, TOO_LONG
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.values.arithmetic import WRITTEN_BITS, compare, exact, rounded
from varsmith.language.values.budget import Budget
from varsmith.language.values.convert import convert
from varsmith.language.values.numbers import NUMERIC, parse_number
from varsmith.language.values.types import ANY, BOOL, NUMBER, STRING, Type, convertible
from varsmith.language.values.value import Value

_CONVERSION_STEPS = 3  # for each value within
_ORDERING_STEPS = 6  # the same, into a set
_INFINITY = lazy_regex(r"[-+]?[iI]nf\Z")
_BINARY_EXPONENT = lazy_regex(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))[pP]([-+]?[0-9]{1,9})\Z")


class MismatchError(Exception):
    """Its text continues a sentence about the value, and holds no data or key of either the value or the type."""


def cast(value: Value, wanted: Type, budget: Budget, where: Location) -> Value:
    """The value as `wanted`, with its marks. Stricter than `convert`, which takes a list for a tuple, as JSON does."""
    if wanted.kind == "any":
        return value
    if value.kind == wanted.kind and (wanted.element == ANY or value.type == wanted):
        return value
    if _is_list_already(value, wanted):
        budget.spend(len(value.parts), where)
        return Value(value.data, value.where, wanted, sensitive=value.sensitive)
    budget.spend((_ORDERING_STEPS if wanted.kind == "set" else _CONVERSION_STEPS) * value.measure.size, where)
    if wanted == NUMBER and isinstance(value.data, str):
        if (number := read_number(value.data, budget, where)) is None:
            raise MismatchError("must be a number, not other text")
        return Value(number, value.where, sensitive=value.sensitive)
    converted, findings = convert(value, wanted, lambda type: budget.spend(_steps_for(type), where))
    if converted is not None and convertible(value.type, wanted):
        return converted
    fatal = next((finding for finding in findings if finding.fatal), None)
    if fatal is None or wanted.members:
        raise MismatchError(f"cannot be converted to the {wanted.kind} that is needed")
    if fatal.path:
        raise MismatchError(f"has an element that does not suit the {wanted.kind} that is needed")
    raise MismatchError(fatal.detail)


def _steps_for(type: Type) -> int:
    return 2 * _CONVERSION_STEPS * Value(None, type=type).measure.size


def _is_list_already(value: Value, wanted: Type) -> bool:
    """The commonest conversion, of a tuple to a list of strings or bools, has nothing to do."""
    if wanted.kind != "list" or wanted.element not in (STRING, BOOL) or not isinstance(value.data, list):
        return False
    native = str if wanted.element == STRING else bool
    return bool(value.data) and all(type(item.data) is native for item in value.data)


def read_number(text: str, budget: Budget, where: Location) -> Decimal | None:
    """The number that the engines read from a string, or None."""
    try:
        if NUMERIC.match(text):
            return parse_number(text)
        if found := _BINARY_EXPONENT.match(text):
            budget.spend(100, where)
            if abs(int(found[2])) > 4 * MAX_DIGITS:
                raise ValueError(TOO_LONG)
            return rounded(exact(parse_number(found[1])) * Fraction(2) ** int(found[2]), WRITTEN_BITS)
    except ValueError as cause:
        raise failure("limit", str(cause), where) from None
    return Decimal(text) if _INFINITY.match(text) else None


def equal(left: Value, right: Value) -> bool:
    """The `==` of two wholly known values. All nulls are equal; anything else must be of one type."""
    a, b = left.data, right.data
    if isinstance(a, str) or a is None or b is None:
        return a == b
    if isinstance(a, Decimal) and isinstance(b, Decimal):
        # Whole numbers are compared by their values, and fractions by their digits.
        return compare(a, b) == 0 if a == a.to_integral_value() else a == b
    return left.type == right.type and left.same(right)


def unknown_from(type: Type, where: Location, *inputs: Value) -> Value:
    """The result of something that has an unknown among its inputs. It may come to hold any of their secrets."""
    reason = next((found.reason for each in inputs if (found := each.first_unknown())), "")
    return Value.unknown_of(type, reason, where).as_sensitive(any(each.holds_sensitive for each in inputs))
