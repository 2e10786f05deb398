"""`plan` and `apply`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from varsmith.core.sync import plans
from varsmith.core.sync.json_shapes import plan_data
from varsmith.core.sync.sequencer import refuse_new_plan
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.api.projects import Project, chosen_stacks, open_project
from varsmith.fronts.wiring.actor import actor_of
from varsmith.fronts.wiring.delivery import Deliverers, build_delivery
from varsmith.fronts.wiring.sequencing import build_sequencer
from varsmith.language.problems import Problem, failure
from varsmith.language.values.value import from_plain


@dataclass(frozen=True)
class Plan:
    digest: str
    pending: bool
    problems: list[Problem]
    data: dict[str, Any] = field(repr=False)  # what `plan --format json` prints, with secrets masked
    _project: Project = field(repr=False)
    _make: Callable[[Deliverers], plans.Plan] = field(repr=False)


@dataclass(frozen=True)
class Result:
    stack: str
    outcome: str  # applied, planned, unchanged, failed, skipped or suspended
    version: int | None
    problems: list[Problem]


def plan(project: Project, stacks: Sequence[str] = (), *, selector: str | None = None, adopt: bool = False) -> Plan:
    """What `apply` would change, in the named stacks or in all. It writes nothing."""
    if project._manifests.discovery:
        message = "discovered stacks have no targets, and so nothing to plan"
        raise failure("usage", message, hint="`varsmith init` writes their manifest.")
    chosen, intent = chosen_stacks(project, stacks, selector), Intent(adopt=adopt)

    def make(deliverers: Deliverers) -> plans.Plan:
        planned = deliverers.planner.plan(chosen, intent)
        if not (stacks or selector) and project._whole:
            return deliverers.releaser.with_removed_stacks(planned, intent)
        return planned

    with open_project(project) as readers:
        made = make(build_delivery(readers, actor_of(project._environ)))
    data = from_plain(plan_data(made, reveal=False)).plain()
    assert isinstance(data, dict)
    return Plan(made.digest, made.pending, made.problems, data, project, make)


def apply(plan: Plan) -> list[Result]:
    """Carries out the plan, or raises VarsmithError if it no longer holds. A stack's failure is in its Result."""
    with open_project(plan._project) as readers:
        deliverers = build_delivery(readers, actor_of(plan._project._environ))
        sequencer = build_sequencer(readers, deliverers, Intent(), refuse_new_plan)
        current = plan._make(deliverers)
        current.expect(plan.digest)
        results = [each.result for each in sequencer.apply(current.stacks, deliverers.applier.apply)]
    return [
        Result(result.stack, result.outcome.value, result.number, [*planned.all_problems, *result.problems])
        for planned, result in zip(current.stacks, results, strict=True)
    ]
