"""What HCP Terraform holds, as the rest of Varsmith sees it."""

from __future__ import annotations

from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import segment

# Our own status, for a run that was to apply, and only planned because its configuration was speculative.
SPECULATIVE = "speculative"
_FAILED = ("policy_soft_failed", "errored", "discarded", "canceled", "force_canceled", SPECULATIVE)


class Workspace(NamedTuple):
    id: str
    organization: str
    name: str
    executes_locally: bool
    project: str | None
    current_run: str | None  # never a plan-only run
    has_own_configuration: bool = False  # its repository or the service says which one is to be applied

    @property
    def variables_path(self) -> str:
        return f"/workspaces/{segment(self.id)}/vars"


class Tag(NamedTuple):
    key: str
    value: str = ""  # a flat tag has none

    def __str__(self) -> str:
        return f"{self.key}={self.value}" if self.value else self.key


class VariableSet(NamedTuple):
    id: str
    name: str
    is_global: bool
    priority: bool
    owning_project: str | None
    workspaces: frozenset[str]
    projects: frozenset[str]
    knows_priority: bool = True  # False on a server that has no priority sets

    @property
    def variables_path(self) -> str:
        return f"/varsets/{segment(self.id)}/relationships/vars"


class RemoteVariable(NamedTuple):
    id: str
    category: str
    key: str
    value: str | None  # None if sensitive
    hcl: bool
    description: str
    version: str | None

    @property
    def sensitive(self) -> bool:
        return self.value is None


class Run(NamedTuple):
    id: str
    status: str
    message: str
    needs_person: bool

    @property
    def succeeded(self) -> bool:
        return self.status in ("applied", "planned_and_finished")

    @property
    def failed(self) -> bool:
        return self.status in _FAILED


def applies(variable_set: VariableSet, workspace: Workspace) -> bool:
    if variable_set.owning_project not in (None, workspace.project):
        return False
    return (
        variable_set.is_global or workspace.id in variable_set.workspaces or workspace.project in variable_set.projects
    )
