"""A cluster's ConfigMap or Secret, as a source."""

from __future__ import annotations

from varsmith.language.problems import failure
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.objects import SHARED_LABEL, SHARED_NAMESPACE, DataObject, read_object
from varsmith.providers.kubernetes.client import Json, Kind, KubernetesClient, is_own_secret


def is_shared(body: Json) -> bool:
    return bool((body["metadata"].get("labels") or {}).get(SHARED_LABEL) == "true")


def read_data_object(client: KubernetesClient, kind: str, name: str, namespace: str, home: str) -> DataObject:
    """`home` is the operator's namespace, which has what is shared."""
    must_be_shared = namespace == SHARED_NAMESPACE
    if must_be_shared:
        namespace = home
    body = client.get(Kind("v1", kind), namespace, name)
    if body is None:
        raise failure("not-found", f"{kind} {name} does not exist in namespace {namespace}")
    if is_own_secret(body):
        raise failure("refused", f"Secret {name} holds Varsmith's own data, and is no source")
    if must_be_shared and not is_shared(body):
        hint = f"Share it with: kubectl label {kind.lower()} -n {home} {name} {SHARED_LABEL}=true"
        raise failure("refused", f"{kind} {home}/{name} is not shared, so no ClusterVarLayer may read it", hint=hint)
    document = {"metadata": {"name": name}, "data": body.get("data"), "binaryData": body.get("binaryData")}
    return read_object(from_plain(document), kind)._replace(managed_fields=body["metadata"].get("managedFields") or ())
