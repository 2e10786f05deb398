"""What HcpServer holds."""

from dataclasses import dataclass, field

from tests.servers.http import now


@dataclass
class Variable:
    key: str
    value: str = ""
    category: str = "terraform"
    hcl: bool = False
    sensitive: bool = False
    description: str | None = None
    id: str = ""
    version_id: str = ""
    created_at: str = field(default_factory=now)


@dataclass(eq=False)
class Configuration:
    id: str
    speculative: bool = False
    status: str = "uploaded"


@dataclass(eq=False)
class Project:
    id: str
    name: str
    tag_bindings: dict = field(default_factory=dict)


@dataclass(eq=False)
class Level:
    id: str
    name: str
    variables: dict = field(default_factory=dict, repr=False)  # by (key, category)


@dataclass(eq=False, kw_only=True)
class Workspace(Level):
    kind = "workspaces"
    project: Project
    execution_mode: str = "remote"
    auto_apply: bool = False
    terraform_version: str = "1.11.4"
    tags: tuple = ()
    tag_bindings: dict = field(default_factory=dict)
    run_outcome: str | None = None  # the status at which its runs stop after planning, such as "errored"
    forbidden: bool = False  # the token may not see it, which the API reports as absence
    outputs: list | None = None
    extracting: int = 0  # how many more requests for its outputs are answered with 503
    configurations: list = field(default_factory=list, repr=False)  # oldest first
    runs: list = field(default_factory=list, repr=False)

    @property
    def effective_tag_bindings(self):
        return self.project.tag_bindings | self.tag_bindings


@dataclass(eq=False, kw_only=True)
class Varset(Level):
    kind = "varsets"
    description: str | None = ""
    is_global: bool = False
    priority: bool = False
    parent: Project | None = None  # None: the organization owns it
    workspaces: set = field(default_factory=set)
    projects: set = field(default_factory=set)

    def rank(self, workspace):
        """Its place in a run's precedence, 1 being strongest and 8 the workspace; None if it does not apply."""
        if self.parent and self.parent is not workspace.project:
            return None
        ranks = []
        if self.is_global:
            ranks.append(1 if self.priority else 13)
        if workspace.project in self.projects:
            ranks.append((4 if self.parent else 2) if self.priority else (10 if self.parent else 12))
        if workspace in self.workspaces:
            ranks.append((5 if self.parent else 3) if self.priority else (9 if self.parent else 11))
        return min(ranks, default=None)


@dataclass(eq=False)
class Run:
    id: str
    workspace: Workspace
    message: str
    plan_only: bool
    auto_apply: bool
    variables: list  # the run's own
    values: dict  # what the workspace and its sets held when it was queued
    ahead: list  # the statuses that later polls will see
    configuration: Configuration
    status: str = "pending"

    @property
    def confirmable(self):
        return self.status == "planned" and not self.ahead
