"""Reads of the cluster that stacks share, each with the time at which it began."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from threading import Lock
from typing import NamedTuple, TypeVar

from varsmith.model.cache import Memo

_T = TypeVar("_T")


class _Read(NamedTuple):
    began: float
    result: Memo


class SharedReads:
    """Kept until a watch tells of a change, and for `lifetime` at most, since a broken watch tells of none."""

    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._guard = Lock()
        self._reads: dict[Hashable, _Read] = {}
        self._cleared = time.monotonic()

    def forget(self, key: Hashable) -> None:
        with self._guard:
            self._reads.pop(key, None)

    def get(self, key: Hashable, not_before: float) -> _Read:
        with self._guard:
            now = time.monotonic()
            if now - self._cleared > self._lifetime:
                self._reads, self._cleared = {}, now
            if key not in self._reads or self._reads[key].began < not_before:
                self._reads[key] = _Read(now, Memo())
            return self._reads[key]


class Snapshot(Memo):
    """What one reconciliation has read. It stays as it is, whatever the watches tell meanwhile."""

    def __init__(self, shared: SharedReads, not_before: float) -> None:
        super().__init__()
        self._shared, self._not_before = shared, not_before
        self.read_at = time.monotonic()  # no part of it is older

    def once(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        def borrow() -> _T:
            read = self._shared.get(key, self._not_before)
            self.read_at = min(self.read_at, read.began)
            return read.result.once(key, compute)

        return super().once(key, borrow)
