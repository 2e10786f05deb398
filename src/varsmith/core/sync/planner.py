"""What `apply` would change. Nothing here writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from varsmith.core.ownership.actions import Action
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.awaited import unknown_errors
from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.unmarked_secrets import half_marked_secrets, unmarked_secrets
from varsmith.core.stacks.withholding import withheld_notes
from varsmith.core.sync.comparison import changes_since, with_withholding
from varsmith.core.sync.guards import Guards
from varsmith.core.sync.history import History
from varsmith.core.sync.plans import Plan, StackPlan
from varsmith.core.sync.rivals import with_rivals_refused
from varsmith.core.sync.target_planner import TargetPlanner
from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.delivery import Assignment, Delivery, Intent, Mode
from varsmith.core.versions.content import Item
from varsmith.core.versions.records import State
from varsmith.language.problems import (
    Problem,
    VarsmithError,
    has_errors,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.targets import TargetEntry


class Planner(NamedTuple):
    evaluator: StackEvaluator
    contents: Contents
    history: History
    guards: Guards
    targets: TargetPlanner
    workers: Workers

    def plan(self, stacks: Sequence[Stack], intent: Intent, pinned: PinnedValues | None = None) -> Plan:
        live = [stack for stack in stacks if intent.previews or not stack.spec.suspend]
        evaluations = self.evaluator.evaluate_all(live, _for_a_plan(pinned))
        planned = self.workers.each("planning", lambda each: self._plan_stack(each, intent), evaluations)
        by_id = {plan.stack.id: plan for plan in with_rivals_refused(planned)}
        return Plan(
            [by_id.get(stack.id) or StackPlan(stack) for stack in stacks], list(half_marked_secrets(evaluations))
        )

    def plan_some_targets(
        self, stack: Stack, choose: Callable[[Stack], Sequence[TargetEntry]], intent: Intent, pinned: PinnedValues
    ) -> StackPlan:
        """They are chosen once the stack's values have rendered their settings. No other target is touched."""
        evaluation = self.evaluator.evaluate(stack, _for_a_plan(pinned))
        rendered = evaluation.stack or stack
        spec = rendered.spec.replaced(targets=list(choose(rendered)), deletion_policy="retain")
        return self._plan_stack(evaluation._replace(stack=rendered._replace(spec=spec)), intent)

    def delivery(self, evaluation: Evaluation, state: State, intent: Intent) -> Delivery:
        """The evaluation as a version, once this machine has passed the guards."""
        stack, store = evaluation.stack, self.history.store
        assert stack
        content = self.contents.of(evaluation)
        self.guards.check_machine(evaluation, content, state, intent)
        digest = self.history.digest_of(content, stack.owner, state)
        if digest == state.active:
            return Delivery(stack, evaluation, intent, content, digest)
        changes = changes_since(store.with_digest(stack.owner, state.active), content, self.history.keyring)
        changes = with_withholding(changes, evaluation, self.targets.marks)
        return Delivery(stack, evaluation, intent, content, digest, changes)

    def undelivered(self, stack: Stack) -> list[str]:
        """The variables that a remote run of the stack would not see as the manifest has them."""
        evaluation = self.evaluator.evaluate(stack, Request(shell=False, remote=True, validate=False))
        carriers = [entry for entry in stack.spec.targets if entry.capabilities.feeds_remote_runs]
        content = self.contents.of(evaluation)
        if not carriers:
            return [name for name, item in content.values.items() if not _is_set_remotely(name, item, evaluation)]
        delivery = Delivery(stack, evaluation, Intent(), content, content.digest(self.history.keyring))
        state = self.history.store.state(stack.owner)
        plans = [self.targets.plan(Assignment(entry, delivery, Mode.DELIVER), state) for entry in carriers]
        changes = (change for plan in plans for change in plan.changes if change.category != ITSELF)
        return sorted({change.name for change in changes if change.writes or change.action is Action.CONFLICT})

    def _plan_stack(self, evaluation: Evaluation, intent: Intent) -> StackPlan:
        assert evaluation.stack
        # Notes are left out: a target that cannot be reached says so itself.
        problems = [problem for problem in evaluation.problems if problem.severity != "note"]
        plan = StackPlan(evaluation.stack, [*problems, *unmarked_secrets(evaluation)])
        if evaluation.failed:
            return plan
        if unknowns := evaluation.unknowns():
            reasons = {name: value.reason for name, value in unknowns.items()}
            return plan._replace(unknowns=reasons, refusals=unknown_errors(evaluation))
        try:
            state = self.history.store.state(evaluation.stack.owner)
            plan = self._with_delivery(plan, self.delivery(evaluation, state, intent), state)
            found = self.guards.check_checkout(state, intent) if plan.pending else []
        except VarsmithError as cause:
            found = list(cause.problems)
        plan = plan._replace(problems=[*plan.problems, *found, *_masking_notes(plan, evaluation)])
        return plan._replace(delivery=None, targets=()) if has_errors(found) else plan

    def _with_delivery(self, plan: StackPlan, delivery: Delivery, state: State) -> StackPlan:
        owner, store = plan.stack.owner, self.history.store
        known = store.numbers(owner, delivery.digest)
        active = store.numbers(owner, state.active) if state.active else []
        return plan._replace(
            delivery=delivery,
            number=known[0] if known else store.next_number(owner),
            is_new=not known,
            active_digest=state.active,
            active_number=active[0] if active else None,
            targets=self.targets.plan_all(delivery, Mode.DELIVER, state),
        )


def _for_a_plan(pinned: PinnedValues | None) -> Request:
    return Request(shell=False, remote=True, pinned=pinned, shows=True)


def _masking_notes(plan: StackPlan, evaluation: Evaluation) -> list[Problem]:
    if evaluation.masked is None or plan.delivery is None:
        return []
    changes = [*plan.delivery.changes, *(change for target in plan.targets for change in target.changes)]
    return withheld_notes(evaluation.masked, sorted({change.name for change in changes}))


def _is_set_remotely(name: str, item: Item, evaluation: Evaluation) -> bool:
    """Whether the service gives this very value itself."""
    ranked = evaluation.variables.get(name)
    if ranked is None or ranked.value is None or ranked.winner is evaluation.local[name].winner:
        return False
    return ranked.value.same(item.value)
