"""The cluster as one reconciliation sees it."""

from __future__ import annotations

import time
from collections.abc import Hashable
from typing import TypeVar

from varsmith.fronts.operator.layers import Layers, read_layers
from varsmith.fronts.operator.reads import Read, SharedReads
from varsmith.language.places import NOWHERE, Location
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.objects import DataObject
from varsmith.providers.kubernetes.client import KubernetesClient
from varsmith.providers.kubernetes.objects import read_data_object

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class ObjectKey(NamedTuple):
    kind: str
    name: str
    namespace: str


class ClusterReads:
    """Shared by the stacks that one change sets off."""

    def __init__(self, client: KubernetesClient, lifetime: float, kinds: Kinds) -> None:
        self.client, self.kinds = client, kinds
        self.objects = SharedReads[ObjectKey, DataObject](lambda key: read_data_object(client, *key), lifetime)
        self.layers = SharedReads[str, Layers](lambda namespace: read_layers(client, namespace, kinds), lifetime)


class ClusterSnapshot:
    """A `ClusterView`. What it has read stays as it is, whatever the watches tell meanwhile."""

    def __init__(self, shared: ClusterReads, not_before: float) -> None:
        self._shared, self._not_before = shared, not_before
        self.kinds = shared.kinds  # with only the plug-ins that the operator allows
        self._objects: dict[ObjectKey, Read[DataObject]] = {}
        self._layers: dict[str, Read[Layers]] = {}
        self.read_at = time.monotonic()  # no part of it is older

    def is_configured(self) -> bool:
        return True

    def client(self, at: Location = NOWHERE) -> KubernetesClient:
        return self._shared.client

    def data_object(self, kind: str, name: str, namespace: str | None) -> DataObject:
        key = ObjectKey(kind, name, namespace or self._shared.client.namespace)
        return self._borrow(self._shared.objects, self._objects, key)

    def layers(self, namespace: str) -> Layers:
        return self._borrow(self._shared.layers, self._layers, namespace)

    def _borrow(self, shared: SharedReads[_K, _V], borrowed: dict[_K, Read[_V]], key: _K) -> _V:
        read = borrowed.get(key) or borrowed.setdefault(key, shared.get(key, self._not_before))
        self.read_at = min(self.read_at, read.began)
        return read.result()
