"""Rolling a change out in waves, each of which must succeed before the next begins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from varsmith.core.order.graph import Graph
from varsmith.core.order.waves import require_in_order, split_stacks
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import PinnedValues, Secrets
from varsmith.core.sync.applier import Applier
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.plans import Plan, StackPlan
from varsmith.core.sync.promotion import plan_promotion
from varsmith.core.sync.results import Outcome, StackResult
from varsmith.core.sync.sequencer import Sequencer
from varsmith.core.targets.delivery import Intent, Purpose
from varsmith.core.versions.store import Store
from varsmith.language.problems import (
    VarsmithError,
    error,
    errors_in,
    failure,
)
from varsmith.language.tuples import NamedTuple


class Wave(NamedTuple):
    name: str
    stacks: Sequence[StackPlan]


def split_waves(plan: Plan, order: str, graph: Graph) -> list[Wave]:
    """`order` is LABEL=VALUE,VALUE,... Stacks that match none of the values go last."""
    waves = split_stacks([each.stack for each in plan.stacks], order)
    require_in_order({name: list(filter(graph.is_ordered, stacks)) for name, stacks in waves.items()}, graph)
    plans = {id(each.stack): each for each in plan.stacks}  # a removed stack may have the name of a present one
    return [Wave(name, [plans[id(stack)] for stack in stacks]) for name, stacks in waves.items()]


class Rollout(NamedTuple):
    planner: Planner
    applier: Applier
    store: Store
    workers: Workers
    sequencer: Sequencer

    def apply(self, waves: list[Wave], *, rollback: bool, proceed: Callable[[Wave], bool]) -> list[StackResult]:
        """`proceed` is asked before each wave with changes, except the first. A finished wave costs nothing again."""
        results: list[StackResult] = []
        stopped = started = False
        for index, wave in enumerate(waves):
            pending = any(each.pending or self.sequencer.is_outdated(each.stack) for each in wave.stacks)
            stopped = stopped or (started and pending and not proceed(wave))
            if stopped:
                results += [StackResult(each.stack.title, Outcome.SKIPPED) for each in wave.stacks]
                continue
            if pending and wave.name:
                started = True
                self.workers.progress.announce(f"wave {wave.name}")
            applied = self.sequencer.apply(wave.stacks, partial(self._apply_stack, wave))
            outcomes = [each.result for each in applied]
            stopped = any(each.holds_back for each in outcomes) or self._has_tried_nothing(wave, waves[index + 1 :])
            if rollback and any(each.outcome is Outcome.FAILED for each in outcomes):
                outcomes = self.workers.each("rolling back", lambda pair: self._rolled_back(*pair), applied)
            results += outcomes
        return results

    def _apply_stack(self, wave: Wave, plan: StackPlan) -> StackResult:
        """A stack with no target has tried a version only once `run apply` has made it active."""
        if not (wave.name and plan.pending and not plan.unknowns and not plan.targets and not plan.releases):
            return self.applier.apply(plan)
        title = plan.stack.title
        hint = f"Run `varsmith run {title} apply`, then this command again."
        problem = error("no-target", f"stack {title} has no target, so its wave would deliver nothing", hint=hint)
        return StackResult(title, Outcome.SKIPPED, problems=[problem._replace(stack=title)])

    def _has_tried_nothing(self, wave: Wave, later: Sequence[Wave]) -> bool:
        is_suspended = wave.name and wave.stacks and all(each.suspended for each in wave.stacks)
        if not (is_suspended and any(each.pending for other in later for each in other.stacks)):
            return False
        self.workers.progress.announce(f"wave {wave.name} is suspended and has tried nothing, so the later ones wait")
        return True

    def _rolled_back(self, plan: StackPlan, result: StackResult) -> StackResult:
        """Secrets stay current, as the old ones may have been revoked."""
        if result.outcome is Outcome.SKIPPED or not (plan.pending and plan.changes_version and plan.targets):
            return result
        try:
            previous = self.store.with_digest(plan.stack.owner, plan.active_digest)
            if previous is None:
                raise failure("rollback", "the store has no earlier version to roll back to")
            self.workers.progress.say(result.stack, f"rolling back to {previous.name}")
            pinned = PinnedValues(previous, Secrets.CURRENT)
            (back,) = plan_promotion(plan.stack, pinned, Intent(Purpose.ROLLBACK), self.planner).stacks
            outcome = self.applier.apply(back)
            problems = [each._replace(severity="error") for each in back.all_problems if each.code == "not-held"]
            if outcome.outcome is Outcome.FAILED:
                problems += errors_in([*back.all_problems, *outcome.problems])
        except VarsmithError as cause:
            problems = list(cause.problems)
        attributed = [problem._replace(stack=result.stack) for problem in problems]
        return result._replace(problems=[*result.problems, *attributed], rolled_back=not problems)
