"""Results that are computed once, even when many threads ask, and that know what they were computed from."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from threading import RLock, local
from typing import Any, Generic, TypeVar, cast

from varsmith.language.problems import VarsmithError

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class _Entry:
    __slots__ = ("dependents", "home", "key", "lock", "outcome")

    def __init__(self, home: dict[Any, _Entry], key: Hashable) -> None:
        self.home, self.key = home, key
        self.lock = RLock()
        self.outcome: list[object] = []  # empty until it is known
        self.dependents: set[_Entry] = set()

    def drop(self) -> None:
        if self.home.get(self.key) is self:
            self.home.pop(self.key, None)
        dependents, self.dependents = self.dependents, set()
        for dependent in list(dependents):
            dependent.drop()


class _Computing(local):
    entry: _Entry | None = None


_computing = _Computing()


class Cache(Generic[_K, _V]):
    """An entry depends on every entry, of any cache, that was asked for while it was computed."""

    def __init__(self) -> None:
        self._entries: dict[_K, _Entry] = {}

    def get(self, key: _K, compute: Callable[[], _V]) -> _V:
        """A failure is kept too, so that a dead server costs one time-out and not one for each stack."""
        entry = self._entries.get(key) or self._entries.setdefault(key, _Entry(self._entries, key))
        asker = _computing.entry
        if asker:
            entry.dependents.add(asker)
            if self._entries.get(key) is not entry:  # another thread has just dropped it
                asker.drop()
        if not entry.outcome:
            with entry.lock:
                if not entry.outcome:
                    _computing.entry = entry
                    try:
                        entry.outcome.append(compute())
                    except VarsmithError as cause:
                        entry.outcome.append(cause)
                    finally:
                        _computing.entry = asker
        if isinstance(entry.outcome[0], VarsmithError):
            raise entry.outcome[0].with_traceback(None)
        return cast(_V, entry.outcome[0])

    def drop(self, key: _K) -> None:
        """Forgets the entry and all that depends on it. The next `get` computes anew, even if one is under way."""
        if entry := self._entries.get(key):
            entry.drop()
