"""From the names on a command line to stacks or folders."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.fronts.wiring.setup import Setup
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.files.port import Files
from varsmith.model.manifest.discover import ROOT_FILE
from varsmith.model.module.filenames import holds_module

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack

_LISTED = 20


def no_project() -> VarsmithError:
    hint = "`varsmith init` writes one, and -f names manifests elsewhere."
    return failure("usage", f"there is no {ROOT_FILE} in this folder or above it", hint=hint)


def require_project(setup: Setup) -> Project:
    if setup.project is None:
        raise no_project()
    return setup.project


def is_subject(name: str, setup: Setup) -> bool:
    return bool(setup.project and setup.project.find(name)) or holds_module(setup.files, Path(name).absolute())


def find_subject(name: str | None, setup: Setup) -> Stack | Path:
    """A stack's name wins over a folder's, so ./prod is always the folder."""
    if name is None:
        return _default_subject(setup.project, setup.files)
    project, folder = setup.project, Path(name).absolute()
    if project and (project.find(name) or not setup.files.is_folder(folder)):
        return project.stack(name)
    if setup.files.kind(folder) is None:
        raise failure("usage", f'there is no folder "{name}", and no {ROOT_FILE} that could make it a stack')
    if stacks := _discovered_in(folder, setup):
        return _only(stacks)
    return folder


def find_subjects(names: Sequence[str], setup: Setup) -> list[Stack | Path]:
    """A folder in which stacks were discovered stands for all of them."""
    subjects: list[Stack | Path] = []
    for name in names:
        is_stack = setup.project and setup.project.find(name)
        subjects += (not is_stack and _discovered_in(Path(name).absolute(), setup)) or [find_subject(name, setup)]
    return subjects


def select_stacks(setup: Setup, names: Sequence[str], selector: str | None) -> list[Stack]:
    project = require_project(setup)
    if project.discovery is None or not names:
        return project.select(names, selector)
    titles = [subject.title for subject in find_subjects(names, setup) if not isinstance(subject, Path)]
    return project.select(titles, selector) if titles else []


def _discovered_in(folder: Path, setup: Setup) -> list[Stack]:
    project, folder = setup.project, setup.files.real(folder)
    if not (project and project.discovery and project.discovery.holds(folder)):
        return []
    return [project.stack(each.name) for each in project.discovery._replace(focus=(folder,)).in_focus]


def _only(stacks: Sequence[Stack]) -> Stack:
    if len(stacks) > 1:
        titles = sorted(stack.title for stack in stacks)
        listed = [*titles[:_LISTED], "..."] if len(titles) > _LISTED else titles
        raise failure("usage", "name a stack", hint=f"The stacks are: {', '.join(listed)}.")
    return stacks[0]


def _default_subject(project: Project | None, files: Files) -> Stack | Path:
    here = Path.cwd()
    stacks = project.select() if project else []
    if project and holds_module(files, here):
        stacks = project.stacks_using(here, files) or (stacks if project.root == here else [])
    if project and project.problems and not stacks:
        raise failure("usage", "name a stack or a folder")
    return _only(stacks) if stacks else here
