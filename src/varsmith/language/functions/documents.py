"""JSON and CSV."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any, NoReturn

from varsmith.language.functions.signature import CALL, NULLABLE, TEXT, Call, CallError, function, list_of
from varsmith.language.limits import MAX_DEPTH, TOO_DEEP
from varsmith.language.problems import failure
from varsmith.language.values.cast import read_number
from varsmith.language.values.numbers import number_text
from varsmith.language.values.types import STRING
from varsmith.language.values.value import Value, composed

_UNSAFE_IN_PAGES = "<>&\u2028\u2029"
_JSON_SPACES = " \t\r\n"
_SURROGATE = re.compile("[\ud800-\udfff]")
_FIELD = re.compile(r'(?:"((?:[^"]++|"")*+)"|([^",\n]*+))(,|\n|\Z)')
_BLANK_LINES = re.compile(r"\n*")


@function(CALL, NULLABLE, returns=STRING)
def jsonencode(call: Call, value: Value) -> str:
    return engine_json(call, value, 0)


def engine_json(call: Call, value: Value, argument: int) -> str:
    if not value.measure.finite:
        raise CallError("holds an infinite number, which JSON lacks", argument)
    call.spend(2 * value.measure.size)
    text = _json(value)
    for character in _UNSAFE_IN_PAGES:
        call.reserve(characters=6 * text.count(character))
        text = text.replace(character, f"\\u{ord(character):04x}")
    call.reserve(characters=len(text))
    return text


def _json(value: Value) -> str:
    data = value.data
    if isinstance(data, str):
        return encode_basestring(data)
    if isinstance(data, list):
        return f"[{','.join(map(_json, data))}]"
    if isinstance(data, dict):
        return "{" + ",".join(f"{encode_basestring(name)}:{_json(data[name])}" for name in sorted(data)) + "}"
    return number_text(data) if isinstance(data, Decimal) else value.text or "null"


@function(CALL, TEXT)
def jsondecode(call: Call, text: str) -> Value:
    def number(spelling: str) -> Decimal | None:
        return read_number(spelling, call.evaluation.budget, call.where)

    def constant(word: str) -> NoReturn:
        raise CallError("is not JSON", 0)

    call.spend(3 * sum(map(text.count, ",:[{")))
    decoder = json.JSONDecoder(parse_int=number, parse_float=number, parse_constant=constant, object_pairs_hook=tuple)
    text = text.lstrip(_JSON_SPACES)
    try:
        data, end = decoder.raw_decode(text)
    except json.JSONDecodeError:
        raise CallError("is not JSON", 0) from None
    except RecursionError:
        raise failure("limit", TOO_DEEP, call.where) from None
    if text[end:].lstrip(_JSON_SPACES)[:1] not in ("", "]", "}"):  # the engines stop reading at a stray closer
        raise CallError("has more text after its JSON value", 0)
    return _decoded(call, data, 0)


def _decoded(call: Call, data: Any, depth: int) -> Value:
    """An object comes as a tuple of pairs, as a key may be repeated if its values are of one type."""
    if depth > MAX_DEPTH:
        raise failure("limit", TOO_DEEP, call.where)
    if isinstance(data, list):
        return Value([_decoded(call, item, depth + 1) for item in data])
    if not isinstance(data, tuple):
        return Value(_valid(data) if isinstance(data, str) else data)
    entries: dict[str, Value] = {}
    for key, item in data:
        name, value = _valid(key), _decoded(call, item, depth + 1)
        if name != composed(name):
            raise CallError("has a key that is not in Unicode's composed form, which the engines refuse", 0)
        if name in entries and entries[name].type != value.type:
            raise CallError("repeats a key with a value of another type", 0)
        entries[name] = value
    return Value(entries)


def _valid(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@function(CALL, TEXT)
def csvdecode(call: Call, text: str) -> Value:
    call.spend(3 * sum(map(text.count, ",\n")))
    records = _records(text.replace("\r\n", "\n").removesuffix("\r"))
    header = next(records, None)
    if header is None:
        raise CallError("has no header line", 0)
    if len(set(header)) < len(header):
        raise CallError("repeats a column's name", 0)
    rows = []
    for record in records:
        if len(record) != len(header):
            raise CallError("has a line with too few or too many fields", 0)
        call.reserve(characters=sum(map(len, header)))
        rows.append(Value(dict(zip(header, map(Value, record), strict=True))))
    return list_of(rows, Value(dict.fromkeys(header, Value(""))).type)


def _records(text: str) -> Iterator[list[str]]:
    """Stricter than Python's reader, which lets a stray quote pass and takes a lone carriage return for a line end."""
    position = 0
    while (blank := _BLANK_LINES.match(text, position)) and (position := blank.end()) < len(text):
        record, ending = [], ","
        while ending == ",":
            if not (found := _FIELD.match(text, position)):
                raise CallError("has a stray or unclosed quote", 0)
            record.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            position, ending = found.end(), found[3]
        yield record
