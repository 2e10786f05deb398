"""Two stacks must not write one file."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.language.places import display_path
from varsmith.language.problems import Problem, error

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project
    from varsmith.model.manifest.targets import TargetEntry


class TargetFiles:
    def __init__(self, project: Project | None) -> None:
        self._project = project

    @cached_property
    def writers(self) -> dict[Path, list[str]]:
        """The titles of the stacks whose targets write each file."""
        writers: dict[Path, list[str]] = {}
        stacks = self._project.select() if self._project else []
        for stack in stacks:
            for path in filter(None, {entry.spec.value_file() for entry in stack.spec.targets}):
                writers.setdefault(path, []).append(stack.title)
        return writers

    def conflict(self, entry: TargetEntry) -> Problem | None:
        path = entry.spec.value_file()
        if path is None or len(writers := self.writers.get(path, [])) < 2:
            return None
        message = f"stacks {writers[0]} and {writers[1]} both write {display_path(path)}"
        return error("conflict", message, entry.spec.at(), "Give each stack a file of its own.")
