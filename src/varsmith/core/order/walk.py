"""The threads that work through a schedule. A command for one stack never loads them."""

from __future__ import annotations

import heapq
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from varsmith.core.order.graph import Node
from varsmith.core.ports.clock import Clock
from varsmith.model.manifest.project import Stack

if TYPE_CHECKING:
    from varsmith.core.order.schedule import Work

_POLL_SECONDS = 0.1


class Walk:
    def __init__(self, stacks: dict[str, Stack], before: dict[Node, list[Node]], work: Work, clock: Clock) -> None:
        self._stacks, self._before, self._work, self._clock = stacks, before, work, clock
        self._sorter = TopologicalSorter(before)
        self._sorter.prepare()
        self._held_by: dict[Node, Stack] = {}
        self._ready: deque[Stack] = deque()
        self._resting: list[tuple[float, str]] = []  # a heap, by the time at which each may start
        self.untouched = set(stacks)

    def run(self, parallelism: int) -> None:
        with ThreadPoolExecutor(parallelism) as pool:
            try:
                self._run_in(pool, parallelism)
            except BaseException:
                self._clock.cancelled.set()
                raise

    def _run_in(self, pool: ThreadPoolExecutor, parallelism: int) -> None:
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
