"""Values that several workspaces repeat, moved into layers."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from varsmith.language.formats.json import write_json
from varsmith.language.tuples import NamedTuple
from varsmith.model.sets.combinations import Labels
from varsmith.providers.common.importing.draft import Entry
from varsmith.providers.common.importing.layering import Key, Selector, Wording, groups_of, shared_layers
from varsmith.providers.hcp.entries import Entries

_MOST_LABELS = 2  # in a selector, beyond its base: the subsets of twenty tags would be a million
_NAMED_PRIORITY = 90  # above every layer with a selector, and below the stack


class SharedLayer(NamedTuple):
    selector: Selector | None  # less the base; None if its stacks name it
    priority: int
    members: Sequence[int]
    entries: Entries


class Factored(NamedTuple):
    layers: list[SharedLayer]
    own: list[Entries]  # what stays in each stack


class _Wary(Wording):
    """Tags cut across each other, so a bare majority of some tag's workspaces agrees by chance."""

    def is_usual(self, served: int, among: int) -> bool:
        return 4 * served >= 3 * among


def factor(labels: Sequence[Labels], entries: Sequence[Entries], base: Labels, others: Sequence[Labels]) -> Factored:
    """Every selector starts from `base`, which all the stacks have. None takes a stack with the labels of `others`."""
    bystanders = [each for each in others if base.items() <= each.items()]
    everyone = [*labels, *bystanders]
    groups = {
        selector: group
        for selector, group in groups_of(_selectors(own, base) for own in everyone).items()
        if len(group) > max(1, len(selector))
    }
    given: list[dict[Key, tuple[int, Entry]]] = [{} for _ in labels]  # by the strongest layer, with its priority
    layers = []
    for layer in shared_layers(everyone, [*entries, *({} for _ in bystanders)], groups, _Wary()):
        members = groups[layer.selector]
        below = (given[index][key][0] for index in members for key in layer.entries if key in given[index])
        priority = max(below, default=-1) + 1
        if priority < _NAMED_PRIORITY:
            layers.append(SharedLayer(layer.selector, priority, members, layer.entries))
            for index in members:
                given[index] |= {key: (priority, entry) for key, entry in layer.entries.items()}
    own = [
        {key: entry for key, entry in wanted.items() if key not in has or write_json(has[key][1]) != write_json(entry)}
        for wanted, has in zip(entries, given, strict=True)
    ]
    for named in list(_named_layers(own)):
        layers.append(named)
        for index in named.members:
            own[index] = {key: entry for key, entry in own[index].items() if key not in named.entries}
    return Factored(layers, own)


def _selectors(labels: Labels, base: Labels) -> Iterator[Selector]:
    beyond = sorted(labels.items() - base.items())
    for size in range(_MOST_LABELS + 1):
        yield from combinations(beyond, size)


def _named_layers(own: Sequence[Mapping[Key, Entry]]) -> Iterator[SharedLayer]:
    """For stacks that no label sets apart. Naming a layer costs a line too, so one value alone must be the usual."""
    holders: dict[tuple[Key, str], list[int]] = defaultdict(list)
    for index, entries in enumerate(own):
        for key, entry in entries.items():
            holders[key, write_json(entry)].append(index)
    alike: dict[tuple[int, ...], Entries] = defaultdict(dict)
    for (key, _), members in holders.items():
        if len(members) > 1:
            alike[tuple(members)][key] = own[members[0]][key]
    uses = Counter(key for entries in own for key in entries)
    for group, shared in alike.items():
        if len(shared) > 1 or (len(group) > 2 and 2 * len(group) > uses[next(iter(shared))]):
            yield SharedLayer(None, _NAMED_PRIORITY, group, shared)
