"""`.env` files, whose values are all text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from varsmith.language.formats.dotenv import read_dotenv
from varsmith.language.places import Document
from varsmith.language.values.value import Step, Value
from varsmith.model.edits.syntax import Entry, Node, Spot, Syntax, line_start, splice, without_lines

_HEAD = re.compile(r"(?:export[^\S\n]+(?!=))?(?P<name>'[^'\n]+'|[^\s=#']+)[^\S\n]*=[^\S\n]*")
_SPECIAL = re.compile(r"[^\w@%+=:,./-]")  # to a shell that sources the file
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "$": "\\$", "`": "\\`", "\n": "\\n", "\r": "\\r"})


class Dotenv(Syntax):
    def read(self, text: str) -> Value:
        return Value(read_dotenv(Document(text)))

    def outline(self, text: str) -> Node:
        entries = []
        for name, value in read_dotenv(Document(text)).items():
            head = _HEAD.match(text, value.where.start, value.where.end)
            assert head
            entries.append(Entry(name, *head.span("name"), Node(head.end(), value.where.end)))
        return Node(0, len(text), entries)

    def replace(self, text: str, spot: Spot, value: Value) -> Iterator[str]:
        old, new = spot.entry.value, value.text or ""
        written = text[old.start : old.end]
        single, double = f"'{new}'", f'"{new.translate(_ESCAPES)}"'
        if written.startswith('"'):
            ways = [double]
        elif written.startswith("'"):
            # Single quotes that the old value needed, and that the file has nowhere else, are no choice of style.
            were_forced = _SPECIAL.search(written[1:-1]) and text.count("='") == 1
            ways = [new] if were_forced and not _SPECIAL.search(new) else [single, double]
        else:
            can_stay_bare = set(_SPECIAL.findall(new)) <= set(_SPECIAL.findall(written)) - set("$`;&|<>(")
            ways = [new, single, double] if can_stay_bare else [single, double]
        return (splice(text, old.start, old.end, way) for way in ways)

    def add(self, text: str, holder: Node, step: Step, value: Value) -> Iterator[str]:
        new = value.text or ""
        last = holder.entries[-1].start if holder.entries else 0
        export = "export " if "export" in text[line_start(text, last) : last] else ""
        ways = [f"'{new}'", f'"{new.translate(_ESCAPES)}"'] if _SPECIAL.search(new) else [new]
        return (f"{text}{export}{step}={way}\n" for way in ways)

    def remove(self, text: str, spot: Spot) -> str:
        return without_lines(text, spot.entry.start, spot.entry.value.end)

    def rename(self, text: str, spot: Spot, name: str) -> str:
        return splice(text, spot.entry.start, spot.entry.key_end, name)
