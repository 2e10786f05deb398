"""The few layers that give stacks their entries: what most share goes low, and the exceptions above it."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from varsmith.language.formats.json import write_json
from varsmith.language.tuples import NamedTuple
from varsmith.model.sets.combinations import Labels

Selector = tuple[tuple[str, str], ...]
Groups = Mapping[Selector, tuple[int, ...]]  # the stacks that each selector takes, the widest first

_CANDIDATES = 6


class Key(NamedTuple):
    """One entry. `field` says of what kind, in the importer's own words: mostly a field of a layer."""

    field: str
    name: str = ""


class Layer(NamedTuple):
    selector: Selector
    reach: int  # how many stacks it takes; one that takes fewer is the stronger
    entries: dict[Key, Any]


class Wording:
    """How entries may be written, each as JSON text. Here they stay as they are, and any can be overridden."""

    def may_override(self, key: Key) -> bool:
        return True

    def is_usual(self, served: int, among: int) -> bool:
        """Whether a value that suits so many of a layer's stacks may go there, and the others be exceptions."""
        return 2 * served > among

    def spellings(self, key: Key, text: str, labels: Labels) -> list[str]:
        return [text]

    def filled(self, spelling: str, labels: Labels) -> str:
        """What it comes to in a stack with these labels."""
        return spelling

    def complexity(self, spelling: str) -> int:
        return 0


def groups_of(offered: Iterable[Iterable[Selector]], cost: Callable[[Selector], Any] = len) -> Groups:
    """`offered` has each stack's selectors. Of those that take the same stacks, the one of least cost stays."""
    taken: dict[Selector, list[int]] = defaultdict(list)
    for index, selectors in enumerate(offered):
        for selector in selectors:
            taken[selector].append(index)
    cheapest: dict[tuple[int, ...], Selector] = {}
    for selector in sorted(taken, key=lambda each: (-len(taken[each]), cost(each))):
        cheapest.setdefault(tuple(taken[selector]), selector)
    return {selector: group for group, selector in cheapest.items()}


def shared_layers(
    labels: Sequence[Labels], entries: Sequence[Mapping[Key, Any]], groups: Groups, wording: Wording
) -> list[Layer]:
    """Weakest first. None gives a stack an entry that it lacks.

    A stack that is not a group by itself may be left with an entry missing or wrong, which it must then hold itself.
    """
    layers = {selector: Layer(selector, len(taken), {}) for selector, taken in groups.items()}
    wanted: dict[Key, dict[int, str]] = defaultdict(dict)
    for index, own in enumerate(entries):
        for key, data in own.items():
            wanted[key][index] = write_json(data)
    by_first: dict[int, list[tuple[int, Selector]]] = defaultdict(list)
    for place, (selector, group) in enumerate(groups.items()):
        by_first[group[0]].append((place, selector))
    for key, texts in wanted.items():
        # Most keys are in few stacks, and need not be held against every group.
        near = {selector: groups[selector] for _, selector in sorted(each for one in texts for each in by_first[one])}
        for selector, text in _placements(key, texts, labels, near, wording):
            layers[selector].entries[key] = json.loads(text, parse_float=Decimal)
    return [layer for layer in layers.values() if layer.entries]


def _placements(
    key: Key, wanted: Mapping[int, str], labels: Sequence[Labels], groups: Groups, wording: Wording
) -> Iterator[tuple[Selector, str]]:
    spellings = {index: wording.spellings(key, text, labels[index]) for index, text in wanted.items()}
    may_override = wording.may_override(key)
    right: set[int] = set()
    reach_of: dict[int, int] = {}  # of the strongest layer so far that gives the stack this entry
    for selector, group in groups.items():
        if not all(index in wanted for index in group) or right.issuperset(group):
            continue
        # Two layers of one reach have one priority, so they must not meet.
        if any(index in reach_of and (not may_override or reach_of[index] == len(group)) for index in group):
            continue
        counts = Counter(text for index in group for text in spellings[index])
        served = {
            text: {index for index in group if wording.filled(text, labels[index]) == wanted[index]}
            for text, _ in counts.most_common(_CANDIDATES)
        }
        best = max(served, key=lambda text: (len(served[text]), -wording.complexity(text)))
        gain = len(served[best]) - len(right.intersection(group))
        is_usual = may_override and wording.is_usual(len(served[best]), len(group)) and gain > 1
        if len(served[best]) == len(group) or is_usual:
            right = right.difference(group) | served[best]
            reach_of |= dict.fromkeys(group, len(group))
            yield selector, best
