"""Working on many stacks at once."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from threading import Lock, RLock
from typing import TypeVar
from weakref import WeakValueDictionary

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.language.tuples import NamedTuple

_T = TypeVar("_T")
_R = TypeVar("_R")
DEFAULT_PARALLELISM = 16
_GLANCE = 0.02  # seconds between two looks at how the work goes
_BUSY = 0.75  # the share of that time on a processor, below which the threads count as waiting


class Workers(NamedTuple):
    clock: Clock
    progress: Progress
    parallelism: int = DEFAULT_PARALLELISM

    def each(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        """The results, in the items' order. On Ctrl-C, work that has begun is told to stop, and waited for."""
        return self._all(activity, work, items, self.parallelism)

    def each_computed(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        """As `each`, for work that seldom waits. Threads that compute slow each other, so more start only if it does."""
        return self._all(activity, work, items, 1)

    def _all(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T], at_first: int) -> list[_R]:
        if len(items) > 1:
            return self._in_threads(activity, work, items, at_first)
        try:
            return list(map(work, items))
        except KeyboardInterrupt:
            self.clock.cancelled.set()
            raise

    def _in_threads(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T], at_first: int) -> list[_R]:
        from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait  # one stack should not pay for these

        left, results = deque(enumerate(items)), dict[int, _R]()

        def work_on() -> None:
            for index, item in iter(lambda: _next_of(left), None):
                results[index] = work(item)

        with ThreadPoolExecutor(self.parallelism) as pool:
            try:
                threads = [pool.submit(work_on) for _ in range(min(at_first, len(items)))]
                while len(results) < len(items):
                    computed = time.process_time()
                    for ended in wait(threads, _GLANCE, FIRST_EXCEPTION).done:
                        ended.result()
                    if time.process_time() - computed < _BUSY * _GLANCE:
                        more = min(len(threads), self.parallelism - len(threads), len(left))
                        threads += [pool.submit(work_on) for _ in range(more)]
                    self.progress.advance(activity, len(results), len(items))
            except BaseException:
                left.clear()
                self.clock.cancelled.set()
                raise
        self.progress.advance(activity, len(items), len(items))
        return [results[index] for index in range(len(items))]


def _next_of(queue: deque[_T]) -> _T | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


class Turns:
    """A lock for each thing that threads share. One that nobody holds takes no memory."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._guard = Lock()

    def at(self, thing: Hashable) -> RLock:
        with self._guard:
            return self._locks.setdefault(thing, RLock())
