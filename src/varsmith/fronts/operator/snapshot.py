"""The cluster as one reconciliation sees it."""

from __future__ import annotations

import time
from collections.abc import Hashable, Mapping
from typing import TypeVar

from varsmith.fronts.operator.layers import Layers, read_layers
from varsmith.fronts.operator.reads import Read, SharedReads
from varsmith.fronts.operator.resources import CLUSTER
from varsmith.fronts.operator.settings import Settings
from varsmith.language.places import NOWHERE, Location
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.objects import DataObject
from varsmith.model.manifest.project import Project
from varsmith.providers.kubernetes.client import KubernetesClient
from varsmith.providers.kubernetes.objects import read_data_object
from varsmith.providers.kubernetes.project import read_namespace_labels
from varsmith.providers.kubernetes.recalling import Memory, RecallingClient

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class ObjectKey(NamedTuple):
    kind: str
    name: str
    namespace: str


class ClusterReads:
    """Shared by the stacks that one change sets off."""

    def __init__(self, client: KubernetesClient, lifetime: float, kinds: Kinds, settings: Settings) -> None:
        self.client, self.kinds, self._settings = client, kinds, settings
        self.memory = Memory()  # of each stack's own objects: itself, its history, its lock and its Secrets
        self.objects = SharedReads[ObjectKey, DataObject](self._read_object, lifetime)
        self.layers = SharedReads[str, Layers](self._read_layers, lifetime)
        self.labels = SharedReads[str, Mapping[str, str]](self._read_labels, lifetime)
        self.known_labels: dict[str, Mapping[str, str]] = {}  # by namespace, the oldest that a stack may have acted on
        self._first_read: dict[str, dict[tuple[str, Hashable], float]] = {}  # by namespace, then a layer and its stamp

    def _read_object(self, key: ObjectKey) -> DataObject:
        return read_data_object(self.client, key.kind, key.name, key.namespace, self._settings.home)

    def _read_layers(self, namespace: str) -> Layers:
        if namespace == CLUSTER and not self._settings.reads_cluster_layers:
            return Layers()
        layers = read_layers(self.client, namespace, self.kinds)
        earlier, now = self._first_read.pop(namespace, {}), time.monotonic()
        if first_read := {each: earlier.get(each, now) for each in layers.stamps.items()}:
            self._first_read[namespace] = first_read
        return layers._replace(known_since={name: moment for (name, _), moment in first_read.items()})

    def _read_labels(self, namespace: str) -> Mapping[str, str]:
        labels = read_namespace_labels(self.client, namespace)
        self.known_labels.setdefault(namespace, labels)
        return labels


class ClusterSnapshot:
    """A `ClusterView`. What it has read stays as it is, whatever the watches tell meanwhile."""

    def __init__(self, shared: ClusterReads, not_before: float, *, guesses: bool) -> None:
        self._shared, self._not_before = shared, not_before
        self._client = RecallingClient(shared.client, shared.memory, guesses=guesses)
        self.kinds = shared.kinds  # with only the plug-ins that the operator allows
        self._objects: dict[ObjectKey, Read[DataObject]] = {}
        self._layers: dict[str, Read[Layers]] = {}
        self._labels: dict[str, Read[Mapping[str, str]]] = {}
        self.read_at = time.monotonic()  # no part of it is older

    def is_configured(self) -> bool:
        return True

    def client(self, at: Location = NOWHERE) -> RecallingClient:
        return self._client

    def data_object(self, kind: str, name: str, namespace: str | None) -> DataObject:
        key = ObjectKey(kind, name, namespace or self._shared.client.namespace)
        return self._borrow(self._shared.objects, self._objects, key)

    def layers(self, namespace: str) -> Layers:
        return self._borrow(self._shared.layers, self._layers, namespace)

    def with_layers(self, project: Project, namespace: str) -> Project:
        """It gains all that decides which layers that namespace's stacks take."""
        layers = {**project.layers, **self.layers(namespace).project.layers}
        project = project._replace(layers=layers, cluster_layers=self.layers(CLUSTER).project.cluster_layers)
        if not project.cluster_layers:
            return project
        labels = self._borrow(self._shared.labels, self._labels, namespace)
        return project._replace(namespaces={**project.namespaces, namespace: labels})

    def _borrow(self, shared: SharedReads[_K, _V], borrowed: dict[_K, Read[_V]], key: _K) -> _V:
        read = borrowed.get(key) or borrowed.setdefault(key, shared.get(key, self._not_before))
        self.read_at = min(self.read_at, read.began)
        return read.result()
