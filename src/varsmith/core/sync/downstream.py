"""The stacks that a change reaches through their dependencies."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.order.graph import Graph, Link, Node
from varsmith.core.sync.affected import Affected, Difference, ProjectAtCommit, affected
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_MOST_NAMED = 3


class Reached(NamedTuple):
    affected: Affected
    through: Sequence[str] = ()  # the titles of its own dependencies that are affected


def affected_with_downstream(
    stacks: Sequence[Stack], past: ProjectAtCommit, present: ProjectAtCommit, graph: Graph, ref: str
) -> list[Reached]:
    """Those of `stacks` that changed or depend on one that did, which need not be among them; then the removed ones."""
    found = affected(graph.upstream(stacks), past, present, ref)
    changed = {each.stack.id: each for each in found if each.reason is not Difference.REMOVED}
    reached = {stack.id for stack in graph.downstream(each.stack for each in changed.values())}
    of_links: dict[Node, list[str]] = {}

    def titles(link: Link) -> list[str]:
        if link not in of_links:
            of_links[link] = [graph.project.stacks[id].title for id in link.ids if id in reached]
        return of_links[link]

    listed = []
    for stack in stacks:
        if stack.id in reached:
            through = list(dict.fromkeys(title for link in graph.sound_links(stack.id) for title in titles(link)))
            listed.append(Reached(changed.get(stack.id) or Affected(stack, Difference.UPSTREAM), through))
    return listed + [Reached(each) for each in found if each.reason is Difference.REMOVED]


def describe_upstream(titles: Sequence[str]) -> str:
    more = f" and {len(titles) - _MOST_NAMED} more" if titles[_MOST_NAMED:] else ""
    return f"depends on {', '.join(titles[:_MOST_NAMED])}{more}"
