"""Which analyses the open files call for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from varsmith.fronts.lsp.analysis import (
    Analysis,
    DiscoveredAnalysis,
    FileAnalysis,
    ProjectAnalysis,
    Settings,
    is_config,
)
from varsmith.fronts.lsp.buffers import Buffers
from varsmith.model.cache import sweeping
from varsmith.model.discovery.ignoring import checkout_of
from varsmith.model.discovery.survey import VALUE_SUFFIXES
from varsmith.model.files.port import Files
from varsmith.model.manifest.discover import ROOT_FILE, find_root
from varsmith.model.module.filenames import holds_module

_A = TypeVar("_A", bound=Analysis)
_NEAR = 4  # outside a checkout, a folder further above a file than this may be a whole disk


def is_manifest(path: Path) -> bool:
    return path.name == ROOT_FILE or path.name.endswith(".varsmith.yaml")


def is_var_file(path: Path) -> bool:
    return path.name.endswith(VALUE_SUFFIXES)


class Workspace:
    def __init__(self, buffers: Buffers, folders: Callable[[], Iterable[Path]], settings: Settings) -> None:
        """`folders` gives those that the editor has opened."""
        self.buffers, self.settings, self._folders = buffers, settings, folders
        self._projects: dict[Path, ProjectAnalysis] = {}
        self._discovered: dict[Path, DiscoveredAnalysis] = {}
        self._lone_files: dict[Path, FileAnalysis] = {}

    @property
    def analyses(self) -> list[Analysis]:
        return [*self._projects.values(), *self._discovered.values(), *self._lone_files.values()]

    def refresh(self) -> None:
        if not self.buffers.has_changes:
            return
        with sweeping():
            self.buffers.flush()
            self._keep(self._projects, set(self._roots()), ProjectAnalysis)
            self._keep(self._discovered, set(self._repositories()), DiscoveredAnalysis)
            self._keep_lone_files()

    def advise(self) -> None:
        with sweeping():
            for project in (*self._projects.values(), *self._discovered.values()):
                project.advise()
            self._keep_lone_files()
            for file in self._lone_files.values():
                file.advise()

    def analyses_of(self, path: Path) -> list[Analysis]:
        if is_manifest(path):
            return [each for each in self.analyses if each.project and path in each.project.files]
        return [each for each in self.analyses if each.reading(path)]

    def _roots(self) -> Iterator[Path]:
        """A project may read a file that lies outside it, so the editor's own folders count too."""
        files = self.buffers.files
        for path in self.buffers.open:
            if root := find_root(files, path.parent):
                yield root
            elif is_manifest(path):
                yield path.parent
        if self.buffers.open:
            yield from filter(None, (find_root(files, folder) for folder in self._folders()))

    def _repositories(self) -> Iterator[Path]:
        """The folders in which to discover stacks, for the open files that belong to no project."""
        files = self.buffers.files
        for path in self.buffers.open:
            if not (is_var_file(path) or is_config(path)) or find_root(files, path.parent):
                continue
            if any(project.reading(path) for project in self._projects.values()):
                continue
            near = path.parents[:_NEAR]
            opened = [folder for folder in near if folder in self._folders()]
            modules = (folder for folder in near[:3] if holds_module(files, folder))
            if root := checkout_of(path.parent, files) or next(iter(opened or modules), None):
                yield root

    def _keep_lone_files(self) -> None:
        projects = [*self._projects.values(), *self._discovered.values()]
        var_files = filter(is_var_file, self.buffers.open)
        lone = {path for path in var_files if not any(project.reading(path) for project in projects)}
        self._keep(self._lone_files, lone, FileAnalysis)

    def _keep(self, analyses: dict[Path, _A], wanted: set[Path], make: Callable[[Path, Files, Settings], _A]) -> None:
        for path in analyses.keys() - wanted:
            analyses.pop(path).close()
        for path in sorted(wanted):
            if path not in analyses:
                analyses[path] = make(path, self.buffers.files, self.settings)
            analyses[path].refresh()
