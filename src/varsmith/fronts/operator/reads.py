"""Reads of the cluster that stacks share, each with the time at which it began."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

from varsmith.language.problems import VarsmithError

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class Read(Generic[_V]):
    """It is made by the first who asks for its result. A failure is a result too.

    A `Cache` would not do: it remembers who asked, and so would keep every finished reconciliation alive.
    """

    def __init__(self, make: Callable[[], _V]) -> None:
        self.began = time.monotonic()
        self._make = make
        self._guard = Lock()
        self._outcome: _V | VarsmithError | None = None

    def result(self) -> _V:
        with self._guard:
            if self._outcome is None:
                try:
                    self._outcome = self._make()
                except VarsmithError as cause:
                    self._outcome = cause
        if isinstance(self._outcome, VarsmithError):
            raise self._outcome.with_traceback(None)
        return self._outcome


class SharedReads(Generic[_K, _V]):
    """Kept until a watch tells of a change, and for `lifetime` at most, since a broken watch tells of none."""

    def __init__(self, read: Callable[[_K], _V], lifetime: float) -> None:
        self._read, self._lifetime = read, lifetime
        self._guard = Lock()
        self._reads: dict[_K, Read[_V]] = {}
        self._cleared = time.monotonic()

    def forget(self, key: _K) -> None:
        with self._guard:
            self._reads.pop(key, None)

    def get(self, key: _K, not_before: float) -> Read[_V]:
        with self._guard:
            now = time.monotonic()
            if now - self._cleared > self._lifetime:
                self._reads, self._cleared = {}, now
            if key not in self._reads or self._reads[key].began < not_before:
                self._reads[key] = Read(lambda: self._read(key))
            return self._reads[key]
