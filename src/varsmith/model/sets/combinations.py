"""Choosing some combinations of labels out of many, in few words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

Labels = Mapping[str, str]


def every_combination(matrix: Mapping[str, Sequence[str]]) -> Iterator[dict[str, str]]:
    for values in product(*matrix.values()):
        yield dict(zip(matrix, values, strict=True))


def subsets(labels: Labels) -> Iterator[tuple[tuple[str, str], ...]]:
    """The smallest first, starting with the empty one."""
    for size in range(len(labels) + 1):
        yield from combinations(sorted(labels.items()), size)


def exclusions(wanted: Iterable[Labels], offered: Iterable[Labels]) -> list[dict[str, str]]:
    """An `exclude` list that leaves just the wanted ones of those offered."""
    kept = {subset for labels in wanted for subset in subsets(labels)}
    excluded: dict[tuple[tuple[str, str], ...], None] = {}
    for labels in offered:
        foreign = [subset for subset in subsets(labels) if subset not in kept]
        if foreign and not any(subset in excluded for subset in foreign):
            excluded[foreign[0]] = None
    return [dict(subset) for subset in excluded]
