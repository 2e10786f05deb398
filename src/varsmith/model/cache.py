"""Work that many stacks share, done once even when they are handled at the same time."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from threading import RLock
from typing import TypeVar, cast

from varsmith.language.problems import VarsmithError

_T = TypeVar("_T")


class Memo:
    def __init__(self) -> None:
        self._locks: dict[Hashable, RLock] = {}
        self._slots: dict[Hashable, tuple[RLock, list[object]]] = {}

    def lock(self, key: Hashable) -> RLock:
        return self._locks.setdefault(key, RLock())

    def forget(self, key: Hashable) -> None:
        """Whoever asks after this gets a result whose computation also began after it."""
        self._slots.pop(key, None)

    def once(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """A failure is remembered too, so that a dead server costs one time-out and not one a stack."""
        lock, results = self._slots.get(key) or self._slots.setdefault(key, (RLock(), []))
        if not results:
            with lock:
                if not results:
                    try:
                        results.append(compute())
                    except VarsmithError as cause:
                        results.append(cause)
        if isinstance(results[0], VarsmithError):
            raise results[0].with_traceback(None)
        return cast(_T, results[0])
