"""Kubernetes: the secret and job targets."""

from __future__ import annotations

from typing import Any

from varsmith.core.sources.state import StackState
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.targets import TargetEntry
from varsmith.model.module.model import Module
from varsmith.plugins import Assignment, Ports, Provider, Target, TargetTools
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Retrier
from varsmith.providers.kubernetes.cluster import ClusterView
from varsmith.providers.kubernetes.job_outputs import read_job_state
from varsmith.providers.kubernetes.job_publishing import published_state, state_from_jobs
from varsmith.providers.kubernetes.job_target import JobTarget
from varsmith.providers.kubernetes.schema import JobSpec, SecretSpec
from varsmith.providers.kubernetes.secret_reads import SecretReads
from varsmith.providers.kubernetes.secret_target import SecretTarget


class KubernetesProvider(Provider):
    def __init__(self, ports: Ports, cluster: ClusterView) -> None:
        super().__init__(ports)
        self._cluster = cluster
        self._retrier = Retrier(ports.clock.cancelled, ports.progress.announce)
        self._secrets = SecretReads(ports.clock)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        spec = assignment.entry.spec
        client = self._cluster.client(spec.at())
        if isinstance(spec, SecretSpec):
            return SecretTarget(spec, assignment, tools, client, self._secrets, self._retrier)
        assert isinstance(spec, JobSpec)
        return JobTarget(spec, assignment, tools, client, self.ports.objects)

    def state_of(self, entry: TargetEntry | None, stack: Stack, module: Module | None) -> StackState | None:
        assert entry
        spec = entry.spec
        assert isinstance(spec, JobSpec)
        if module is None:
            return None
        if module.backend is None:
            return read_job_state(self._cluster.client(spec.at()), stack)
        try:
            self.ports.access.permit_local_run()
        except VarsmithError:
            return state_from_jobs(self._cluster, spec, stack, module)
        if self.ports.access.is_offline or not self._cluster.is_configured():
            return None
        try:
            return published_state(self._cluster, spec, stack, module)
        except ApiError as cause:  # who may not read that Secret may still open the backend
            if cause.status != 403:
                raise
            return None


def provide(ports: Ports, cluster: ClusterView) -> Provider:
    return KubernetesProvider(ports, cluster)
