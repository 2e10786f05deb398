"""Working on many stacks at once."""

from __future__ import annotations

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

    def _in_threads(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        from concurrent.futures import ThreadPoolExecutor  # one stack should not pay for its import

        results: list[_R] = []
        pool = ThreadPoolExecutor(self.parallelism)
        try:
            for result in pool.map(work, items):
                results.append(result)
                self.progress.advance(activity, len(results), len(items))
        except BaseException:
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
