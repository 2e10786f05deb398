"""The objects that one reconciliation has read for a stack, and who wrote them. Nothing here makes a request."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.resources import CLUSTER, StackKey, key_of
from varsmith.fronts.operator.sets import owning_set
from varsmith.fronts.operator.snapshot import ClusterSnapshot
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.objects import KINDS, SHARED_NAMESPACE, DataObject
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.schema import LayerSpec
from varsmith.providers.kubernetes.client import Json
from varsmith.providers.kubernetes.field_managers import Write, writes_in
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER, VAR_STACK, VAR_STACK_SET


class StackObjects:
    def __init__(
        self,
        body: Json,
        project: Project,
        snapshot: ClusterSnapshot,
        set_writes: Callable[[StackKey], list[Write]],
        home: str,
    ) -> None:
        self._body, self._project, self._snapshot = body, project, snapshot
        self._set_writes, self._home = set_writes, home
        self.namespace, name = key_of(body)
        self.stack = Reference(VAR_STACK.name, name)

    @property
    def stack_set(self) -> Reference | None:
        owner = owning_set(self._body)
        return Reference(VAR_STACK_SET.name, owner["name"]) if owner else None

    @property
    def namespace_labels(self) -> Mapping[str, str] | None:
        """None unless there are cluster layers to ask for them."""
        return self._project.namespaces.get(self.namespace)

    def namespace_of(self, reference: Reference) -> str | None:
        if reference.kind == CLUSTER_VAR_LAYER.name:
            return None
        return self._home if reference.is_shared else self.namespace

    def spec(self, reference: Reference) -> Json:
        return self._manifest(reference).get("spec") or {}

    def layer(self, reference: Reference) -> LayerSpec | None:
        """Whether the stack takes it or not. None if there is no such layer."""
        if reference.kind == CLUSTER_VAR_LAYER.name:
            of_cluster = self._project.cluster_layers.get(reference.name)
            return of_cluster.spec if of_cluster else None
        layer = self._project.layers.get((self.namespace, reference.name))
        return layer.spec if layer else None

    def data(self, reference: Reference) -> DataObject | None:
        """Only for one that a level of the stack names."""
        namespace = SHARED_NAMESPACE if reference.is_shared else self.namespace
        try:
            return self._snapshot.data_object(reference.kind, reference.name, namespace)
        except VarsmithError:
            return None

    def writes(self, reference: Reference) -> list[Write]:
        if reference.kind in KINDS:
            data = self.data(reference)
            return writes_in(data.managed_fields) if data else []
        if reference.kind == VAR_STACK_SET.name:
            return self._set_writes(StackKey(self.namespace, reference.name))
        return writes_in(self._manifest(reference).get("metadata", {}).get("managedFields"))

    def _manifest(self, reference: Reference) -> Json:
        if not reference.is_layer:
            return self._body if reference == self.stack else {}
        scope = CLUSTER if reference.kind == CLUSTER_VAR_LAYER.name else self.namespace
        return self._snapshot.layers(scope).bodies.get(reference.name, {})
