"""Working on many stacks at once."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from threading import Event, Lock, RLock, Thread
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.language.frames import with_room_for_calls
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
        """As `each`, for work that seldom waits. Busy threads slow each other, so more start only if it does."""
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
        crew = _Crew(work, items, self.parallelism)
        try:
            crew.grow(at_first)
            computed = time.process_time()
            while not crew.is_over.wait(_GLANCE):
                earlier, computed = computed, time.process_time()
                if computed - earlier < _BUSY * _GLANCE:
                    crew.grow(len(crew.threads))
                self.progress.advance(activity, len(crew.results), len(items))
            if crew.failures:
                raise crew.failures[0]
        except BaseException:
            crew.is_over.set()
            self.clock.cancelled.set()
            raise
        finally:
            for thread in crew.threads:
                thread.join()
        self.progress.advance(activity, len(items), len(items))
        return [crew.results[index] for index in range(len(items))]


class _Crew(Generic[_T, _R]):
    """Threads that each take the next item, until all are done or one has failed."""

    def __init__(self, work: Callable[[_T], _R], items: Sequence[_T], most: int) -> None:
        self._work, self._count, self._most = work, len(items), most
        self._left = deque(enumerate(items))
        self.threads: list[Thread] = []
        self.results: dict[int, _R] = {}
        self.failures: list[BaseException] = []
        self.is_over = Event()

    def grow(self, more: int) -> None:
        for _ in range(min(more, self._most - len(self.threads), len(self._left))):
            thread = Thread(target=self._run)
            thread.start()
            self.threads.append(thread)

    @with_room_for_calls
    def _run(self) -> None:
        while not self.is_over.is_set():
            try:
                index, item = self._left.popleft()
            except IndexError:
                return
            try:
                self.results[index] = self._work(item)
            except BaseException as cause:  # the caller's thread raises it
                self.failures.append(cause)
            if self.failures or len(self.results) == self._count:
                self.is_over.set()


class Turns:
    """A lock for each thing that threads share. One that nobody holds takes no memory."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._guard = Lock()

    def at(self, thing: Hashable) -> RLock:
        with self._guard:
            return self._locks.setdefault(thing, RLock())
