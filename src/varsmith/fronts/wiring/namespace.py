"""A cluster's stacks on the command line. They get no more of this machine than the operator would lend."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from varsmith.fronts.wiring.allowed_plugins import allowed_plugins
from varsmith.fronts.wiring.machine import Machine, read_manifests
from varsmith.fronts.wiring.setup import Setup
from varsmith.fronts.wiring.tenant_access import TENANT_FILES, TenantAccess
from varsmith.model.manifest.preview import laid_over
from varsmith.providers.kubernetes.project import read_project


def namespace_setup(machine: Machine, namespace: str | None, previewed: Sequence[Path], store_address: str) -> Setup:
    """`previewed` are manifests to lay over what the namespace holds."""
    client = machine.cluster.client()
    namespace = namespace or client.namespace
    project = read_project(client, namespace, allowed_plugins(machine.environ).kinds)
    if previewed:
        project = laid_over(read_manifests(machine.files, previewed), project, namespace)
    access = TenantAccess(machine.environ, (), machine.environ.get("VARSMITH_CACHE"), offline=machine.offline)
    return machine.setup(project, store_address)._replace(files=TENANT_FILES, access=access)
