"""The few layers that give each stack its own entries: what most share goes low, and the exceptions above it."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from varsmith.language.formats.json import write_json
from varsmith.language.tuples import NamedTuple
from varsmith.model.sets.combinations import Labels, subsets
from varsmith.providers.terragrunt import marks
from varsmith.providers.terragrunt.labels import DEPTH
from varsmith.providers.terragrunt.marks import FromLabel, mark_text
from varsmith.providers.terragrunt.settings import Key

Selector = tuple[tuple[str, str], ...]

# Where a stronger layer's entry takes the place of a weaker one's. The others add up, so allow no exceptions.
_REPLACED = ("input", "module", "backendType", "backendConfig")
_TAKE_TEMPLATES = ("input", "module", "backendConfig", "varsFrom", "varFiles", "dependsOn")
_LITERAL = ("kind", "varsKeys", "mock")  # fields of a source that stay as they are
_CANDIDATES = 6


class Layer(NamedTuple):
    selector: Selector
    reach: int  # how many stacks it takes; one that takes fewer is the stronger
    entries: dict[Key, Any]


def layers_for(labels: Sequence[Labels], entries: Sequence[Mapping[Key, Any]]) -> list[Layer]:
    """Weakest first. No stack's labels may be a subset of another's."""
    selectors = _selectors(labels)
    layers = {selector: Layer(selector, len(taken), {}) for selector, taken in selectors.items()}
    wanted: dict[Key, dict[int, str]] = defaultdict(dict)
    for index, own in enumerate(entries):
        for key, data in own.items():
            wanted[key][index] = write_json(data)
    for key, texts in wanted.items():
        for selector, text in _placements(key, texts, labels, selectors):
            layers[selector].entries[key] = json.loads(text, parse_float=Decimal)
    return [layer for layer in layers.values() if layer.entries]


def _selectors(labels: Sequence[Labels]) -> dict[Selector, tuple[int, ...]]:
    """The shortest one for each group of stacks that a selector can take, the widest group first."""
    taken: dict[Selector, list[int]] = defaultdict(list)
    for index, own in enumerate(labels):
        for selector in subsets(own):
            taken[selector].append(index)
    shortest: dict[tuple[int, ...], Selector] = {}
    for selector in sorted(taken, key=lambda each: (-len(taken[each]), len(each), DEPTH in dict(each))):
        shortest.setdefault(tuple(taken[selector]), selector)
    return {selector: group for group, selector in shortest.items()}


def _placements(
    key: Key, wanted: Mapping[int, str], labels: Sequence[Labels], selectors: Mapping[Selector, tuple[int, ...]]
) -> Iterator[tuple[Selector, str]]:
    spellings = {
        index: _spellings(text, labels[index]) if key.field in _TAKE_TEMPLATES else [text]
        for index, text in wanted.items()
    }
    right: set[int] = set()
    reach_of: dict[int, int] = {}  # of the strongest layer so far that gives the stack this entry
    for selector, group in selectors.items():
        if not all(index in wanted for index in group) or right.issuperset(group):
            continue
        may_override = key.field in _REPLACED
        # Two layers of one reach have one priority, so they must not meet.
        if any(index in reach_of and (not may_override or reach_of[index] == len(group)) for index in group):
            continue
        counts = Counter(text for index in group for text in spellings[index])
        served = {
            text: {index for index in group if _filled(text, labels[index]) == wanted[index]}
            for text, _ in counts.most_common(_CANDIDATES)
        }
        best = max(served, key=lambda text: (len(served[text]), -text.count(marks.START)))
        gain = len(served[best]) - len(right.intersection(group))
        is_usual = may_override and 2 * len(served[best]) > len(group) and gain > 1
        if len(served[best]) == len(group) or is_usual:
            right = right.difference(group) | served[best]
            reach_of |= dict.fromkeys(group, len(group))
            yield selector, best
    assert len(right) == len(wanted)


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


def _filled(text: str, labels: Labels) -> str:
    for label, value in labels.items():
        text = text.replace(_label_mark(label), value)
    return text


@cache
def _label_mark(label: str) -> str:
    return mark_text(FromLabel(label))
