"""The cluster of one command. Importing this is cheap: the client is loaded only when it connects."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.cluster import ClusterObjects
from varsmith.core.ports.progress import Progress
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import failure
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files

if TYPE_CHECKING:
    from varsmith.model.manifest.objects import DataObject
    from varsmith.providers.kubernetes.client import KubernetesClient

DEFAULT_OPERATOR_NAMESPACE = "varsmith-system"


class ClusterView(ClusterObjects, Protocol):
    """A cluster's ConfigMaps and Secrets as they were first read, and a client for everything else."""

    def client(self, at: Location = NOWHERE) -> KubernetesClient:
        """`at` is what needs it, in case there is no cluster."""


class Cluster:
    """The one that the kubeconfig names."""

    def __init__(
        self,
        files: Files,
        environ: Mapping[str, str],
        context: str | None,
        clock: Clock,
        progress: Progress,
        cleanup: ExitStack,
        *,
        offline: bool,
    ) -> None:
        self._files, self._environ, self._context = files, environ, context
        self._clock, self._progress, self._cleanup = clock, progress, cleanup
        self._offline = offline
        self._clients: Cache[str | None, KubernetesClient | None] = Cache()
        self._objects: Cache[tuple[str, str, str | None], DataObject] = Cache()

    def is_configured(self) -> bool:
        return self._client_if_any() is not None

    def client(self, at: Location = NOWHERE) -> KubernetesClient:
        if client := self._client_if_any():
            return client
        raise failure("cluster", "no Kubernetes cluster is configured", at, "Set KUBECONFIG, or pass --context.")

    def data_object(self, kind: str, name: str, namespace: str | None) -> DataObject:
        return self._objects.get((kind, name, namespace), lambda: self._read(kind, name, namespace))

    def _read(self, kind: str, name: str, namespace: str | None) -> DataObject:
        from varsmith.model.manifest.objects import SHARED_LABEL, SHARED_NAMESPACE
        from varsmith.providers.kubernetes.objects import read_data_object

        client = self._client_if_any()
        if client is None:
            hint = "Add it to a manifest, or set KUBECONFIG."
            if namespace == SHARED_NAMESPACE:
                hint += f' A ClusterVarLayer sees only objects with the label {SHARED_LABEL}: "true".'
            raise failure("no-cluster", f"{kind} {name} is not in the project, and no cluster is configured", hint=hint)
        if self._offline:
            raise failure("offline", f"{kind} {name} is not read from the cluster, because of --offline")
        home = self._environ.get("VARSMITH_OPERATOR_NAMESPACE") or DEFAULT_OPERATOR_NAMESPACE
        return read_data_object(client, kind, name, namespace or client.namespace, home)

    def _client_if_any(self) -> KubernetesClient | None:
        return self._clients.get(self._context, self._connect)

    def _connect(self) -> KubernetesClient | None:
        from varsmith.providers.common.retry import Retrier
        from varsmith.providers.kubernetes.client import KubernetesClient
        from varsmith.providers.kubernetes.kubeconfig import find_login

        login = find_login(self._files, self._environ, self._context)
        if login is None:
            return None
        client = KubernetesClient(login, Retrier(self._clock.cancelled, self._progress.announce))
        self._cleanup.callback(client.close)
        return client
