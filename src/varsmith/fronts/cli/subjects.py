"""From the names on a command line to stacks or folders."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.fronts.wiring.setup import Setup
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.files.port import Files
from varsmith.model.manifest.discover import ROOT_FILE
from varsmith.model.module.filenames import CONFIG_NAME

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
    return bool(setup.project and setup.project.find(name)) or _holds_module(setup.files, Path(name).absolute())


def find_subject(name: str | None, setup: Setup) -> Stack | Path:
    """A stack's name wins over a folder's, so ./prod is always the folder."""
    if name is None:
        return _default_subject(setup.project, setup.files)
    project, folder = setup.project, Path(name).absolute()
    if project and (project.find(name) or not setup.files.is_folder(folder)):
        return project.stack(name)
    if setup.files.kind(folder) is None:
        raise failure("usage", f'there is no folder "{name}", and no {ROOT_FILE} that could make it a stack')
    return folder


def _default_subject(project: Project | None, files: Files) -> Stack | Path:
    here = Path.cwd()
    stacks = list(project.stacks.values()) if project else []
    if project and _holds_module(files, here):
        stacks = project.stacks_using(here) or (stacks if project.root == here else [])
    if len(stacks) > 1:
        titles = sorted(stack.title for stack in stacks)
        listed = [*titles[:_LISTED], "..."] if len(titles) > _LISTED else titles
        raise failure("usage", "name a stack", hint=f"The stacks are: {', '.join(listed)}.")
    if project and project.problems and not stacks:
        raise failure("usage", "name a stack or a folder")
    return stacks[0] if stacks else here


def _holds_module(files: Files, folder: Path) -> bool:
    return files.is_folder(folder) and any(CONFIG_NAME.match(entry.name) for entry in files.entries(folder))
