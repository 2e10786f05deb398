"""What `apply` would change. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy

from varsmith.core.stacks.advice import half_marked_secrets, unmarked_secrets
from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Request
from varsmith.core.stacks.evaluator import evaluate_all
from varsmith.core.stacks.session import Session
from varsmith.core.sync.comparison import changes_since
from varsmith.core.sync.guards import check_checkout, check_machine
from varsmith.core.sync.plans import Plan, StackPlan, TargetPlan
from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.kinds import kind_of, open_target
from varsmith.core.targets.target import Delivery, Intent
from varsmith.core.versions.records import State
from varsmith.core.versions.rotation import version_digest
from varsmith.language.problems import VarsmithError, error, failure, has_errors
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.references import local_references
from varsmith.model.manifest.targets import Target as TargetEntry


def plan_stacks(stacks: Sequence[Stack], session: Session, intent: Intent, hold: PinnedValues | None = None) -> Plan:
    live = [stack for stack in stacks if intent.previews or not stack.spec.suspend]
    evaluations = evaluate_all(live, session, Request(shell=False, remote=True, hold=hold))
    planned = {
        plan.stack.id: plan for plan in session.each("planning", lambda each: _plan(each, session, intent), evaluations)
    }
    warnings = list(half_marked_secrets(evaluations))
    return Plan([planned.get(stack.id) or StackPlan(stack) for stack in stacks], warnings)


def _plan(evaluation: Evaluation, session: Session, intent: Intent) -> StackPlan:
    stack = evaluation.stack
    assert stack
    # A target that cannot be reached says so itself.
    problems = [problem for problem in evaluation.problems if problem.severity != "note"]
    plan = StackPlan(stack, [*problems, *unmarked_secrets(evaluation)])
    if evaluation.failed:
        return plan
    try:
        content = content_of(evaluation, session)
        store = session.store
        state = store.state(stack.owner)
        check_machine(evaluation, content, state, session, intent)
        digest = version_digest(content, stack.owner, state, store, session.keyring)
        known = store.numbers(stack.owner, digest)
        plan.number, plan.is_new = (known[0], False) if known else (store.next_number(stack.owner), True)
        plan.active_digest = state.active
        plan.active_number = next(iter(store.numbers(stack.owner, state.active)), None) if state.active else None
        changes = (
            []
            if digest == state.active
            else changes_since(store.with_digest(stack.owner, state.active), content, session)
        )
        plan.delivery = Delivery(stack, evaluation, session, intent, content, digest, changes)
        plan.targets = plan_targets(plan, state)
        if plan.pending:
            plan.problems += check_checkout(state, session, intent)
    except VarsmithError as cause:
        plan.problems += cause.problems
    if has_errors(plan.problems):
        plan.delivery, plan.targets = None, []
    return plan


def plan_targets(plan: StackPlan, state: State) -> list[TargetPlan]:
    """The stack's targets, then those that only the store remembers and that it must now give up."""
    assert plan.delivery
    stack = plan.stack
    targets = [_plan_target(entry, plan.delivery, state, plan.deletes) for entry in stack.spec.targets]
    ids = [target.id for target in targets]
    for target in targets:
        if target.target and ids.count(target.id) > 1:
            target.problems.append(error("manifest", f"{target.id} is listed twice", stack.spec.at("targets")))
    deletes = plan.deletes if plan.deletes is not None else stack.spec.deletion_policy == "delete" or None
    if plan.delivery.intent.action == "rekey":
        deletes = False  # claims stay in a dropped target, and must move too
    # A target that could not be opened has no id, and must not be taken for a removed one.
    if deletes is not None and all(target.target for target in targets):
        for id, record in state.targets.items():
            if id not in ids:
                # In a cluster, a stack's author can write its store too, so a record may not lead elsewhere.
                namespace = stack.namespace if plan.delivery.session.confined else record.namespace
                moved = plan.delivery._replace(stack=stack._replace(namespace=namespace))
                targets.append(_plan_target(decode(from_plain(record.spec), TargetEntry), moved, state, deletes))
    return targets


def replan_target(earlier: TargetPlan, state: State) -> TargetPlan:
    """The same target, read again."""
    assert earlier.target
    return _plan_target(earlier.target.entry, earlier.target.delivery, state, earlier.deletes, fresh=True)


def _plan_target(
    entry: TargetEntry, delivery: Delivery, state: State, deletes: bool | None, fresh: bool = False
) -> TargetPlan:
    plan = TargetPlan(kind_of(entry), deletes=deletes)
    try:
        if delivery.session.confined and any(local_references(entry)):  # a release evaluates nothing that would tell
            raise failure("refused", f"a {plan.id} target needs files or an environment, and the operator lends none")
        plan.target = target = open_target(entry, delivery)
        plan.id, target.fresh = target.id, fresh
        if record := state.targets.get(target.id):
            target.notes = deepcopy(record.notes)
        if delivery.intent.action == "rekey":
            plan.changes = target.plan_rekey()
        else:
            plan.changes = target.plan() if deletes is None else target.plan_release(delete=deletes)
        plan.problems = target.problems
    except VarsmithError as cause:
        plan.problems = list(cause.problems)
    return plan


def undelivered(stack: Stack, session: Session) -> list[str]:
    """The variables that the stack's workspace would not see as the manifest has them."""
    evaluation = evaluate_all([stack], session, Request(shell=False, remote=True, validate=False))[0]
    carriers = [entry for entry in stack.spec.targets if entry.workspace or entry.variable_set or entry.file]
    content = content_of(evaluation, session)
    if not carriers:
        seen = evaluation.variables
        return [
            name
            for name, item in content.values.items()
            if not (
                name in seen
                and (there := seen[name].value)
                and seen[name].winner is not evaluation.local[name].winner
                and there.same(item.value)
            )
        ]
    delivery = Delivery(stack, evaluation, session, Intent(), content, content.digest(session.keyring), [])
    plans = [_plan_target(entry, delivery, session.store.state(stack.owner), None) for entry in carriers]
    return sorted(
        {
            change.name
            for plan in plans
            for change in plan.changes
            if change.category != ITSELF and (change.writes or change.action == "conflict")
        }
    )
