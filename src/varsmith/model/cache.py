"""Results that are computed once, even when many threads ask, and that know what they were computed from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Lock, RLock, local
from typing import Any, Generic, TypeVar

from varsmith.language.problems import VarsmithError

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class _Entry:
    __slots__ = ("dependents", "home", "key", "lock", "needs", "outcome")

    def __init__(self, home: dict[Any, _Entry], key: Hashable) -> None:
        self.home, self.key = home, key
        self.lock = RLock()
        self.outcome: list[Any] = []  # empty until it is known
        # Both are sets. An empty dict takes less than a third of the room, and most stay empty.
        self.dependents: dict[_Entry, None] = {}
        self.needs: dict[_Entry, None] = {}  # those that have it among their dependents

    def drop(self) -> None:
        """Call it with `_links` held."""
        if self.home.get(self.key) is self:
            del self.home[self.key]
        needs, self.needs = self.needs, {}
        for needed in needs:
            needed.dependents.pop(self, None)
        if _computing.released is not None:
            _computing.released += needs
        dependents, self.dependents = self.dependents, {}
        for dependent in dependents:
            dependent.drop()


class _Computing(local):
    entry: _Entry | None = None
    released: list[_Entry] | None = None  # within `sweeping`, those that have lost a dependent


_computing = _Computing()
_links = Lock()  # guards which entries there are and which depends on which. Nothing is computed under it


@contextmanager
def sweeping() -> Iterator[None]:
    """At its end, forgets the entries that were needed only by those dropped within it.

    A process that lives long drops and asks anew in here. Otherwise an entry whose key is gone would stay for ever.
    """
    released: list[_Entry] = []
    outer, _computing.released = _computing.released, released
    try:
        yield
        with _links:
            while released:
                entry = released.pop()
                if not entry.dependents:
                    entry.drop()
    finally:
        _computing.released = outer


class Cache(Generic[_K, _V]):
    """An entry depends on every entry, of any cache, that was asked for while it was computed.

    Dependencies do not cross threads: what a computation hands to another thread is not recorded.
    """

    def __init__(self) -> None:
        self._entries: dict[_K, _Entry] = {}

    def __contains__(self, key: _K) -> bool:
        return key in self._entries

    def get(self, key: _K, compute: Callable[[], _V]) -> _V:
        """A failure is kept too, so that a dead server costs one time-out and not one for each stack."""
        entry, asker = self._entries.get(key), _computing.entry
        if entry is None or asker:
            with _links:
                entry = self._entries.get(key) or self._entries.setdefault(key, _Entry(self._entries, key))
                if asker:
                    entry.dependents[asker] = asker.needs[entry] = None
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
        outcome: _V | VarsmithError = entry.outcome[0]
        if isinstance(outcome, VarsmithError):
            raise outcome.with_traceback(None)
        return outcome

    def drop(self, key: _K) -> None:
        """Forgets the entry and all that depends on it. The next `get` computes anew, even if one is under way."""
        with _links:
            if entry := self._entries.get(key):
                entry.drop()
