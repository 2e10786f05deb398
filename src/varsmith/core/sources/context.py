"""The world that one command, or one reconciliation, sees. Whatever it reads, it reads once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import failure
from varsmith.model.cache import Memo
from varsmith.model.module.engine import Engine

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project
    from varsmith.providers.common.http import Api
    from varsmith.providers.common.retry import Retrier
    from varsmith.providers.kubernetes.client import KubernetesClient

_A = TypeVar("_A", bound="Api")


class Context(Memo):
    def __init__(self, environ: Mapping[str, str], engine: Engine, project: Project | None = None) -> None:
        super().__init__()
        self.environ = environ
        self.engine = engine
        self.project = project
        self.offline = False
        self.kube_context: str | None = None
        self.kube: KubernetesClient | None = None
        self.cleanup = ExitStack()
        self.cancelled = Event()
        # For a cluster's stacks, whose authors must not borrow this machine's files, environment or logins.
        self.confined = False
        self.allowed_addresses: Sequence[str] = ()
        self.objects: Memo = self  # where the cluster's ConfigMaps and Secrets are remembered

    def announce(self, text: str) -> None:
        """Tells the user of a long wait, if there is a user to tell."""

    @property
    def retrier(self) -> Retrier:
        from varsmith.providers.common.retry import Retrier

        return self.once("retrier", lambda: Retrier(self.cancelled, self.announce))

    def opened(self, client: _A) -> _A:
        """The client, which is now closed with this context."""
        self.cleanup.callback(client.close)
        return client

    def cluster_if_any(self) -> KubernetesClient | None:
        def connect() -> KubernetesClient | None:
            from varsmith.providers.kubernetes.client import KubernetesClient
            from varsmith.providers.kubernetes.kubeconfig import load_config

            config = load_config(self.environ, self.kube_context)
            kube = KubernetesClient(config, self.retrier) if config else None
            if kube:
                self.cleanup.callback(kube.close)
            return kube

        return self.kube or self.once("cluster", connect)

    def cluster(self, at: Location = NOWHERE) -> KubernetesClient:
        if kube := self.cluster_if_any():
            return kube
        raise failure("cluster", "no Kubernetes cluster is configured", at, "Set KUBECONFIG, or pass --context.")

    def permit(self, host: str, at: Location) -> None:
        """Call before connecting to a host that a manifest names."""
        if self.offline:
            raise failure("offline", f"{host} is not asked, because of --offline", at)
        if self.allowed_addresses and not any(fnmatchcase(host, each.lower()) for each in self.allowed_addresses):
            raise failure("refused", f"{host} is not among the addresses that the operator allows", at)
