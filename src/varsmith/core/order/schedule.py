"""Working through stacks side by side, each only after those that it depends on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter

from varsmith.core.order.graph import Graph, Node, reached
from varsmith.core.ports.clock import Clock
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack


class Work(NamedTuple):
    do: Callable[[Stack], bool]  # in a thread of its own; False holds back all that waits for the stack
    skip: Callable[[Stack, Stack | None], None]  # with the stack that held it back, or None if all were stopped
    delay: Callable[[Stack], float] = lambda stack: 0  # the seconds that one must still wait once its turn has come


class Schedule:
    """Two stacks keep their order even if what links them is not among `stacks`."""

    def __init__(self, graph: Graph, stacks: Sequence[Stack], *, reverse: bool = False) -> None:
        """Raises VarsmithError for a cycle."""
        self._stacks = {stack.id: stack for stack in stacks}
        nodes = reached(self._stacks, graph.before)
        self._before: dict[Node, list[Node]] = {node: [] for node in nodes}
        for node in nodes:
            for earlier in graph.before(node):
                if reverse:
                    self._before[earlier].append(node)
                else:
                    self._before[node].append(earlier)
        try:
            order = list(TopologicalSorter(self._before).static_order())
        except CycleError as cause:
            graph.require_sound(next(graph.project.stacks[node] for node in cause.args[1] if isinstance(node, str)))
            raise
        self.in_order = [self._stacks[node] for node in order if isinstance(node, str) and node in self._stacks]

    def walk(self, work: Work, parallelism: int, clock: Clock) -> None:
        """Once the clock is cancelled nothing new starts, and what has begun is waited for."""
        from varsmith.core.order.walk import Walk

        walk = Walk(self._stacks, self._before, work, clock)
        walk.run(parallelism)
        for stack in self.in_order:
            if stack.id in walk.untouched:
                work.skip(stack, None)
