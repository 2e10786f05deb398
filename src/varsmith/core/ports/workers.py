"""Working on many stacks at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from threading import Event, Lock, RLock
from typing import TypeVar
from weakref import WeakValueDictionary

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.language.tuples import NamedTuple

_T = TypeVar("_T")
_R = TypeVar("_R")
DEFAULT_PARALLELISM = 16
_BATCHES_A_THREAD = 4  # at least, so that one slow item holds few others up
_LARGEST_BATCH = 16


class Workers(NamedTuple):
    clock: Clock
    progress: Progress
    parallelism: int = DEFAULT_PARALLELISM

    def each(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        """The results, in the items' order. On Ctrl-C, work that has begun is told to stop, and waited for."""
        if len(items) > 1:
            return self._in_threads(activity, work, items)
        try:
            return list(map(work, items))
        except KeyboardInterrupt:
            self.clock.cancelled.set()
            raise

    def in_batches(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        """As `each`, for work that changes nothing and is often as quick as handing it to a thread."""
        size = min(len(items) // (self.parallelism * _BATCHES_A_THREAD), _LARGEST_BATCH)
        return self._in_threads(activity, work, items, size) if size > 1 else self.each(activity, work, items)

    def _in_threads(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T], size: int = 1) -> list[_R]:
        from concurrent.futures import ThreadPoolExecutor  # one stack should not pay for its import

        def work_on(start: int) -> list[_R]:
            batch = items[start : start + size]
            return [work(item) for item in batch if not is_over.is_set()]

        results: list[_R] = []
        is_over = Event()
        pool = ThreadPoolExecutor(self.parallelism)
        try:
            for done in pool.map(work_on, range(0, len(items), size)):
                results += done
                self.progress.advance(activity, len(results), len(items))
        except BaseException:
            is_over.set()
            self.clock.cancelled.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        return results


class Turns:
    """A lock for each thing that threads share. One that nobody holds takes no memory."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
        self._guard = Lock()

    def at(self, thing: Hashable) -> RLock:
        with self._guard:
            return self._locks.setdefault(thing, RLock())
