"""`apply` in the order of the stacks' dependencies, with a new plan for each whose upstream's outputs have changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from varsmith.core.order.schedule import Schedule, Work
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.upstream import Upstream
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.plans import StackPlan
from varsmith.core.sync.results import Outcome, StackResult
from varsmith.core.sync.standing import Gate, duration
from varsmith.core.targets.delivery import Intent
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack


class Applied(NamedTuple):
    plan: StackPlan  # the one that was carried out
    result: StackResult


def refuse_new_plan(plan: StackPlan) -> None:
    """For a caller who has agreed to one plan only."""
    message = f"the outputs that {plan.stack.title} reads have changed since the plan was made"
    raise failure("stale-plan", message, hint="Nothing was written there. Review the new plan.")


class Sequencer:
    """One for each command."""

    def __init__(
        self,
        planner: Planner,
        upstream: Upstream,
        gate: Gate,
        workers: Workers,
        intent: Intent,
        approve: Callable[[StackPlan], None],
    ) -> None:
        """`approve` is shown each plan that was made again, from any thread, and refuses with a VarsmithError."""
        self._planner, self._upstream, self._gate, self._workers = planner, upstream, gate, workers
        self._intent, self._approve = intent, approve
        self._changed: set[str] = set()

    def is_outdated(self, stack: Stack) -> bool:
        """Whether this command has applied a stack whose outputs it reads."""
        if not self._changed or stack.id not in self._upstream.graph.project.stacks:
            return False
        return any(each.id in self._changed for each in self._upstream.read_by(stack))

    def apply(self, plans: Sequence[StackPlan], apply: Callable[[StackPlan], StackResult]) -> list[Applied]:
        """In the order of `plans`. A stack that does not succeed holds back only those that depend on it."""
        graph = self._upstream.graph
        ordered = {plan.stack.id: plan for plan in plans if not plan.releases and graph.is_ordered(plan.stack)}
        if not any(map(graph.sound_links, ordered)):
            return self._workers.each("applying", lambda plan: self._apply(plan, apply), plans)
        done: dict[str, Applied] = {}

        def do(stack: Stack) -> bool:
            done[stack.id] = self._apply(ordered[stack.id], apply)
            return not done[stack.id].result.holds_back

        def skip(stack: Stack, cause: Stack | None) -> None:
            detail = f"waits for {cause.title}" if cause else "interrupted"
            done[stack.id] = Applied(ordered[stack.id], StackResult(stack.title, Outcome.SKIPPED, detail=detail))

        def delay(stack: Stack) -> float:
            may_start = ordered[stack.id].pending or self.is_outdated(stack)
            left = self._gate.soak_left(stack) if may_start and not self._intent.force else 0
            if left:
                self._workers.progress.say(stack.title, f"waits {duration(left)} for its dependencies to soak")
            return left

        schedule = Schedule(graph, [plan.stack for plan in ordered.values()])
        schedule.walk(Work(do, skip, delay), self._workers.parallelism, self._workers.clock)
        return [
            done[plan.stack.id] if ordered.get(plan.stack.id) is plan else Applied(plan, apply(plan)) for plan in plans
        ]

    def _apply(self, plan: StackPlan, apply: Callable[[StackPlan], StackResult]) -> Applied:
        stack, shown = plan.stack, plan
        if plan.releases or plan.suspended:
            return Applied(plan, apply(plan))
        try:
            if self.is_outdated(stack):
                (again,) = self._planner.plan([stack], self._intent).stacks
                plan = plan if again.digest and again.digest == plan.digest else again
            if plan.pending and plan.delivery:
                if not self._intent.force:
                    self._gate.require(stack)
                if plan is not shown:
                    self._approve(plan)
        except VarsmithError as cause:
            problems = [problem._replace(stack=stack.title) for problem in cause.problems]
            return Applied(plan, StackResult(stack.title, Outcome.SKIPPED, problems=problems))
        result = apply(plan)
        if plan is not shown:
            new = [problem for problem in plan.all_problems if problem not in shown.all_problems]
            result = result._replace(problems=[*new, *result.problems])
        if plan.pending:
            self._upstream.forget(stack)
            self._changed.add(stack.id)
        if not result.holds_back:
            self._gate.note_success(stack)
        return Applied(plan, result)
