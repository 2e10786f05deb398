"""A namespace's layers, or the cluster's."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from varsmith.fronts.operator.resources import CLUSTER, manifest_stamp
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.project import Project
from varsmith.providers.kubernetes.client import Json, Kind, KubernetesClient
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER, VAR_LAYER, as_document


class Layers(NamedTuple):
    project: Project = Project(None)  # of them alone
    stamps: Mapping[str, Hashable] = {}
    faults: Mapping[str, VarsmithError] = {}
    bodies: Mapping[str, Json] = {}
    known_since: Mapping[str, float] = {}  # when a read first showed each as it is


def layer_kind(namespace: str) -> Kind:
    return CLUSTER_VAR_LAYER if namespace == CLUSTER else VAR_LAYER


def read_layers(client: KubernetesClient, namespace: str, kinds: Kinds) -> Layers:
    """A faulty layer is there with its selectors alone, so that its fault falls only on the stacks that take it."""
    builder, stamps, faults, kind = ProjectBuilder(kinds), {}, {}, layer_kind(namespace)
    bodies = {body["metadata"]["name"]: body for body in client.list(kind, namespace)}
    for name, body in bodies.items():
        stamps[name] = manifest_stamp(body)
        try:
            builder.add(as_document(kind, body))
        except VarsmithError as cause:
            faults[name] = cause
            builder.add(selectors_only(kind, body))
    return Layers(builder.build(), stamps, faults, bodies)


def selectors_only(kind: Kind, layer: Json) -> Value:
    spec = layer.get("spec") or {}
    selectors = {field: spec[field] for field in ("selector", "namespaceSelector") if field in spec}
    return as_document(kind, layer | {"spec": selectors})
