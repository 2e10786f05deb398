"""The ports and settings that a front chooses, once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.ports.access import Access
from varsmith.core.ports.workers import Workers
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.module.engine import Engine
from varsmith.providers.kubernetes.cluster import ClusterView

if TYPE_CHECKING:
    from varsmith.core.versions.keys import Keyring
    from varsmith.core.versions.store import Store
    from varsmith.model.manifest.project import Project


class Storage(NamedTuple):
    store: Store
    keyring: Keyring
    is_own: bool  # it is the project's default store, which no other project uses


class Setup(NamedTuple):
    """Only the fronts take this whole. The core's parts get the ports that they use."""

    project: Project | None
    files: Files
    access: Access
    cluster: ClusterView
    engine: Engine
    shell: Mapping[str, str]  # the caller's own environment, whose TF_VAR_ and TF_CLI_ARGS count
    workers: Workers
    storage: Callable[[], Storage]  # gives the same one each time; a command that needs none never loads it
    cleanup: ExitStack  # closed when the command ends
    state_files: Files | None = None  # where `files` are a commit's, today's: a state is no part of any commit
    prints_values: bool = True  # otherwise no other stack's module is read for what it marks

    @property
    def root(self) -> Path:
        return self.project.root if self.project and self.project.root else Path.cwd()
