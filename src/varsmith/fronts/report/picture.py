"""The stacks' graph, laid out for the page: parts that stand apart, each as columns of boxes with edges between them.

Stacks with the same neighbours share a box, so a ring of hundreds that waits for another is two boxes and one edge.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from varsmith.core.order.graph import Graph, Link
from varsmith.model.manifest.project import Stack


@dataclass(eq=False)
class _Box:
    ids: list[str] = field(default_factory=list)  # none if edges only meet in it, or pass through
    before: dict[_Box, bool] = field(default_factory=dict)  # with whether its outputs are read
    after: list[_Box] = field(default_factory=list)

    def follow(self, earlier: _Box, *, reads: bool) -> None:
        if earlier not in self.before:
            earlier.after.append(self)
        self.before[earlier] = reads or self.before.get(earlier, False)


def draw(stacks: Sequence[Stack], graph: Graph) -> list[dict[str, object]]:
    """A box lists its stacks by their index, and by name any that only others depend on. Empty with no dependency."""
    boxes = _boxes(stacks, graph)
    if not any(box.before for box in boxes):
        return []
    indexes = {stack.id: index for index, stack in enumerate(stacks)}

    def part_data(columns: list[list[_Box]]) -> dict[str, object]:
        numbers = {box: number for number, box in enumerate(box for column in columns for box in column)}
        return {
            "columns": [[list(map(member, box.ids)) for box in column] for column in columns],
            "edges": [[numbers[each], numbers[box], reads] for box in numbers for each, reads in box.before.items()],
        }

    def member(id: str) -> int | str:
        return indexes.get(id, graph.project.stacks[id].title)

    return [part_data(_columns(part)) for part in sorted(_parts(boxes), key=len, reverse=True)]


def _boxes(stacks: Sequence[Stack], graph: Graph) -> list[_Box]:
    links = {stack.id: graph.sound_links(stack.id) for stack in stacks}
    # Each stack has a link of its own for a name in a layer, and those that name the same stacks count as one.
    numbers: dict[tuple[tuple[str, ...], bool], int] = {}
    number_of: dict[Link, int] = {}
    for link in dict.fromkeys(link for each in links.values() for link in each):
        number_of[link] = numbers.setdefault((tuple(link.ids), link.source is not None), len(numbers))
    named_by: dict[str, list[int]] = {id: [] for id in links}
    for (ids, _), number in numbers.items():
        for id in ids:
            named_by.setdefault(id, []).append(number)

    alike: dict[tuple[frozenset[int], tuple[int, ...]], _Box] = {}
    box_of = {}
    for id, naming in named_by.items():
        box_of[id] = alike.setdefault((frozenset(map(number_of.__getitem__, links.get(id, ()))), tuple(naming)), _Box())
        box_of[id].ids.append(id)
    followers: dict[int, list[_Box]] = {}
    for (own, _), box in alike.items():
        for number in own:
            followers.setdefault(number, []).append(box)

    boxes = list(alike.values())
    for (ids, reads), number in numbers.items():
        earlier = list(dict.fromkeys(box_of[id] for id in ids))
        if len(earlier) > 1 and len(followers[number]) > 1:  # their sum in edges, and not their product
            boxes.append(junction := _Box())
            for box in earlier:
                junction.follow(box, reads=reads)
            earlier = [junction]
        for box in followers[number]:
            for each in earlier:
                box.follow(each, reads=reads)
    return boxes


def _parts(boxes: Sequence[_Box]) -> list[list[_Box]]:
    parts, seen = [], set[_Box]()
    for first in boxes:
        if first not in seen:
            part = [first]
            seen.add(first)
            for box in part:
                fresh = [other for other in dict.fromkeys([*box.before, *box.after]) if other not in seen]
                seen.update(fresh)
                part += fresh
            parts.append(part)
    return parts


def _columns(part: Sequence[_Box]) -> list[list[_Box]]:
    """Each box stands right of all that it follows, and near them. What a cycle holds back comes last."""
    waiting = {box: len(box.before) for box in part}
    columns, ready = [], [box for box in part if not box.before]
    while ready:
        columns.append(ready)
        ready = []
        for later in (later for box in columns[-1] for later in box.after):
            waiting[later] -= 1
            if not waiting[later]:
                ready.append(later)
    _add_lanes(columns)
    heights: dict[_Box, float] = {}
    for column in columns:
        column.sort(key=lambda box: sum(heights[each] for each in box.before) / max(len(box.before), 1))
        heights |= {box: (position + 0.5) / len(column) for position, box in enumerate(column)}
    held_back = [box for box in part if waiting[box]]
    return [*columns, held_back] if held_back else columns


def _add_lanes(columns: Sequence[list[_Box]]) -> None:
    """An edge gets an empty box in each column that it crosses. Behind a stack, it would seem to be that stack's."""
    numbers = {box: number for number, column in enumerate(columns) for box in column}
    lanes: dict[tuple[_Box, bool], _Box] = {}  # by the box that each leads on from
    for box, number in numbers.items():
        before, box.before = box.before, {}
        for last, reads in before.items():
            for crossed in columns[numbers[last] + 1 : number]:
                if (last, reads) not in lanes:
                    lanes[last, reads] = _Box(before={last: reads})
                    crossed.append(lanes[last, reads])
                last = lanes[last, reads]
            box.before[last] = reads
