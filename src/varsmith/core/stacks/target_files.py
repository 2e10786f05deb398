"""Two stacks must not write one file, or any other place that takes one stack."""

from __future__ import annotations

from collections.abc import Sequence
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

    @cached_property
    def _deliverers(self) -> dict[str, list[str]]:
        """In a cluster the target alone decides, so that a newcomer cannot stop the stack that is there."""
        deliverers: dict[str, list[str]] = {}
        stacks = self._project.select() if self._project and self._project.root else []
        for stack in (each for each in stacks if not each.spec.suspend):
            for place in filter(None, {entry.spec.sole_place(stack.spec.waiting) for entry in stack.spec.targets}):
                deliverers.setdefault(place, []).append(stack.title)
        return deliverers

    def conflict(self, entry: TargetEntry) -> Problem | None:
        place = entry.spec.sole_place()
        if place and len(rivals := self._deliverers.get(place, [])) > 1:
            return rivalry(rivals, place, entry)
        path = entry.spec.value_file()
        if path is None or len(writers := self.writers.get(path, [])) < 2:
            return None
        message = f"stacks {writers[0]} and {writers[1]} both write {display_path(path)}"
        return error("conflict", message, entry.spec.at(), "Give each stack a file of its own.")


def rivalry(titles: Sequence[str], place: str, entry: TargetEntry) -> Problem:
    message = f"stacks {titles[0]} and {titles[1]} both deliver to {place}"
    return error("conflict", message, entry.spec.at(), "Each would undo what the other delivers. Give each its own.")
