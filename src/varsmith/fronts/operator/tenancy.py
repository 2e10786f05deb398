"""What a reconciliation is lent of the operator: its cluster and its key, and none of its files or logins."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Turns, Workers
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Version
from varsmith.fronts.operator.checkouts import Checkouts
from varsmith.fronts.operator.settings import Settings
from varsmith.fronts.operator.snapshot import ClusterSnapshot
from varsmith.fronts.wiring.delivery import Deliverers, build_delivery
from varsmith.fronts.wiring.reading import build_reading
from varsmith.fronts.wiring.setup import Setup, Storage
from varsmith.fronts.wiring.tenant_access import TENANT_FILES, TenantAccess
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.module.engine import Engine
from varsmith.providers.kubernetes.footprint import footprint_of
from varsmith.providers.kubernetes.store import KubernetesStore

_ACTOR = "operator"


class Tenancy:
    def __init__(self, settings: Settings, keyring: Keyring, environ: Mapping[str, str], checkouts: Checkouts) -> None:
        self._hosts, self._keyring, self._checkouts = settings.allowed_addresses, keyring, checkouts
        self._environ = dict(environ)
        self._turns = Turns()  # at the targets that stacks share
        self._newest: dict[str, Version] = {}

    @contextmanager
    def open(self, stack: Stack, project: Project, snapshot: ClusterSnapshot) -> Iterator[Deliverers]:
        storage = Storage(KubernetesStore(snapshot, self._newest), self._keyring, is_own=False)
        with self._checkouts.folder() as checkouts, ExitStack() as cleanup:
            setup = Setup(
                project=project,
                files=TENANT_FILES,
                access=TenantAccess(self._environ, self._hosts, checkouts),
                cluster=snapshot,
                # The engine's name decides which files a module has. With no program, nothing can run a tenant's HCL.
                engine=Engine(footprint_of(stack).job_engine or "tofu", None),
                shell={},
                workers=Workers(Clock(), Progress()),
                storage=lambda: storage,
                cleanup=cleanup,
                prints_values=False,
            )
            yield build_delivery(build_reading(setup), _ACTOR, self._turns)
