"""The graph of stacks for Graphviz and Mermaid. An arrow leads from a stack to one that waits for it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from varsmith.core.order.graph import Graph
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack


class _Arrow(NamedTuple):
    tail: str
    head: str
    carries_outputs: bool  # otherwise it is dashed
    label: str


def draw_dot(stacks: Sequence[Stack], graph: Graph) -> str:
    lines = [f"{json.dumps(stack.title)};" for stack in stacks]
    for arrow in _arrows(stacks, graph):
        styles = [] if arrow.carries_outputs else ["style=dashed"]
        styles += [f"label={json.dumps(arrow.label)}"] if arrow.label else []
        suffix = f" [{', '.join(styles)}]" if styles else ""
        lines.append(f"{json.dumps(arrow.tail)} -> {json.dumps(arrow.head)}{suffix};")
    return "\n  ".join(["digraph stacks {", "rankdir=LR;", "node [shape=box];", *lines]) + "\n}"


def draw_mermaid(stacks: Sequence[Stack], graph: Graph) -> str:
    """Nodes are numbered, since a name such as `end` is a keyword there."""
    arrows = list(_arrows(stacks, graph))
    titles = dict.fromkeys([*(stack.title for stack in stacks), *(arrow.tail for arrow in arrows)])
    nodes = {title: f"s{number}" for number, title in enumerate(titles)}
    lines = [f'{node}["{title.replace(chr(34), "#quot;")}"]' for title, node in nodes.items()]
    for arrow in arrows:
        line = "-->" if arrow.carries_outputs else "-.->"
        label = f"|{arrow.label}|" if arrow.label else ""
        lines.append(f"{nodes[arrow.tail]} {line}{label} {nodes[arrow.head]}")
    return "\n  ".join(["flowchart LR", *lines])


def _arrows(stacks: Sequence[Stack], graph: Graph) -> Iterator[_Arrow]:
    for stack in stacks:
        links = graph.sound_links(stack.id)
        read = {id for link in links if link.source for id in link.ids}
        soaks = {id: link.soak for link in sorted(links, key=lambda each: each.soak) for id in link.ids}
        for id, soak in sorted(soaks.items()):
            yield _Arrow(graph.project.stacks[id].title, stack.title, id in read, f"soak {soak:g} s" if soak else "")
