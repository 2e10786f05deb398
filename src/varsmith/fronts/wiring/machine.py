"""The ports of a person's own machine, for the command line and the Python API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.ports.workers import Workers
from varsmith.fronts.wiring.machine_access import MachineAccess
from varsmith.fronts.wiring.setup import Setup, Storage
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.port import Files
from varsmith.model.module.engine import Engine
from varsmith.providers.kubernetes.cluster import Cluster

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project


def machine_files() -> Files:
    def ask_git(path: Path) -> bool:
        from varsmith.providers.git.ignored import is_git_ignored

        return is_git_ignored(path)

    return DiskFiles(ask_git)


def read_manifests(files: Files, paths: Sequence[Path], for_stack: str | None = None) -> Project:
    from varsmith.model.manifest.loading import load_for_stack, load_project
    from varsmith.providers.catalog import KINDS

    return load_for_stack(files, paths, KINDS, for_stack) if for_stack else load_project(files, paths, KINDS)


class Machine(NamedTuple):
    environ: Mapping[str, str]
    files: Files
    cluster: Cluster
    engine: Engine
    workers: Workers
    cleanup: ExitStack
    offline: bool = False
    keeps_key: bool = True  # one that it has to make

    def setup(self, project: Project | None, store_address: str | None) -> Setup:
        access = MachineAccess(self.environ, offline=self.offline)
        storage = self.storage(store_address, project.root if project and project.root else Path.cwd())
        return Setup(
            project, self.files, access, self.cluster, self.engine, self.environ, self.workers, storage, self.cleanup
        )

    def storage(self, address: str | None, root: Path) -> Callable[[], Storage]:
        opened: Cache[None, Storage] = Cache()

        def load() -> Storage:
            from varsmith.fronts.wiring.storage import open_storage

            return open_storage(address, root, self.cluster, self.environ, self.cleanup, keeps_key=self.keeps_key)

        return lambda: opened.get(None, load)


def open_machine(
    environ: Mapping[str, str],
    engine: Engine,
    workers: Workers,
    cleanup: ExitStack,
    *,
    context: str | None = None,
    offline: bool = False,
) -> Machine:
    files = machine_files()
    cluster = Cluster(files, environ, context, workers.clock, workers.progress, cleanup, offline=offline)
    return Machine(environ, files, cluster, engine, workers, cleanup, offline)
