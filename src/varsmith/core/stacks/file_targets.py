"""Two stacks must not write one file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.context import Context
from varsmith.language.places import Location, display_path, real_path
from varsmith.language.problems import Problem, error

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack


def shared_file(path: Path, at: Location, context: Context) -> Problem | None:
    """The error, if more than one of the project's stacks has this resolved path as a target."""
    project = context.project
    writers = context.once("file targets", lambda: _writers(project)).get(path, []) if project else []
    if len(writers) < 2:
        return None
    message = f"stacks {writers[0]} and {writers[1]} both write {display_path(path)}"
    return error("conflict", message, at, "Give each stack a file of its own.")


def target_files(stack: Stack) -> dict[Path, Location]:
    files = (target.file for target in stack.spec.targets if target.file)
    return {real_path(file.local_path(file.path)): file.at() for file in files}


def _writers(project: Project) -> dict[Path, list[str]]:
    """The titles of the stacks that name each file."""
    writers: dict[Path, list[str]] = {}
    for stack in project.select():
        for path in target_files(stack):
            writers.setdefault(path, []).append(stack.title)
    return writers
