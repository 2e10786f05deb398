"""YAML, built from the parser's events so that scalars keep their spelling and limits hold before anything grows."""

from __future__ import annotations

import re
from decimal import Decimal
from sys import intern
from typing import Any

import yaml
from yaml import AliasEvent, MappingEndEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent

from varsmith.language.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_VALUES, TOO_DEEP, TOO_MANY
from varsmith.language.places import Document, Location
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.numbers import NUMERIC, format_number, parse_number
from varsmith.language.values.value import Value, from_plain

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {
    spelling: truth
    for truth, words in ((True, ("true", "yes", "on")), (False, ("false", "no", "off")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_WORDS = {*_NULLS, *_BOOLEANS}
_NUMBER_STARTS = frozenset("+-.0123456789")
_SMALL_WHOLE = re.compile("[1-9][0-9]{0,17}")
_MAX_CHARACTERS = 4 * MAX_FILE_BYTES
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", _TAG + "str", _TAG + "timestamp"}
_NEUTRAL_TAGS = {_TAG + name for name in ("int", "float", "bool", "null", "map", "seq")}
_HINTS = {
    "mapping values are not allowed": 'Check the indentation, and quote text that holds ": ".',
    "did not find expected key": "Check the indentation and the quotes.",
    "did not find expected '-'": "Check the indentation.",
    "could not find expected ':'": 'Check the indentation, and that a space follows each ":".',
    "cannot start any token": "Indent with spaces, not tabs, and quote text that starts with @, % or `.",
    "tab character": "Indent with spaces, not tabs.",
}


class _Anchored(NamedTuple):
    value: Value
    values: int
    characters: int
    height: int


def read_yaml(document: Document) -> list[Value]:
    """Each document in the file, leaving out the empty ones."""
    reader = _Reader(document)
    try:
        return reader.documents()
    except yaml.MarkedYAMLError as cause:
        start = cause.problem_mark.index if cause.problem_mark else 0
        if "nesting depth" in str(cause.problem):  # libyaml looks ahead, and can meet its own limit first
            raise failure("limit", TOO_DEEP, document.at(start, start + 1)) from None
        hint = next((hint for sign, hint in _HINTS.items() if sign in str(cause.problem)), "")
        raise failure("syntax", f"invalid YAML: {cause.problem}", document.at(start, start + 1), hint) from None
    except yaml.reader.ReaderError as cause:
        start = len(document.text.encode()[: cause.position].decode(errors="ignore"))
        raise failure("syntax", f"invalid YAML: {cause.reason}", document.at(start, start + 1)) from None


class _Reader:
    def __init__(self, document: Document) -> None:
        self.at = document.at
        self.next: Any = yaml.CBaseLoader(document.text).get_event
        self.anchors: dict[str, _Anchored] = {}
        self.values = self.characters = self.deepest = 0

    def documents(self) -> list[Value]:
        found = []
        while not isinstance(event := self.next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors.clear()
                found.append(self.node(self.next(), 0))
        return [value for value in found if value.data is not None]

    def place(self, event: Any) -> Location:
        return self.at(event.start_mark.index, event.end_mark.index)

    def span(self, start: int, last: Any) -> Location:
        return self.at(start, last.end_mark.index)

    def check_limits(self, depth: int, event: Any) -> None:
        self.deepest = max(depth, self.deepest)
        if depth > MAX_DEPTH:
            raise failure("limit", TOO_DEEP, self.place(event))
        if self.values > MAX_VALUES or self.characters > _MAX_CHARACTERS:
            raise failure("limit", TOO_MANY, self.place(event))

    def node(self, event: Any, depth: int) -> Value:
        if event.anchor is not None:
            return self.alias(event, depth) if type(event) is AliasEvent else self.anchored(event, depth)
        kind, tag = type(event), event.tag
        if tag is not None and tag not in _NEUTRAL_TAGS and tag not in _TEXT_TAGS:
            raise failure("syntax", "YAML tags are not supported", self.place(event), "Quote text that starts with !.")
        text = event.value if kind is ScalarEvent else ""
        self.values += 1
        self.characters += len(text)
        if depth > self.deepest or self.values > MAX_VALUES or self.characters > _MAX_CHARACTERS:
            self.check_limits(depth, event)
        start = event.start_mark.index
        if kind is not ScalarEvent:
            return (self.sequence if kind is SequenceStartEvent else self.mapping)(depth + 1, start)
        where = self.at(start, event.end_mark.index)
        if event.style or tag in _TEXT_TAGS or not (text in _WORDS or text[0] in _NUMBER_STARTS):
            return Value(text, where)
        return _guess(text, where)

    def alias(self, event: Any, depth: int) -> Value:
        if (anchored := self.anchors.get(event.anchor)) is None:
            hint = "An anchor must come first and cannot hold itself. Quote text that starts with *."
            raise failure("syntax", "the alias names no finished anchor", self.place(event), hint)
        self.values += anchored.values
        self.characters += anchored.characters
        self.check_limits(depth + anchored.height, event)
        return anchored.value.keyed(None)

    def anchored(self, event: Any, depth: int) -> Value:
        name, event.anchor = event.anchor, None
        self.anchors.pop(name, None)
        values, characters, deepest, self.deepest = self.values, self.characters, self.deepest, depth - 1
        value = self.node(event, depth)
        self.anchors[name] = _Anchored(value, self.values - values, self.characters - characters, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def sequence(self, depth: int, start: int) -> Value:
        items = []
        while type(event := self.next()) is not SequenceEndEvent:
            items.append(self.node(event, depth))
        return Value(items, self.span(start, event))

    def mapping(self, depth: int, start: int) -> Value:
        entries: dict[str, Value] = {}
        inherited: dict[str, Value] = {}
        while type(found := self.next()) is ScalarEvent:
            event: Any = found
            name = intern(event.value)  # a fleet's manifests repeat the same few
            key = self.at(event.start_mark.index, event.end_mark.index)
            if name in entries:
                raise failure("syntax", "duplicate key", key, f"It is also set at {entries[name].key}.")
            self.characters += len(name)
            item = self.node(self.next(), depth)
            if name == "<<" and not event.style:
                inherited = _bases(item, key) | inherited
            else:
                item.key = key
                entries[name] = item
        if type(found) is not MappingEndEvent:
            raise failure("syntax", "a key must be plain text", self.place(found), "Quote a value that starts with {{.")
        return Value(inherited | entries if inherited else entries, self.span(start, found))


def _bases(merged: Value, key: Location) -> dict[str, Value]:
    """What a << brings in. An earlier map beats a later one."""
    entries: dict[str, Value] = {}
    for base in merged.data if isinstance(merged.data, list) else [merged]:
        if not isinstance(base.data, dict):
            raise failure("syntax", "<< takes a map or a list of maps", key)
        entries = base.data | entries
    return entries


def _guess(text: str, where: Location) -> Value:
    """An unquoted scalar that may be other than text. Dates, times and hexadecimal stay text: that loses nothing."""
    if text in _NULLS:
        return Value(None, where)
    data: bool | Decimal
    if text in _BOOLEANS:
        data = _BOOLEANS[text]
        exact = text in ("true", "false")
    elif _SMALL_WHOLE.fullmatch(text):
        data, exact = Decimal(text), True
    elif NUMERIC.match(text):
        try:
            data = parse_number(text)
        except ValueError as cause:
            raise failure("limit", str(cause), where, "If it is text, quote it.") from None
        exact = format_number(data) == text
    else:
        return Value(text, where)
    return Value(data, where, spelling=None if exact else text, unquoted=True)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _represent(dumper: _Dumper, value: Value) -> yaml.Node:
    data = value.data
    if isinstance(data, Decimal):
        text = format_number(data)
        return dumper.represent_scalar(_TAG + ("float" if "." in text else "int"), text)
    if isinstance(data, str):
        # Kubernetes, unlike PyYAML, reads y and n as booleans, and 0o17, 0X1F and 1_0e3 as numbers.
        quoted = NUMERIC.match(data) or re.search(r"[\x85\u2028\u2029]|\A([yYnN]|[-+]?(0[oOXB]|\d+_)[\w.]+)\Z", data)
        return dumper.represent_scalar(_TAG + "str", data, '"' if quoted else "|" if "\n" in data else None)
    if isinstance(data, dict):
        return dumper.represent_mapping(_TAG + "map", [(Value(name), item) for name, item in data.items()])
    return dumper.represent_data(data)


_Dumper.add_representer(Value, _represent)


def write_yaml(*documents: object) -> str:
    return yaml.dump_all(map(from_plain, documents), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=120)
