"""The health of a tofu-controller resource that reads a Secret of ours."""

from __future__ import annotations

from enum import Enum, auto

from varsmith.language.problems import Problem, error
from varsmith.providers.kubernetes.client import Kind, KubernetesClient
from varsmith.providers.kubernetes.schema import Notify

REQUEST_ANNOTATION = "reconcile.fluxcd.io/requestedAt"


class Health(Enum):
    READY = auto()
    BUSY = auto()  # or it has yet to take up the last request, or to exist
    FAILED = auto()


def health_of(client: KubernetesClient, namespace: str, consumer: Notify) -> Health:
    """The controller notes a request as handled when the reconciliation that saw it ends."""
    body = client.get(Kind(consumer.api_version, consumer.kind), namespace, consumer.name)
    if body is None:
        return Health.BUSY
    metadata, status = body["metadata"], body.get("status") or {}
    request = (metadata.get("annotations") or {}).get(REQUEST_ANNOTATION)
    ready = next((each["status"] for each in status.get("conditions") or [] if each["type"] == "Ready"), None)
    if request not in (None, status.get("lastHandledReconcileAt")):
        return Health.BUSY
    if ready == "False":
        return Health.FAILED
    is_current = status.get("observedGeneration") == metadata["generation"]
    return Health.READY if ready == "True" and is_current else Health.BUSY


def failure_of(consumer: Notify, namespace: str) -> Problem:
    """Its own message is left out, since that may quote a value."""
    group = consumer.api_version.partition("/")[0]
    hint = f"See: kubectl describe -n {namespace} terraforms.{group} {consumer.name}"
    return error("consumer", f"{consumer.kind} {consumer.name} is not Ready on these values", consumer.at(), hint)
