"""Layers for units, in which a label may stand for its value."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from varsmith.language.formats.json import write_json
from varsmith.model.sets.combinations import Labels, subsets
from varsmith.providers.common.importing.layering import Key, Layer, Wording, groups_of, shared_layers
from varsmith.providers.terragrunt import marks
from varsmith.providers.terragrunt.labels import DEPTH
from varsmith.providers.terragrunt.marks import FromLabel, mark_text

# Where a stronger layer's entry takes the place of a weaker one's. The others add up, so allow no exceptions.
_REPLACED = ("input", "module", "backendType", "backendConfig")
_TAKE_TEMPLATES = ("input", "module", "backendConfig", "varsFrom", "varFiles", "dependsOn")
_LITERAL = ("kind", "varsKeys", "mock")  # fields of a source that stay as they are


def layers_for(labels: Sequence[Labels], entries: Sequence[Mapping[Key, Any]]) -> list[Layer]:
    """Weakest first. They hold every entry, so no stack's labels may be a subset of another's."""
    groups = groups_of(map(subsets, labels), lambda selector: (len(selector), DEPTH in dict(selector)))
    assert sum(len(group) == 1 for group in groups.values()) == len(labels)
    return shared_layers(labels, entries, groups, _WithLabels())


class _WithLabels(Wording):
    def may_override(self, key: Key) -> bool:
        return key.field in _REPLACED

    def spellings(self, key: Key, text: str, labels: Labels) -> list[str]:
        return _spellings(text, labels) if key.field in _TAKE_TEMPLATES else [text]

    def filled(self, spelling: str, labels: Labels) -> str:
        for label, value in labels.items():
            spelling = spelling.replace(_label_mark(label), value)
        return spelling

    def complexity(self, spelling: str) -> int:
        return spelling.count(marks.START)


def _spellings(text: str, labels: Labels) -> list[str]:
    """As it is, with each label in place of its value, and with all of them."""
    usable = {label: value for label, value in labels.items() if label != DEPTH and value in text}
    choices = [{label: value} for label, value in usable.items()]
    return list(dict.fromkeys([text, *(_with_labels(text, choice) for choice in [*choices, usable] if choice)]))


def _with_labels(text: str, labels: Labels) -> str:
    by_value = {value: label for label, value in labels.items()}
    values = "|".join(map(re.escape, sorted(by_value, key=len, reverse=True)))
    word = re.compile(rf"(?<![A-Za-z0-9$%])(?:{values})(?![A-Za-z0-9])")

    def changed(string: str) -> str:
        return "".join(
            word.sub(lambda found: _label_mark(by_value[found[0]]), piece)
            if isinstance(piece, str)
            else mark_text(piece)
            for piece in marks.pieces(string)
        )

    return write_json(_with_values_changed(json.loads(text, parse_float=Decimal), changed))


def _with_values_changed(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, dict):
        return {key: item if key in _LITERAL else _with_values_changed(item, change) for key, item in data.items()}
    if isinstance(data, list):
        return [_with_values_changed(item, change) for item in data]
    return change(data) if isinstance(data, str) else data


@cache
def _label_mark(label: str) -> str:
    return mark_text(FromLabel(label))
