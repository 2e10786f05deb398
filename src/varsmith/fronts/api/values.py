"""`resolve` and `evaluate`."""

from __future__ import annotations

from dataclasses import dataclass, field

from varsmith.core.stacks.evaluation import Request
from varsmith.fronts.api.projects import Project, open_project
from varsmith.language.formats.varfile import environment_value
from varsmith.language.functions.templates import compile_expression
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, errors_in
from varsmith.language.values.value import Plain

_EXPRESSION = Location(label="the expression")


@dataclass(frozen=True)
class Variable:
    value: Plain = field(repr=False)  # whole numbers are ints, and the others Decimals
    sensitive: bool
    source: str


def resolve(project: Project, stack: str) -> dict[str, Variable]:
    """The values that a local run would see. Raises VarsmithError where the engine would refuse them."""
    with open_project(project) as readers:
        evaluation = readers.evaluator.evaluate(project._manifests.stack(stack), Request(shows=True))
    secrets = {name for name, each in evaluation.shown.variables.items() if each.sensitive}
    evaluation = evaluation.with_unsupplied_missing().as_the_engine_would()
    if evaluation.failed:
        raise VarsmithError(*errors_in(evaluation.problems))
    return {
        name: Variable(each.value.plain(), each.sensitive or name in secrets, each.winner.origin)
        for name, each in evaluation.variables.items()
        if each.value is not None and each.winner
    }


def evaluate(project: Project, stack: str, expression: str) -> Variable:
    """What `varsmith eval` does: one expression, with no ${} around it, as the stack's templates would see it."""
    template = compile_expression(environment_value("EXPRESSION", expression, _EXPRESSION))
    with open_project(project) as readers:
        request = Request(validate=False, shows=True)
        evaluation = readers.evaluator.evaluate(project._manifests.stack(stack), request).shown
        if not evaluation.complete:  # a source that was not read might have won
            raise VarsmithError(*(errors_in(evaluation.problems) or evaluation.problems))
        value = readers.evaluator.binder(evaluation).compute(template).value
    return Variable(value.plain(), value.holds_sensitive, str(_EXPRESSION))
