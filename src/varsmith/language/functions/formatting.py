"""`format` and `formatlist`, whose verbs are those of Go's printf."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Context, Decimal

from varsmith.language.functions.documents import engine_json
from varsmith.language.functions.signature import (
    CALL,
    LIST_OF_STRINGS,
    NULLABLE,
    TEXT,
    Call,
    CallError,
    function,
    list_of_strings,
)
from varsmith.language.functions.unicode import graphemes
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.arithmetic import exact_digits, whole
from varsmith.language.values.numbers import number_text
from varsmith.language.values.types import BOOL, NUMBER, STRING
from varsmith.language.values.value import Value

_VERB = re.compile(r"%(?:%|([-+ #0]*+)([1-9][0-9]*+)?(?:\.([0-9]*+))?(?:\[([1-9][0-9]*+)\])?([a-zA-Z]))?")
_PREFIXES = {"b": "0b", "o": "0", "d": "", "x": "0x", "X": "0X"}
_VERB_STEPS = 8


class _Verb(NamedTuple):
    flags: str
    width: int
    precision: int | None
    letter: str


@function(CALL, TEXT, rest=NULLABLE, returns=STRING)
def format_(call: Call, specification: str, *arguments: Value) -> str:
    return _format(call, specification, arguments)


@function(CALL, TEXT, rest=NULLABLE, returns=LIST_OF_STRINGS)
def formatlist(call: Call, specification: str, *arguments: Value) -> Value:
    lengths = {len(each.data) for each in arguments if isinstance(each.data, list)}
    if len(lengths) > 1:
        raise CallError("needs lists that are all of one length")
    lines = []
    for index in range(max(lengths, default=1)):
        call.reserve(values=1 + len(arguments), characters=len(specification))
        row = [each.data[index] if isinstance(each.data, list) else each for each in arguments]
        lines.append(_format(call, specification, row))
    return list_of_strings(lines)


def _format(call: Call, specification: str, arguments: Sequence[Value]) -> str:
    position = highest = 0

    def expand(found: re.Match[str]) -> str:
        nonlocal position, highest
        call.spend(_VERB_STEPS)
        if found[0] == "%%":
            return "%"
        if found[5] is None:
            raise CallError('has a "%" that begins no verb', 0)
        position = _number(found[4]) if found[4] else position + 1
        if position > len(arguments):
            raise CallError("has more verbs than there are values", 0)
        highest = max(highest, position)
        verb = _Verb(found[1], _number(found[2] or ""), None if found[3] is None else _number(found[3]), found[5])
        value = arguments[position - 1]
        call.reserve(values=value.measure.size, characters=verb.width + (verb.precision or 0))
        return _apply(call, verb, value, position)

    result = _VERB.sub(expand, specification)
    if highest < len(arguments):
        raise CallError("is used by no verb", highest + 1)
    return result


def _number(digits: str) -> int:
    """Its first twenty digits are enough to be past any limit."""
    return int(digits.lstrip("0")[:20] or "0")


def _apply(call: Call, verb: _Verb, value: Value, argument: int) -> str:
    if verb.letter == "v":
        if isinstance(value.data, str) and "#" not in verb.flags:
            return _padded(call, verb, value.data)
        if isinstance(value.data, Decimal) and "#" not in verb.flags:
            return _padded(call, verb, _general(value.data, None))
        return _padded(call, verb, engine_json(call, value, argument))
    if value.null:
        raise CallError("must not be null", argument)
    if verb.letter == "t":
        return "true" if call.cast(value, BOOL, argument).data else "false"
    if verb.letter in "sq":
        text = str(call.cast(value, STRING, argument).data)
        text = "".join(graphemes(call, text)[: verb.precision]) if verb.precision else text
        return _padded(call, verb, engine_json(call, Value(text), argument) if verb.letter == "q" else text)
    if verb.letter not in "bodxXeEfgG":
        raise CallError("has a verb that the engines lack", 0)
    number = call.cast(value, NUMBER, argument).data
    assert isinstance(number, Decimal)
    if verb.letter not in _PREFIXES:
        call.spend(50 + abs(number.adjusted()) + (verb.precision or 0) // 8)
        return _fraction(verb, number)
    call.spend(abs(number.adjusted()))
    if (integer := whole(number)) is None:
        raise CallError("must be a whole number", argument)
    return _integer(verb, integer)


def _padded(call: Call, verb: _Verb, text: str) -> str:
    if not verb.width:
        return text
    width = len(text) + verb.width - len(graphemes(call, text))
    fill = "0" if "0" in verb.flags else " "
    return text.ljust(width, fill) if "-" in verb.flags else text.rjust(width, fill)


def _sign(verb: _Verb, *, negative: bool) -> str:
    if negative:
        return "-"
    return next((flag for flag in "+ " if flag in verb.flags), "")


def _integer(verb: _Verb, number: int) -> str:
    if verb.precision == 0 and number == 0:
        return ""
    digits = format(abs(number), verb.letter).zfill(verb.precision or 0)
    lead = _sign(verb, negative=number < 0) + (_PREFIXES[verb.letter] if "#" in verb.flags else "")
    if "-" in verb.flags:
        return (lead + digits).ljust(verb.width)
    if "0" in verb.flags and verb.precision is None:
        return lead + digits.zfill(verb.width - len(lead))
    return (lead + digits).rjust(verb.width)


def _fraction(verb: _Verb, number: Decimal) -> str:
    sign = _sign(verb, negative=number.is_signed())
    if number.is_infinite():
        text = ("-" if number < 0 else " " if " " in verb.flags else "+") + "Inf"
    else:
        precision = 6 if verb.precision is None else verb.precision
        if verb.letter in "gG":
            digits = _general(number, verb.precision).removeprefix("-")
        elif verb.letter == "f":
            digits = f"{exact_digits(number).copy_abs():.{precision}f}"
        else:
            digits = _scientific(exact_digits(number).copy_abs(), precision)
        digits = digits.upper() if verb.letter.isupper() else digits
        text = sign + (digits.zfill(verb.width - len(sign)) if "0" in verb.flags else digits)
    return text.ljust(verb.width) if "-" in verb.flags else text.rjust(verb.width)


def _scientific(number: Decimal, places: int) -> str:
    mantissa, exponent = f"{number:.{places}e}".split("e")
    return f"{mantissa}e{int(exponent) if number else 0:+03d}"


def _general(number: Decimal, precision: int | None) -> str:
    """As few digits as will do, or at most `precision`, with an exponent if the number is large or small."""
    if not number or number.is_infinite():
        return number_text(number)
    if precision is None:
        number, threshold = Context(prec=len(number.as_tuple().digits)).normalize(number), 6
    else:
        threshold = max(precision, 1)
        number = Context(prec=threshold).normalize(exact_digits(number))
    if -4 <= number.adjusted() < threshold:
        return number_text(number)
    return _scientific(number, len(number.as_tuple().digits) - 1)
