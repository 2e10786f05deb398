"""YAML as the engines read and write it, which guesses more types than our own files' reader does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import yaml

from varsmith.language.functions.dates import moment_of
from varsmith.language.functions.encodings import from_base64
from varsmith.language.functions.signature import CALL, NULLABLE, TEXT, Call, CallError, function
from varsmith.language.limits import MAX_DEPTH, TOO_DEEP
from varsmith.language.problems import failure
from varsmith.language.values.arithmetic import counted
from varsmith.language.values.cast import read_number
from varsmith.language.values.numbers import NUMERIC, number_text
from varsmith.language.values.types import STRING
from varsmith.language.values.value import Data, Value, composed

_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = {_TAG + name: name for name in ("str", "bool", "int", "float", "null", "timestamp", "binary")}
_MEANINGS: list[tuple[Data, list[str]]] = [
    (True, ["y", "yes", "true", "on"]),
    (False, ["n", "no", "false", "off"]),
    (None, ["", "~", "null"]),
    (Decimal("inf"), [".inf", "+.inf"]),
    (Decimal("-inf"), ["-.inf"]),
]
_WORDS = {form: data for data, words in _MEANINGS for word in words for form in (word, word.title(), word.upper())}
_GUESSED_STARTS = tuple("+-.0123456789yYnNtTfFoO~")
_OTHER_BASE = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_TAGGED_BASE = re.compile(r"[-+]?0(?:[oO][0-7]+|[xX][0-9a-fA-F]+|[bB][01]+)")
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:(?:([Tt])| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(?(4)(Z|[-+]\d\d:\d\d)))?", re.ASCII
)
_ESCAPE = re.compile(r"\\.")
_EVENT_STEPS = 6


@function(CALL, TEXT)
def yamldecode(call: Call, text: str) -> Value:
    call.spend(len(text) // 16)
    try:
        return _Reader(call, text).document()
    except yaml.YAMLError as cause:
        if "nesting depth" in str(getattr(cause, "problem", "")):  # libyaml looks ahead, and meets its own limit first
            raise failure("limit", TOO_DEEP, call.where) from None
        raise CallError("is not YAML", 0) from None


class _Reader:
    def __init__(self, call: Call, text: str) -> None:
        self.call = call
        self.text = text
        self.next: Any = yaml.CSafeLoader(text).get_event
        self.anchors: dict[str, Value] = {}

    def document(self) -> Value:
        self.next()
        if not isinstance(self.next(), yaml.DocumentStartEvent):
            raise CallError("holds no YAML document", 0)
        value = self.node(self.next(), 0)
        self.next()
        if not isinstance(self.next(), yaml.StreamEndEvent):
            raise CallError("holds more than one YAML document", 0)
        return value

    def node(self, event: Any, depth: int) -> Value:
        self.call.spend(_EVENT_STEPS)
        if depth > MAX_DEPTH:
            raise failure("limit", TOO_DEEP, self.call.where)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise CallError("has an alias that names no finished anchor", 0)
            return self.anchors[str(event.anchor)]
        self.anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            value = Value(self.scalar(event))
            if event.style and event.tag is None and not value.null:
                value = self.call.cast(value, STRING, 0)
            elif event.style and event.tag is None:
                value = Value(None, type=STRING)
        elif isinstance(event, yaml.SequenceStartEvent) and event.tag in (None, _TAG + "seq"):
            value = Value([self.node(item, depth + 1) for item in self.until(yaml.SequenceEndEvent)])
        elif isinstance(event, yaml.MappingStartEvent) and event.tag in (None, _TAG + "map"):
            value = Value(self.mapping(depth))
        else:
            raise CallError("has a tag that the engines lack", 0)
        if event.anchor:
            self.anchors[event.anchor] = self.call.evaluation.budget.admit(value, self.call.where)
        return value

    def until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := self.next(), end):
            yield event

    def mapping(self, depth: int) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        for event in self.until(yaml.MappingEndEvent):
            key = self.scalar(event) if isinstance(event, yaml.ScalarEvent) else None
            if key is None:
                raise CallError("has a key that is not text", 0)
            item = self.node(self.next(), depth + 1)
            if key != "<<" or event.tag:
                entries[composed(str(self.call.cast(Value(key), STRING, 0).data))] = item
            elif isinstance(item.data, dict):
                self.call.spend(len(item.data))
                entries |= item.data
            else:
                raise CallError("merges what is not a map", 0)
        return entries

    def scalar(self, event: Any) -> Data:
        """Where the text looks like something, the engines mind that before its tag."""
        text: str = event.value
        if event.tag is not None and event.tag not in _SCALAR_TAGS:
            raise CallError("has a tag that the engines lack", 0)
        if event.style == '"' and r"\/" in _ESCAPE.findall(self.text, event.start_mark.index, event.end_mark.index):
            raise CallError("escapes a slash, which the engines' YAML does not allow", 0)
        tag = _SCALAR_TAGS.get(event.tag)
        if tag == "binary":
            from_base64(text, 0)
        if tag in ("str", "binary"):
            return text
        if not text or text.startswith(_GUESSED_STARTS):
            if event.style in ("'", '"'):
                return text
            if text in _WORDS:
                return _WORDS[text]
            if tag is None and text in (".nan", ".NaN", ".NAN"):
                raise CallError("holds .nan, which is no number", 0)
            if tag in (None, "timestamp") and (timestamp := _timestamp(text)):
                return timestamp
            if NUMERIC.match(text) or _OTHER_BASE.fullmatch(text):
                return self.number(text)
        if tag in ("int", "float"):
            return self.number(text.replace("_", ""))
        if tag in ("bool", "timestamp"):
            raise CallError("has a value that does not suit its tag", 0)
        return None if tag == "null" else text

    def number(self, text: str) -> Decimal:
        number = read_number(text, self.call.evaluation.budget, self.call.where)
        if number is not None:
            return number
        if _TAGGED_BASE.fullmatch(text) and -(2**63) <= int(text, 0) < 2**64:
            return counted(int(text, 0))
        raise CallError("has a number that cannot be read", 0)


def _timestamp(text: str) -> str | None:
    found = _TIMESTAMP.fullmatch(text)
    moment = found and moment_of([int(part or 0) for part in found.group(1, 2, 3, 5, 6, 7)], "", found[8] or "Z")
    return moment.text() if moment else None


@function(CALL, NULLABLE, returns=STRING)
def yamlencode(call: Call, value: Value) -> str:
    call.spend(2 * _EVENT_STEPS * value.measure.size)
    opening = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    events = [*opening, *_events(call, value, 0), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True)
    # The engines end the document after a bare word or number, and nowhere else.
    if not isinstance(value.data, str | list | dict):
        return text.removesuffix("...\n") + "...\n"
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _events(call: Call, value: Value, depth: int) -> Iterator[yaml.Event]:
    data = value.data
    if isinstance(data, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in data:
            yield from _events(call, item, depth + 1)
        yield yaml.SequenceEndEvent()
    elif isinstance(data, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for name in sorted(data):
            yield from _events(call, Value(name), depth + 1)
            yield from _events(call, data[name], depth + 1)
        yield yaml.MappingEndEvent()
    elif isinstance(data, str):
        call.reserve(characters=2 * depth * (1 + data.count("\n") + data.count(" ")))  # each may start a line
        yield yaml.ScalarEvent(None, None, (True, True), data, style="|" if "\n" in data else '"')
    else:
        text = number_text(data) if isinstance(data, Decimal) else value.text or "null"
        yield yaml.ScalarEvent(None, None, (True, True), text)
