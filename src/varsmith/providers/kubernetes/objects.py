"""A cluster's ConfigMap or Secret, as a source."""

from __future__ import annotations

from varsmith.language.problems import failure
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.objects import DataObject, read_object
from varsmith.providers.kubernetes.client import Kind, KubernetesClient, is_own_secret


def read_data_object(client: KubernetesClient, kind: str, name: str, namespace: str) -> DataObject:
    body = client.get(Kind("v1", kind), namespace, name)
    if body is None:
        raise failure("not-found", f"{kind} {name} does not exist in namespace {namespace}")
    if is_own_secret(body):
        raise failure("refused", f"Secret {name} holds Varsmith's own data, and is no source")
    document = {"metadata": {"name": name}, "data": body.get("data"), "binaryData": body.get("binaryData")}
    return read_object(from_plain(document), kind)
