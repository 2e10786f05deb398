"""Schema: the workspace and variableSet targets."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from varsmith.language.places import Location
from varsmith.language.problems import Problem, error
from varsmith.model.manifest.fields import doc, field
from varsmith.model.manifest.sources import Address, TokenFrom
from varsmith.model.manifest.targets import Capabilities, Organization
from varsmith.plugins import SharedSpec

_WORKSPACE_NAME = r"^[-A-Za-z0-9_]([-A-Za-z0-9_.]{0,251}[-A-Za-z0-9_])?$"


class HcpSpec(SharedSpec):
    def environment_fault(self, name: str, text: str, where: Location) -> Problem | None:
        if "\n" not in text:
            return None
        message = f'HCP Terraform refuses a line break in the environment variable "{name}"'
        hint = "Remove it (in YAML, | ends with one and |- does not), encode the value, or move it to `vars`."
        return error("newline", message, where, hint)


class WorkspaceSpec(HcpSpec):
    """An HCP Terraform or Terraform Enterprise workspace. Defaults come from the module's backend block."""

    capabilities: ClassVar = Capabilities(
        is_shared=True,
        marks_owner=True,
        feeds_remote_runs=True,
        runs_module=True,
        holds_state=True,
        values_held_by="the workspace",
    )
    address: Address | None = None
    organization: Organization | None = None
    name: Annotated[str, doc("The workspace's name.", _WORKSPACE_NAME)] | None = None
    run: Annotated[Literal["none", "plan", "apply"], doc("The run to start after a change.")] = "none"
    timeout: Annotated[int, doc("Seconds that a command waits for the run to end.")] = 3600
    token_from: TokenFrom = None


class VariableSetSpec(HcpSpec):
    """An HCP Terraform or Terraform Enterprise variable set, created if need be."""

    capabilities: ClassVar = Capabilities(is_shared=True, marks_owner=True, feeds_remote_runs=True)
    name: Annotated[str, doc("The set's name.")]
    address: Address | None = None
    organization: Organization | None = None
    workspaces: Annotated[list[str], doc("Names of workspaces to attach it to.")] = []
    projects: Annotated[list[str], doc("Names of projects to attach it to.")] = []
    is_global: Annotated[bool | None, doc("Apply it to every workspace.")] = field(default=None, name="global")
    priority: Annotated[bool | None, doc("Let it beat workspace variables and -var.")] = None
    token_from: TokenFrom = None
