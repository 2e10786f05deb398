"""Working through stacks side by side, each only after those that it depends on."""

from __future__ import annotations

import heapq
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import CycleError, TopologicalSorter

from varsmith.core.order.graph import Graph, Node, reached
from varsmith.core.ports.clock import Clock
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_POLL_SECONDS = 0.1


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
        walk = _Walk(self._stacks, self._before, work, clock)
        with ThreadPoolExecutor(parallelism) as pool:
            try:
                walk.run(pool, parallelism)
            except BaseException:
                clock.cancelled.set()
                raise
        for stack in self.in_order:
            if stack.id in walk.untouched:
                work.skip(stack, None)


class _Walk:
    def __init__(self, stacks: dict[str, Stack], before: dict[Node, list[Node]], work: Work, clock: Clock) -> None:
        self._stacks, self._before, self._work, self._clock = stacks, before, work, clock
        self._sorter = TopologicalSorter(before)
        self._sorter.prepare()
        self._held_by: dict[Node, Stack] = {}
        self._ready: deque[Stack] = deque()
        self._resting: list[tuple[float, str]] = []  # a heap, by the time at which each may start
        self.untouched = set(stacks)

    def run(self, pool: ThreadPoolExecutor, parallelism: int) -> None:
        running: dict[Future[bool], Stack] = {}
        while running or (self._sorter.is_active() and not self._clock.cancelled.is_set()):
            self._admit()
            while self._ready and len(running) < parallelism and not self._clock.cancelled.is_set():
                stack = self._ready.popleft()
                self.untouched.remove(stack.id)
                running[pool.submit(self._work.do, stack)] = stack
            if not running and self._resting:
                time.sleep(_POLL_SECONDS)  # not on the clock, whose lock a signal's handler takes in this thread
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done if running else ():
                stack = running.pop(future)
                if not future.result():
                    self._held_by[stack.id] = stack
                self._sorter.done(stack.id)

    def _admit(self) -> None:
        while not self._clock.cancelled.is_set() and (nodes := self._sorter.get_ready()):
            for node in nodes:
                self._admit_one(node)
        while self._resting and self._resting[0][0] <= self._clock.monotonic():
            self._ready.append(self._stacks[heapq.heappop(self._resting)[1]])

    def _admit_one(self, node: Node) -> None:
        stack = self._stacks.get(node) if isinstance(node, str) else None
        cause = next((self._held_by[each] for each in self._before[node] if each in self._held_by), None)
        if cause:
            self._held_by[node] = cause
        if stack and cause:
            self.untouched.remove(stack.id)
            self._work.skip(stack, cause)
        if cause or stack is None:
            self._sorter.done(node)
        elif (seconds := self._work.delay(stack)) > 0:
            heapq.heappush(self._resting, (self._clock.monotonic() + seconds, stack.id))
        else:
            self._ready.append(stack)
