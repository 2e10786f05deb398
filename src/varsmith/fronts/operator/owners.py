"""Which stacks go by one owner's name. Two that did so at once would undo each other's work for ever."""

from __future__ import annotations

from collections.abc import Mapping
from threading import Lock
from typing import Any

from varsmith.fronts.operator.queue import Key


class Owners:
    def __init__(self) -> None:
        self._guard = Lock()
        self._owners: dict[Key, Key] = {}  # each stack's namespace and owner
        self._stacks: dict[Key, dict[str, str]] = {}  # and the reverse, with when each was created

    def note(self, body: Mapping[str, Any]) -> list[str]:
        """The names of all the stacks with this one's owner, oldest first."""
        namespace, name = key = body["metadata"]["namespace"], body["metadata"]["name"]
        owner = (namespace, (body.get("spec") or {}).get("owner") or f"{namespace}/{name}")
        with self._guard:
            self._remove(key)
            self._owners[key] = owner
            created = self._stacks.setdefault(owner, {})
            created[name] = body["metadata"]["creationTimestamp"]
            return sorted(created, key=lambda each: (created[each], f"{namespace}/{each}" != owner[1], each))

    def forget(self, key: Key) -> list[str]:
        """The names of the stacks that are left with its owner."""
        with self._guard:
            owner = self._owners.get(key)
            self._remove(key)
            return list(self._stacks.get(owner, {})) if owner else []

    def _remove(self, key: Key) -> None:
        if owner := self._owners.pop(key, None):
            del self._stacks[owner][key[1]]
            if not self._stacks[owner]:
                del self._stacks[owner]
