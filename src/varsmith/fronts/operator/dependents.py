"""Which stacks read or write which objects, as of each one's last reconciliation."""

from __future__ import annotations

from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.resources import CLUSTER, StackKey
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.providers.kubernetes.footprint import footprint_of

_K = TypeVar("_K", bound=Hashable)


class KnownStack(NamedTuple):
    key: StackKey
    owner: str
    labels: dict[str, str]
    reads: frozenset[Reference]
    written_secrets: frozenset[str]


class _Users(Generic[_K]):
    """By namespace and thing, the stacks that use it."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, _K], set[str]] = {}

    def add(self, key: StackKey, things: frozenset[_K]) -> None:
        for thing in things:
            self._names.setdefault((key.namespace, thing), set()).add(key.name)

    def remove(self, key: StackKey, things: frozenset[_K]) -> None:
        for thing in things:
            self._names[key.namespace, thing].discard(key.name)
            if not self._names[key.namespace, thing]:
                del self._names[key.namespace, thing]

    def of(self, namespace: str, thing: _K) -> set[str]:
        return self._names.get((namespace, thing), set())


class Dependents:
    def __init__(self) -> None:
        self._guard = Lock()
        self._stacks: dict[str, dict[str, KnownStack]] = {}  # by namespace, then name
        self._readers, self._writers = _Users[Reference](), _Users[str]()

    def note(self, key: StackKey, stack: Stack, reads: set[Reference]) -> None:
        written = frozenset(footprint_of(stack).written_secrets)
        known = KnownStack(key, stack.owner, stack.labels, frozenset(reads), written)
        with self._guard:
            self._remove(key)
            self._stacks.setdefault(key.namespace, {})[key.name] = known
            self._readers.add(key, known.reads)
            self._writers.add(key, known.written_secrets)

    def forget(self, key: StackKey) -> None:
        with self._guard:
            self._remove(key)

    def in_namespace(self, namespace: str) -> list[KnownStack]:
        with self._guard:
            return [stack for each in self._scope(namespace) for stack in self._stacks.get(each, {}).values()]

    def readers(self, namespace: str, reference: Reference) -> list[KnownStack]:
        with self._guard:
            return [
                self._stacks[each][name]
                for each in self._scope(namespace)
                for name in self._readers.of(each, reference)
            ]

    def writers(self, namespace: str, secret: str) -> list[KnownStack]:
        with self._guard:
            return [self._stacks[namespace][name] for name in self._writers.of(namespace, secret)]

    def layers_of(self, key: StackKey) -> set[Reference]:
        with self._guard:
            known = self._stacks.get(key.namespace, {}).get(key.name)
            return {each for each in known.reads if each.is_layer} if known else set()

    def _scope(self, namespace: str) -> list[str]:
        return list(self._stacks) if namespace == CLUSTER else [namespace]

    def _remove(self, key: StackKey) -> None:
        if known := self._stacks.get(key.namespace, {}).pop(key.name, None):
            self._readers.remove(key, known.reads)
            self._writers.remove(key, known.written_secrets)
