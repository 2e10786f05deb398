"""Two stacks on a place that takes one, where only their values or the service show that it is the same place."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.stacks.target_files import rivalry
from varsmith.core.sync.plans import StackPlan, TargetPlan


def with_rivals_refused(plans: Sequence[StackPlan]) -> Sequence[StackPlan]:
    titles: dict[str, list[str]] = {}
    for plan in (each for each in plans if not each.suspended):
        for place in filter(None, {target.sole_place for target in plan.targets}):
            titles.setdefault(place, []).append(plan.stack.title)
    contested = {place: rivals for place, rivals in titles.items() if len(rivals) > 1}
    if not contested:
        return plans

    def judged(target: TargetPlan) -> TargetPlan:
        if target.sole_place not in contested:
            return target
        problem = rivalry(contested[target.sole_place], target.id, target.assignment.entry)
        return target._replace(changes=(), problems=[*target.problems, problem])

    return [plan._replace(targets=list(map(judged, plan.targets))) for plan in plans]
