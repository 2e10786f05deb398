"""A work queue that merges repeats, never runs one key twice at once, and lets no slow key hold up the rest."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from heapq import heappop, heappush
from threading import Condition, Thread

from varsmith.fronts.operator.resources import StackKey
from varsmith.language.frames import with_room_for_calls

_SLOW = 1.0  # seconds, after which a key no longer counts against the workers
_MAX_THREADS = 256
_TICK = 0.02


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
            # Rounded, so that stacks which wait for one moment come by namespace, and share its reads.
            due = math.ceil((time.monotonic() + delay) / _TICK) * _TICK if delay else time.monotonic()
            if due < self._due.get(key, float("inf")):
                self._due[key] = due
                heappush(self._heap, (due, key))
                if self._has_room():  # otherwise the dispatcher is waiting for room
                    self._changed.notify_all()

    def running(self) -> list[StackKey]:
        with self._changed:
            return list(self._running)

    def depth(self) -> int:
        with self._changed:
            now = time.monotonic()
            return sum(due <= now for due in self._due.values())

    def is_behind(self) -> bool:
        """Whether a key has been due for a while, and has not had its turn."""
        with self._changed:
            return bool(self._heap) and self._heap[0][0] < time.monotonic() - _SLOW

    def stop(self, grace: float) -> None:
        """Starts nothing more, and waits a while for what is running."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._running, grace)

    def _dispatch(self) -> None:
        with self._changed:
            while not self._stopped:
                if key := self._take():
                    Thread(target=self._run, args=(key,), daemon=True).start()
                else:
                    self._changed.wait(self._seconds_to_wait())

    @with_room_for_calls
    def _run(self, first: StackKey) -> None:
        """It goes on to the next key itself, which costs less than waking the dispatcher to start a thread."""
        key: StackKey | None = first
        while key:
            try:
                self._work(key)
            except BaseException:
                with self._changed:
                    self._finish(key)
                    self._changed.notify_all()
                raise
            with self._changed:
                self._finish(key)
                key = self._take()
                if key is None or self._has_room():
                    self._changed.notify_all()

    # The rest are called with `_changed` held.

    def _take(self) -> StackKey | None:
        """The next key that is due, if there is room for it. It then counts as running."""
        now = time.monotonic()
        while self._heap and self._heap[0][0] <= now and self._has_room() and not self._stopped:
            due, key = heappop(self._heap)
            if self._due.get(key) == due and key not in self._running:
                del self._due[key]
                self._running[key] = now
                return key
        return None

    def _finish(self, key: StackKey) -> None:
        del self._running[key]
        if key in self._due:  # it was asked for again meanwhile
            heappush(self._heap, (self._due[key], key))

    def _quick(self) -> list[float]:
        """When each key that counts against the workers began."""
        since = time.monotonic() - _SLOW
        return [began for began in self._running.values() if began > since]

    def _has_room(self) -> bool:
        return len(self._quick()) < self._workers and len(self._running) < _MAX_THREADS

    def _seconds_to_wait(self) -> float:
        """Until a key is due or one turns slow. It is bounded, as the last room may be taken without a word."""
        now = time.monotonic()
        if self._has_room():
            return min(self._heap[0][0] - now, _SLOW) if self._heap else _SLOW
        return min(self._quick(), default=now) + _SLOW - now
