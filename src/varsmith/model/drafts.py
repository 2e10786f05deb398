"""Manifests that Varsmith writes for people to keep: short, and in which a user's text stays text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping
from decimal import Decimal

from varsmith.language.tuples import NamedTuple
from varsmith.language.values.numbers import format_number

_API_VERSION = "varsmith.dev/v1alpha1"
_WIDTH = 120
_BARE = re.compile(r"(?!(?i:true|false|yes|no|on|off|null|y|n)\Z)[A-Za-z_][-A-Za-z0-9_./]*\Z")
_ESCAPES = {'"': r"\"", "\\": "\\\\", "\n": r"\n", "\t": r"\t"}
_TEMPLATE_START = re.compile(r"([$%])\{")
_ALWAYS_A_BLOCK = ("template",)


class Draft(NamedTuple):
    """One document. `spec` is plain data."""

    kind: str
    name: str
    spec: Mapping[str, object]
    labels: Mapping[str, str] = {}
    comments: tuple[str, ...] = ()

    def data(self) -> dict[str, object]:
        metadata: dict[str, object] = {"name": self.name}
        if self.labels:
            metadata["labels"] = self.labels
        return {"apiVersion": _API_VERSION, "kind": self.kind, "metadata": metadata, "spec": self.spec}


def write_drafts(drafts: Iterable[Draft], comments: Iterable[str] = ()) -> str:
    documents = ["".join([*_comment_lines(each.comments), *_block(each.data(), "")]) for each in drafts]
    return "".join(_comment_lines(comments)) + "---\n".join(documents)


def as_template(text: str) -> str:
    """The template that gives this text."""
    return _TEMPLATE_START.sub(r"\1\1{", text)


def label_template(label: str) -> str:
    return f"${{label.{label}}}"


def _comment_lines(comments: Iterable[str]) -> list[str]:
    lines = []
    for comment in comments:
        # A name may hold a line break, which would end the comment.
        text = "".join(character if character.isprintable() else " " for character in comment)
        lines += textwrap.wrap(
            text, _WIDTH, initial_indent="# ", subsequent_indent="#   ", break_long_words=False, break_on_hyphens=False
        )
    return [f"{line}\n" for line in lines]


def _block(entries: Mapping[str, object], indent: str) -> list[str]:
    lines = []
    for key, value in entries.items():
        start = f"{indent}{_scalar(key)}:"
        line = f"{start} {_flow(value)}"
        fits = len(line) <= _WIDTH and key not in _ALWAYS_A_BLOCK
        if isinstance(value, Mapping) and value and (not fits or (key == "spec" and len(value) > 2)):
            lines += [f"{start}\n", *_block(value, indent + "  ")]
        elif isinstance(value, list) and not fits and all(map(_is_word, [key, *value])):
            wrapped = textwrap.wrap(
                line, _WIDTH, subsequent_indent=indent + "  ", break_long_words=False, break_on_hyphens=False
            )
            lines += [f"{each}\n" for each in wrapped]
        elif isinstance(value, list) and value and not fits:
            lines += [f"{start}\n", *_items(value, indent + "  ")]
        else:
            lines.append(f"{line}\n")
    return lines


def _is_word(item: object) -> bool:
    return isinstance(item, str) and 0 < len(item) < _WIDTH // 2 and " " not in item


def _items(items: list[object], indent: str) -> list[str]:
    lines = []
    for item in items:
        line = f"{indent}- {_flow(item)}"
        if isinstance(item, Mapping) and item and len(line) > _WIDTH:
            first, *rest = _block(item, indent + "  ")
            lines += [f"{indent}- {first.lstrip(' ')}", *rest]
        else:
            lines.append(f"{line}\n")
    return lines


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_scalar(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return _scalar(value)


def _scalar(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | Decimal):
        return format_number(Decimal(value))
    assert isinstance(value, str)
    if _BARE.match(value):
        return value
    if '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if character.isprintable() else f"\\U{ord(character):08x}"
