"""A work queue that merges repeats, never runs one key twice at once, and lets no slow key hold up the rest."""

from __future__ import annotations

import time
from collections.abc import Callable
from heapq import heappop, heappush
from threading import Condition, Thread

from varsmith.fronts.operator.resources import StackKey

_SLOW = 1.0  # seconds, after which a key no longer counts against the workers
_MAX_THREADS = 256


class WorkQueue:
    def __init__(self, work: Callable[[StackKey], None], workers: int) -> None:
        self._work, self._workers = work, workers
        self._changed = Condition()
        self._due: dict[StackKey, float] = {}
        self._heap: list[tuple[float, StackKey]] = []  # may hold entries that `_due` has since moved forward
        self._running: dict[StackKey, float] = {}
        self._stopped = False
        self.dispatcher = Thread(target=self._dispatch, daemon=True)

    def add(self, key: StackKey, delay: float = 0) -> None:
        """The earliest of several requests wins."""
        with self._changed:
            due = time.monotonic() + delay
            if due < self._due.get(key, float("inf")):
                self._due[key] = due
                heappush(self._heap, (due, key))
                self._changed.notify_all()

    def running(self) -> list[StackKey]:
        with self._changed:
            return list(self._running)

    def depth(self) -> int:
        with self._changed:
            now = time.monotonic()
            return sum(due <= now for due in self._due.values())

    def stop(self, grace: float) -> None:
        """Starts nothing more, and waits a while for what is running."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._running, grace)

    def _dispatch(self) -> None:
        with self._changed:
            while not self._stopped:
                now = time.monotonic()
                quick = sorted(began for began in self._running.values() if now - began < _SLOW)
                if len(quick) >= self._workers or len(self._running) >= _MAX_THREADS:
                    self._changed.wait(quick[0] + _SLOW - now if quick else None)
                elif not self._heap or self._heap[0][0] > now:
                    self._changed.wait(self._heap[0][0] - now if self._heap else None)
                else:
                    due, key = heappop(self._heap)
                    if self._due.get(key) == due and key not in self._running:
                        del self._due[key]
                        self._running[key] = now
                        Thread(target=self._run, args=(key,), daemon=True).start()

    def _run(self, key: StackKey) -> None:
        try:
            self._work(key)
        finally:
            with self._changed:
                del self._running[key]
                if key in self._due:  # it was asked for again meanwhile
                    heappush(self._heap, (self._due[key], key))
                self._changed.notify_all()
