"""What one stack needs to know of another: the workspace and the values that decide where its state is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.stacks.engine_inputs import module_file_offers, shell_offers, terraform_variables
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.level_reader import LevelReader
from varsmith.language.problems import Problem, errors_in, failure
from varsmith.language.tuples import NamedTuple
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
    bind: Callable[[Evaluation], Evaluation]  # computes its templates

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
        evaluation = self._read(stack, module, trail)
        variables = Resolver(module).resolve(offer for offer in evaluation.offers if offer.name in names).variables
        values = {name: value for name in names if (value := variables[name].value) is not None}
        problems = [*evaluation.problems]
        problems += [problem for name in names if name not in values for problem in variables[name].problems]
        return SomeValues(values, [*errors_in(problems), *(each for each in problems if each.code == "offline")])

    def settled(self, stack: Stack, module: Module, trail: Trail = ()) -> Stack:
        """The stack with the settings that say where its state is. Its sources are read only if those need them."""
        entries = (
            entry for level in self.project.levels(stack) for group in level.spec.variables for entry in group.env
        )
        if not stack.spec.waiting and not any(each.name == "TF_WORKSPACE" and each.computed for each in entries):
            return stack
        evaluation = self._read(stack, module, trail)
        assert evaluation.stack
        spec, given = evaluation.stack.spec, evaluation.environment.get("TF_WORKSPACE")
        if spec.waiting:
            raise failure("state", f"the settings of stack {stack.title} cannot be computed", spec.at())
        return stack._replace(spec=spec.replaced(workspace=spec.workspace or (given and given.value.text)))

    def _read(self, stack: Stack, module: Module, trail: Trail) -> Evaluation:
        levels, environment = self.project.levels(stack), dict[str, Offer]()
        from_environment: list[Offer] = []
        from_manifests: list[Offer] = []
        from_files, problems = module_file_offers(module, own_output=False)
        for level in levels:
            reader = self.reader(level, stack.namespace, trail)
            from_manifests += reader.values()
            entries = reader.environment(level.spec.variables)
            environment |= {entry.name: entry for entry in entries}
            from_environment += terraform_variables(entries)
            problems += reader.problems
        offers = [*shell_offers(self.shell), *from_environment, *from_files, *from_manifests]
        evaluation = Evaluation(stack.title, stack, None, module, levels, offers, environment=environment)
        if any(level.spec.templates for level in levels):
            evaluation = self.bind(evaluation)
        return evaluation._replace(problems=problems)
