"""A unit's `dependency` and `dependencies` blocks, as Outputs sources and dependsOn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from varsmith.language.values.value import format_path, from_plain
from varsmith.providers.terragrunt.marks import FromOutput, marks_in
from varsmith.providers.terragrunt.units import Dependency, Unit


class Dependencies:
    """It gathers the outputs that one unit's inputs take."""

    def __init__(self, unit: Unit, stacks: Mapping[Path, str]) -> None:
        """`stacks` names the stack of each unit that is imported."""
        self._all, self._stacks = unit.dependencies, stacks
        self._named = {each.name: each for each in unit.dependencies if each.name and each.unit in stacks}
        self._taken: dict[str, dict[str, FromOutput]] = {}  # by dependency, then variable

    def has(self, mark: FromOutput) -> bool:
        return mark.dependency in self._named

    def take(self, mark: FromOutput, variable: str) -> None:
        self._taken.setdefault(mark.dependency, {})[variable] = mark

    def sources(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each with its block's name."""
        for name, taken in self._taken.items():
            dependency = self._named[name]
            paths = {variable: format_path(str(mark.path[0]), mark.path[1:]) for variable, mark in taken.items()}
            keys = [path if path == variable else f"{path}:{variable}" for variable, path in sorted(paths.items())]
            source: dict[str, Any] = {"kind": "Outputs", "stack": self._stacks[dependency.unit], "varsKeys": keys}
            if mock := _mock_of(dependency, list(taken.values())):
                source["mock"] = mock
            yield name, source

    def only_ordered(self) -> list[str]:
        """The stacks of which no output is taken."""
        read = {self._named[name].unit for name in self._taken}
        return sorted({self._stacks[each.unit] for each in self._all if each.unit in self._stacks.keys() - read})

    def notes(self) -> Iterator[str]:
        for each in self._all:
            if each.unit not in self._stacks:
                yield f"the dependency on {each.unit.name} is left out, as that unit is not among those imported"


def _mock_of(dependency: Dependency, taken: list[FromOutput]) -> dict[str, Any]:
    """Only the outputs that are taken, and that the mock has in full: `check` would refuse any other."""
    given = dependency.mock or {}
    lacking = {mark.path[0] for mark in taken if from_plain(given).find(mark.path) is None}
    wanted = {mark.path[0] for mark in taken} - lacking
    return {name: data for name, data in given.items() if name in wanted and not any(marks_in(data))}
