"""Which stacks go by one owner's name. Two that did so at once would undo each other's work for ever."""

from __future__ import annotations

from threading import Lock

from varsmith.fronts.operator.resources import StackKey, key_of
from varsmith.language.tuples import NamedTuple
from varsmith.providers.kubernetes.client import Json


class _Owner(NamedTuple):
    namespace: str
    name: str


class Owners:
    def __init__(self) -> None:
        self._guard = Lock()
        self._owners: dict[StackKey, _Owner] = {}
        self._stacks: dict[_Owner, dict[StackKey, str]] = {}  # with when each was created

    def note(self, body: Json) -> list[StackKey]:
        """All the stacks with this one's owner, oldest first. On a tie, the one that has the owner's name is first."""
        key = key_of(body)
        owner = _Owner(key.namespace, (body.get("spec") or {}).get("owner") or str(key))
        with self._guard:
            self._remove(key)
            self._owners[key] = owner
            created = self._stacks.setdefault(owner, {})
            created[key] = body["metadata"]["creationTimestamp"]
            return sorted(created, key=lambda each: (created[each], str(each) != owner.name, each))

    def forget(self, key: StackKey) -> list[StackKey]:
        """The stacks that are left with its owner."""
        with self._guard:
            owner = self._owners.get(key)
            self._remove(key)
            return list(self._stacks.get(owner, {})) if owner else []

    def _remove(self, key: StackKey) -> None:
        if owner := self._owners.pop(key, None):
            del self._stacks[owner][key]
            if not self._stacks[owner]:
                del self._stacks[owner]
