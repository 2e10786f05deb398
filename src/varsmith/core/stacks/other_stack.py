"""What one stack needs to know of another: the workspace and the values that decide where its state is."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.sources.context import Context
from varsmith.core.stacks.engine_inputs import module_file_offers
from varsmith.core.stacks.gatherer import Gatherer, terraform_variables
from varsmith.language.problems import Problem, errors_in
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import Environment
from varsmith.model.module.model import Module


class OtherValues(NamedTuple):
    values: dict[str, Value]
    errors: list[Problem]


def declared_workspace(stack: Stack, context: Context) -> str | None:
    """Its `workspace`, else a TF_WORKSPACE in the `env` of its own or its layers' `variables`."""
    if stack.spec.workspace or context.project is None:
        return stack.spec.workspace
    for holder in reversed(context.project.levels(stack)):
        named = [entry for group in holder.spec.variables for entry in group.env if entry.name == "TF_WORKSPACE"]
        offers = Gatherer(holder, context, stack.namespace).environment([Environment(env=named)]) if named else []
        if offers:
            return offers[-1].value.text or None
    return None


def values_of(
    names: Collection[str],
    stack: Stack,
    module: Module,
    context: Context,
    shell: Sequence[Offer],
    trail: tuple[Path, ...] = (),
) -> OtherValues:
    """The stack's values for these variables, as far as it has any."""
    assert context.project
    from_environment: list[Offer] = []
    from_manifests: list[Offer] = []
    from_files, problems = module_file_offers(module, own_output=False)
    for holder in context.project.levels(stack):
        gatherer = Gatherer(holder, context, stack.namespace, trail)
        from_manifests += gatherer.values()
        from_environment += terraform_variables(gatherer.environment(holder.spec.variables))
        problems += gatherer.problems
    offers = [offer for offer in (*shell, *from_environment, *from_files, *from_manifests) if offer.name in names]
    variables = Resolver(module).resolve(offers).variables
    values = {name: value for name in names if (value := variables[name].value) is not None}
    problems += [problem for name in names if name not in values for problem in variables[name].problems]
    return OtherValues(values, [*errors_in(problems), *(each for each in problems if each.code == "offline")])
