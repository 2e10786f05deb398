"""A project whose stacks and layers are a cluster's custom resources."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value, from_plain
from varsmith.model.manifest.base import API_VERSION
from varsmith.model.manifest.faults import Doubt
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.project import Order, Project
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import NAMESPACE, Json, Kind, KubernetesClient

VAR_STACK = Kind(API_VERSION, "VarStack")
VAR_LAYER = Kind(API_VERSION, "VarLayer")
VAR_STACK_SET = Kind(API_VERSION, "VarStackSet")
CLUSTER_VAR_LAYER = Kind(API_VERSION, "ClusterVarLayer")
_EXACT_DIGITS = 15  # what a float is sure to give back as it was written


def as_document(kind: Kind, body: Json) -> Value:
    metadata = {field: body["metadata"].get(field) for field in ("name", "namespace", "labels")}
    where = Location(label=f"{kind.name} {metadata['name']}")
    for path in _rounded(body.get("spec"), "spec"):
        message = f"the number at {path} has more digits than Kubernetes keeps"
        raise failure("manifest", message, where, "Put it in quotes: the variable's type makes it a number again.")
    return from_plain(kind.header | {"metadata": metadata, "spec": body.get("spec")}, where)


def _rounded(data: object, path: str) -> Iterator[str]:
    """The API server turns a fraction, or an integer beyond 64 bits, into a float."""
    if isinstance(data, dict):
        for name, item in data.items():
            # A value's own keys may be sensitive, so the path ends at the value.
            yield from _rounded(item, path if path.endswith((".value", ".computed")) else f"{path}.{name}")
    elif isinstance(data, list):
        for index, item in enumerate(data):
            yield from _rounded(item, path if path.endswith((".value", ".computed")) else f"{path}[{index}]")
    elif isinstance(data, int | float):
        too_fine = isinstance(data, float) and len(Decimal(repr(data)).normalize().as_tuple().digits) > _EXACT_DIGITS
        if too_fine or not -(2**63) <= data < 2**63:
            yield path


def read_namespace_labels(client: KubernetesClient, namespace: str) -> dict[str, str]:
    body = client.get(NAMESPACE, "*", namespace)
    if body is None:
        raise failure("cluster", f"namespace {namespace} does not exist")
    return body["metadata"].get("labels") or {}


def read_project(client: KubernetesClient, namespace: str, kinds: Kinds) -> Project:
    builder = ProjectBuilder(kinds)
    listed = {kind: client.list(kind, namespace) for kind in (VAR_LAYER, VAR_STACK)}
    namespaces = {}
    try:
        cluster_layers = client.list(CLUSTER_VAR_LAYER, "*")
        if cluster_layers:
            namespaces[namespace] = read_namespace_labels(client, namespace)
        listed[CLUSTER_VAR_LAYER] = cluster_layers
    except ApiError as cause:
        # Who may read only the namespace can do without them, as long as the operator has used none there.
        is_needed = any((body.get("status") or {}).get("clusterLayers") for body in listed[VAR_STACK])
        if cause.status not in (403, 404):
            raise
        if is_needed:
            builder.note_fault(cause, Doubt(cause.problems))
    for kind, bodies in listed.items():
        for body in bodies:
            try:
                builder.add_all([as_document(kind, body)])
            except VarsmithError as cause:
                builder.note_fault(cause, None if kind == VAR_STACK else Doubt(cause.problems))
    return builder.build()._replace(namespaces=namespaces, order=Order.NAMESPACE).with_settings_rendered()
