"""The ConfigMap and Secret sources: a document in the project, else the cluster's object."""

from __future__ import annotations

from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import Reading
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.objects import DataObject, read_object
from varsmith.model.manifest.sources import ConfigMapSource, SecretSource


def read(source: ConfigMapSource | SecretSource, context: Context, namespace: str | None) -> Reading:
    kind = "Secret" if isinstance(source, SecretSource) else "ConfigMap"
    return read_named(kind, source.name, context, namespace, source.at())


def read_named(kind: str, name: str, context: Context, namespace: str | None, at: Location) -> Reading:
    found = context.project and context.project.object(kind, name, namespace)
    try:
        found = found or context.objects.once(
            (kind, namespace, name), lambda: _from_cluster(kind, name, context, namespace)
        )
    except VarsmithError as cause:
        raise VarsmithError(*(problem._replace(location=at) for problem in cause.problems)) from None
    return Reading(f"{kind} {name}", found.entries, text=True, sensitive=kind == "Secret")


def _from_cluster(kind: str, name: str, context: Context, namespace: str | None) -> DataObject:
    from varsmith.providers.kubernetes.client import OWN_SECRET_TYPE, Kind

    kube = context.cluster_if_any()
    if kube is None:
        hint = "Add it to a manifest, or set KUBECONFIG."
        raise failure("no-cluster", f"{kind} {name} is not in the project, and no cluster is configured", hint=hint)
    if context.offline:
        raise failure("offline", f"{kind} {name} is not read from the cluster, because of --offline")
    namespace = namespace or kube.namespace
    body = kube.get(Kind("v1", kind), namespace, name)
    if body is None:
        raise failure("not-found", f"{kind} {name} does not exist in namespace {namespace}")
    if str(body.get("type")).startswith(OWN_SECRET_TYPE):
        raise failure("refused", f"Secret {name} holds Varsmith's own data, and is no source")
    document = {"metadata": {"name": name}, "data": body.get("data"), "binaryData": body.get("binaryData")}
    return read_object(from_plain(document), kind)
