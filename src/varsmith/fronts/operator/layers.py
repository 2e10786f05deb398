"""A namespace's layers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from varsmith.fronts.operator.resources import manifest_stamp
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.schema import VarLayer
from varsmith.providers.kubernetes.client import Json, KubernetesClient
from varsmith.providers.kubernetes.project import VAR_LAYER, as_document


class Layers(NamedTuple):
    manifests: Mapping[tuple[str | None, str], VarLayer]  # as in a project
    names: frozenset[str]
    stamps: Mapping[str, Hashable]
    faults: Mapping[str, VarsmithError]


def read_layers(client: KubernetesClient, namespace: str, kinds: Kinds) -> Layers:
    """A faulty layer is there with its selector alone, so that its fault falls only on the stacks that take it."""
    builder, stamps, faults = ProjectBuilder(kinds), {}, {}
    for body in client.list(VAR_LAYER, namespace):
        name = body["metadata"]["name"]
        stamps[name] = manifest_stamp(body)
        try:
            builder.add(as_document(VAR_LAYER, body))
        except VarsmithError as cause:
            faults[name] = cause
            builder.add(selector_only(body))
    return Layers(builder.build().layers, frozenset(stamps), stamps, faults)


def selector_only(layer: Json) -> Value:
    return as_document(VAR_LAYER, layer | {"spec": {"selector": (layer.get("spec") or {}).get("selector")}})
