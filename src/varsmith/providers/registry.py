"""All providers behind the core's ports. Each is loaded when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING, Any

from varsmith.core.provider import Ports, Provider
from varsmith.model.cache import Cache
from varsmith.providers import catalog

if TYPE_CHECKING:
    from varsmith.core.sources.reading import Reading
    from varsmith.core.sources.state import Outputs, StackState
    from varsmith.core.stacks.evaluation import Evaluation
    from varsmith.core.stacks.remote import Ranking
    from varsmith.core.targets.delivery import Assignment
    from varsmith.core.targets.target import Target, TargetTools
    from varsmith.language.places import Location
    from varsmith.model.files.port import Files
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.schema import GitModule
    from varsmith.model.manifest.sources import SourceSpec, WorkspaceRef
    from varsmith.model.manifest.targets import TargetEntry
    from varsmith.model.module.model import Checkout, Module


class Providers:
    def __init__(self, ports: Ports, cleanup: ExitStack, extras: Mapping[str, tuple[object, ...]]) -> None:
        """`extras` holds, by folder, what a provider takes beside the ports: a connection that a front makes."""
        self._ports, self._cleanup, self._extras = ports, cleanup, extras
        self._loaded: Cache[str, Provider] = Cache()

    def named(self, folder: str) -> Provider:
        """What `provide` in the folder's provider.py makes."""

        def load() -> Provider:
            provide: Callable[..., Provider] = import_module(f"varsmith.providers.{folder}.provider").provide
            provider = provide(self._ports, *self._extras.get(folder, ()))
            self._cleanup.enter_context(provider.cleanup)
            return provider

        return self._loaded.get(folder, load)

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        folder = catalog.PLUGINS if spec.plugin else catalog.folder_of(catalog.SOURCES[spec.kind])
        return self.named(folder).read(spec, namespace)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        return self._of_target(assignment.entry).open_target(assignment, tools)

    def rank(self, entry: TargetEntry | None, evaluation: Evaluation) -> Ranking:
        provider = self._of_target(entry) if entry else self.named(catalog.REMOTE_BACKENDS)
        return provider.rank(entry, evaluation)

    def outputs(self, workspace: WorkspaceRef, namespace: str | None, at: Location) -> Outputs:
        return self.named(catalog.REMOTE_BACKENDS).outputs(workspace, namespace, at)

    def state_of(self, entry: TargetEntry | None, stack: Stack, module: Module | None) -> StackState | None:
        provider = self._of_target(entry) if entry else self.named(catalog.REMOTE_BACKENDS)
        return provider.state_of(entry, stack, module)

    def checkout(self, spec: GitModule, namespace: str | None) -> tuple[Checkout, Files]:
        return self.named(catalog.MODULE_REPOSITORIES).checkout(spec, namespace)

    def _of_target(self, entry: TargetEntry) -> Provider:
        return self.named(catalog.folder_of(catalog.TARGETS[entry.kind]))
