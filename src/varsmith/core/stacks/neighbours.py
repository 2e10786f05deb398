"""What one stack needs to know of another: the workspace and the values that decide where its state is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.stacks.engine_inputs import module_file_offers, shell_offers, terraform_variables
from varsmith.core.stacks.level_reader import LevelReader
from varsmith.language.problems import Problem, errors_in
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.sources import Environment
from varsmith.model.module.model import Module

Trail = tuple[Path, ...]  # the folders whose states cannot be opened until the values at hand are read


class SomeValues(NamedTuple):
    values: dict[str, Value]
    errors: list[Problem]


class Neighbours(NamedTuple):
    project: Project
    shell: Mapping[str, str]
    reader: Callable[[Level, str | None, Trail], LevelReader]

    def workspace_of(self, stack: Stack) -> str | None:
        """Its `workspace`, else a TF_WORKSPACE in the `env` of its own or its layers' `variables`."""
        if stack.spec.workspace:
            return stack.spec.workspace
        for level in reversed(self.project.levels(stack)):
            named = [entry for group in level.spec.variables for entry in group.env if entry.name == "TF_WORKSPACE"]
            if named and (offers := self.reader(level, stack.namespace, ()).environment([Environment(env=named)])):
                return offers[-1].value.text or None
        return None

    def values_of(self, names: Collection[str], stack: Stack, module: Module, trail: Trail = ()) -> SomeValues:
        """The stack's values for these variables, as far as it has any."""
        from_environment: list[Offer] = []
        from_manifests: list[Offer] = []
        from_files, problems = module_file_offers(module, own_output=False)
        for level in self.project.levels(stack):
            reader = self.reader(level, stack.namespace, trail)
            from_manifests += reader.values()
            from_environment += terraform_variables(reader.environment(level.spec.variables))
            problems += reader.problems
        offers = (*shell_offers(self.shell), *from_environment, *from_files, *from_manifests)
        variables = Resolver(module).resolve(offer for offer in offers if offer.name in names).variables
        values = {name: value for name in names if (value := variables[name].value) is not None}
        problems += [problem for name in names if name not in values for problem in variables[name].problems]
        return SomeValues(values, [*errors_in(problems), *(each for each in problems if each.code == "offline")])
