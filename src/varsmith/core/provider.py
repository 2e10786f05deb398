"""What a provider is given, and what it may serve."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varsmith.core.ports.access import Access
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.texts import Texts
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files

if TYPE_CHECKING:
    from varsmith.core.sources.reading import Reading
    from varsmith.core.sources.state import Outputs, StackState
    from varsmith.core.stacks.evaluation import Evaluation
    from varsmith.core.stacks.remote import Ranking
    from varsmith.core.targets.delivery import Assignment
    from varsmith.core.targets.target import Target, TargetTools
    from varsmith.language.places import Location
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.schema import GitModule
    from varsmith.model.manifest.sources import SourceSpec, WorkspaceRef
    from varsmith.model.manifest.targets import TargetEntry
    from varsmith.model.module.model import Checkout, Module


class Ports(NamedTuple):
    """Only a provider's constructor takes these together. It hands on the ones that each of its parts uses."""

    files: Files
    access: Access
    clock: Clock
    progress: Progress
    objects: Objects
    texts: Texts
    engine: str  # its name
    root: Path  # the project's, else the working folder


class Provider:
    """One outside system, for one command. It overrides what the catalog lists it for, and keeps its own clients.

    Each method is that of a narrow port, which states its contract.
    """

    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.cleanup = ExitStack()  # closed when the command ends

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        """See `Source`."""
        raise NotImplementedError

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        """See `TargetOpener`."""
        raise NotImplementedError

    def rank(self, entry: TargetEntry | None, evaluation: Evaluation) -> Ranking:
        """See `RemoteValues`."""
        raise NotImplementedError

    def outputs(self, workspace: WorkspaceRef, namespace: str | None, at: Location) -> Outputs:
        """See `RemoteOutputs`."""
        raise NotImplementedError

    def state_of(self, entry: TargetEntry | None, stack: Stack, module: Module | None) -> StackState | None:
        """See `RemoteOutputs`."""
        raise NotImplementedError

    def checkout(self, spec: GitModule, namespace: str | None) -> tuple[Checkout, Files]:
        """See `ModuleFetcher`."""
        raise NotImplementedError
