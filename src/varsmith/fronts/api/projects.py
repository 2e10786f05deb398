"""Loading a project, and opening the ports that one call uses."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.fronts.wiring.machine import machine_files, open_machine, read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.manifest import project as manifests
from varsmith.model.manifest.discover import ROOT_FILE, find_root
from varsmith.model.module.engine import find_engine


@dataclass(frozen=True)
class Project:
    root: Path
    stacks: list[str]
    _manifests: manifests.Project = field(repr=False)
    _environ: Mapping[str, str] = field(repr=False)
    _whole: bool = field(repr=False)  # not just one of its files


def load(path: str | os.PathLike[str] = ".", *, environ: Mapping[str, str] | None = None) -> Project:
    """The project at or above a folder, or one manifest file. `environ` stands in for the process's own."""
    files, start = machine_files(), real_path(Path(path))
    root = find_root(files, start) if start.is_dir() else start
    if root is None:
        raise failure("usage", f"there is no {ROOT_FILE} at or above {start}", hint="`discover` needs no manifest.")
    loaded = read_manifests(files, [root])
    if loaded.problems:
        raise VarsmithError(*loaded.problems)
    titles = [stack.title for stack in loaded.select()]
    return Project(
        loaded.root or root, titles, loaded, dict(os.environ if environ is None else environ), start.is_dir()
    )


def open_project(project: Project, *, offline: bool = False) -> AbstractContextManager[Readers]:
    return open_readers(project._manifests, project._environ, offline=offline)


@contextmanager
def open_readers(
    loaded: manifests.Project | None, environ: Mapping[str, str], *, offline: bool = False
) -> Iterator[Readers]:
    with ExitStack() as cleanup:
        workers = Workers(Clock(), Progress())
        machine = open_machine(environ, find_engine(None, environ), workers, cleanup, offline=offline)
        yield build_reading(machine.setup(loaded, environ.get("VARSMITH_STORE") or None))


def chosen_stacks(project: Project, names: Sequence[str], selector: str | None) -> list[manifests.Stack]:
    """A string is one name, and not a name for each of its letters."""
    return project._manifests.select([names] if names and isinstance(names, str) else names, selector)
