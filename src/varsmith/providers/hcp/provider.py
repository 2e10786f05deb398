"""HCP Terraform behind the core's ports: two kinds of target, the values that a run sees, and outputs."""

from __future__ import annotations

from typing import Any

from varsmith.core.sources.state import Outputs, StackState
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.remote import Ranking
from varsmith.language.places import Location
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import WorkspaceRef
from varsmith.model.manifest.targets import TargetEntry
from varsmith.model.module.model import Module
from varsmith.plugins import Assignment, Ports, Provider, Target, TargetTools
from varsmith.providers.common.retry import Retrier
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.connections import Connections
from varsmith.providers.hcp.objects import Workspace
from varsmith.providers.hcp.ranking import rank_in_workspace
from varsmith.providers.hcp.schema import VariableSetSpec, WorkspaceSpec
from varsmith.providers.hcp.set_target import VariableSetTarget
from varsmith.providers.hcp.tokens import TokenFinder
from varsmith.providers.hcp.workspace_target import WorkspaceTarget
from varsmith.providers.hcp.workspaces import Workspaces


class HcpProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        access, cancelled = ports.access, ports.clock.cancelled
        self._retrier = Retrier(cancelled, ports.progress.announce)
        tokens = TokenFinder(ports.files, access.environ, access.find_program, cancelled)
        self._connections = Connections(access, ports.texts, tokens, self._retrier, ports.engine)
        self._workspaces = Workspaces(self._connections, ports.files, access)
        self.cleanup.callback(self._connections.close)

    def open_workspace(self, spec: WorkspaceSpec, module: Module | None = None) -> tuple[HcpClient, Workspace]:
        """What `spec` leaves out comes from the module's backend block and the environment."""
        return self._workspaces.open(spec, module, None)

    def open_organization(self, spec: WorkspaceSpec, module: Module | None) -> HcpClient:
        return self._workspaces.open_organization(spec, module, None)[0]

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        spec, delivery = assignment.entry.spec, assignment.delivery
        module, stack = delivery.evaluation.module, delivery.stack
        if isinstance(spec, WorkspaceSpec):
            client, workspace = self._workspaces.open(spec, module, stack)
            return WorkspaceTarget(spec, client, workspace, self._retrier, assignment, tools)
        assert isinstance(spec, VariableSetSpec)
        client, organization = self._workspaces.open_organization(spec, module, stack)
        return VariableSetTarget(spec, client, organization, self._retrier, assignment, tools)

    def rank(self, entry: TargetEntry | None, evaluation: Evaluation) -> Ranking:
        spec = entry.spec if entry else WorkspaceSpec()
        assert isinstance(spec, WorkspaceSpec)
        client, workspace = self._workspaces.open(spec, evaluation.module, evaluation.stack)
        return rank_in_workspace(client, workspace, entry, evaluation)

    def state_of(self, entry: TargetEntry | None, stack: Stack, module: Module | None) -> StackState | None:
        spec = entry.spec if entry else WorkspaceSpec()
        assert isinstance(spec, WorkspaceSpec)
        client, workspace = self._workspaces.open(spec, module, stack)
        if workspace.executes_locally and module and not module.remote_backend:
            return None
        outputs, resources = client.state(workspace)
        return StackState(outputs, resources > 0)

    def outputs(self, workspace: WorkspaceRef, namespace: str | None, at: Location) -> Outputs:
        client = self._connections.client(workspace.address, workspace.token_from, namespace, None, at)
        return client.outputs(client.workspace(workspace.organization, workspace.name))


def provide(ports: Ports) -> HcpProvider:
    return HcpProvider(ports)
