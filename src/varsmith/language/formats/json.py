"""JSON with exact numbers and positions, which the standard parser cannot give."""

from __future__ import annotations

import json
import re
from json.encoder import encode_basestring

from varsmith.language.hcl.scanner import Scanner
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.language.regexes import lazy_regex
from varsmith.language.values.numbers import parse_number
from varsmith.language.values.value import Value, from_plain

_GAP = lazy_regex(r"[ \t\r\n]*")
_SCALAR = lazy_regex(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_KEYWORDS = {"true": True, "false": False, "null": None}
_DECODER = json.JSONDecoder()


class DuplicateKey(VarsmithError):
    """The text is JSON, but one of its objects gives a key twice."""


class Repeated(Value):
    """All the values given to one key, where a file may repeat keys."""

    __slots__ = ()


def read_json(document: Document, *, repeats: bool = False) -> Value:
    """With `repeats`, a repeated key gives a Repeated, as blocks in .tf.json files need."""
    reader = _Reader(document, repeats)
    value = reader.value()
    if reader.peek():
        raise reader.fail("unexpected text after the JSON value")
    return value


class _Reader(Scanner):
    def __init__(self, document: Document, repeats: bool) -> None:
        super().__init__(document)
        self.repeats = repeats

    def peek(self, *, over_lines: bool = True) -> str:
        self.match(_GAP)
        return self.text[self.position : self.position + 1]

    def value(self) -> Value:
        self.count()
        character = self.peek()
        start = self.position
        if character == '"':
            return Value(self.string(), self.since(start))
        if character in ("{", "["):
            self.descend()
            self.position += 1
            data = self.object() if character == "{" else self.array()
            self.depth -= 1
            return Value(data, self.since(start))
        if not (found := self.match(_SCALAR)):
            raise self.fail("expected a JSON value", hint=self.hint())
        try:
            return Value(_KEYWORDS[found[0]] if found[0] in _KEYWORDS else parse_number(found[0]), self.since(start))
        except ValueError as cause:
            raise self.fail(str(cause), start, code="limit") from None

    def hint(self) -> str:
        character = self.peek()
        if character in ("/", "#"):
            return "JSON has no comments."
        if character in ("]", "}"):
            return "JSON allows no comma after the last item."
        return "JSON's strings and keys take straight double quotes." if character else "The text ends too early."

    def string(self) -> str:
        try:
            text, self.position = _DECODER.raw_decode(self.text, self.position)
        except json.JSONDecodeError as cause:
            reason = cause.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise self.fail(f"invalid JSON string: {reason}", cause.pos) from None
        return str(text) if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)

    def more(self, closer: str) -> bool:
        if self.take(","):
            return True
        if not self.take(closer):
            comment = self.peek() in ("/", "#")
            raise self.fail(f'expected "," or "{closer}"', hint=self.hint() if comment else "")
        return False

    def array(self) -> list[Value]:
        items = [] if self.take("]") else [self.value()]
        while items and self.more("]"):
            items.append(self.value())
        return items

    def object(self) -> dict[str, Value]:
        entries: dict[str, Value] = {}
        more = not self.take("}")
        while more:
            if self.peek() != '"':
                raise self.fail("expected a key", hint=self.hint())
            start = self.position
            name, key = self.string(), self.since(start)
            self.expect(":", "after the key")
            item = self.value()
            item.key = key
            if name in entries and name != "//":
                if not self.repeats:
                    hint = f"It is also set at {entries[name].key}."
                    raise DuplicateKey(*self.fail("duplicate key", start, hint).problems)
                first = entries[name]
                earlier = first.data if isinstance(first, Repeated) and isinstance(first.data, list) else [first]
                earlier.append(item)
                item = Repeated(earlier, item.where, key=key)
            entries[name] = item
            more = self.more("}")
        return entries


def write_json(data: object, indent: str | None = None, *, sort: bool = True) -> str:
    """JSON for a Value or for Python data that holds Values: compact, or indented from `indent`."""
    value = from_plain(data)
    inner = None if indent is None else indent + "  "
    if isinstance(value.data, list):
        brackets, items = "[]", [write_json(item, inner, sort=sort) for item in value.data]
    elif isinstance(value.data, dict):
        names = sorted(value.data) if sort else value.data
        colon = ":" if inner is None else ": "
        brackets = "{}"
        items = [encode_basestring(n) + colon + write_json(value.data[n], inner, sort=sort) for n in names]
    else:
        return encode_basestring(value.data) if isinstance(value.data, str) else value.text or "null"
    if inner is None or not items:
        return brackets[0] + ",".join(items) + brackets[1]
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{brackets[1]}"
