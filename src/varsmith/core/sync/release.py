"""Giving up ownership, whether or not the stack still exists."""

from __future__ import annotations

from contextlib import suppress

from msgspec import structs

from varsmith.core.sources.modules import stack_module
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.sync.planner import plan_targets
from varsmith.core.sync.plans import Plan, StackPlan
from varsmith.core.targets.target import Delivery, Intent
from varsmith.core.versions.content import Content
from varsmith.language.problems import VarsmithError, failure, warning
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.schema import StackSpec


def plan_release(stack: Stack, session: Session, intent: Intent, *, delete: bool) -> StackPlan:
    """No source is read, so this works when they are gone."""
    evaluation = Evaluation(stack.title, stack)
    with suppress(VarsmithError):  # these only lend a policy and a backend's defaults
        evaluation.levels = session.project.levels(stack) if session.project else []
        if not session.confined or not (stack.spec.module and stack.spec.module.path):
            evaluation.module = stack_module(stack, session)
    plan = StackPlan(stack, deletes=delete)
    plan.delivery = Delivery(stack, evaluation, session, intent, Content({}, {}), "", [])
    plan.targets = plan_targets(plan, session.store.state(stack.owner))
    return plan


def former_stack(owner: str, stack: Stack | None) -> Stack:
    """Stands for a stack that no manifest holds. The store remembers its targets, or `stack` lends its own."""
    if stack is None:
        namespace, _, name = owner.rpartition("/")
        return Stack(name, namespace or None, {}, StackSpec(owner=owner))
    claimable = [target for target in stack.spec.targets if not (target.coder or target.job)]
    spec = structs.replace(stack.spec, owner=owner, targets=claimable)
    spec.__dict__.update(stack.spec.__dict__)
    return stack._replace(spec=spec)


def plan_owner_release(
    owner: str, stack: Stack | None, session: Session, intent: Intent, *, delete: bool
) -> list[StackPlan]:
    """With neither a stack nor a record to say where the owner wrote, every target in the project is searched."""
    if stack or session.store.state(owner).targets:
        return [plan_release(former_stack(owner, stack), session, intent, delete=delete)]
    stacks = session.project.stacks.values() if session.project else ()
    plans = [plan_release(former_stack(owner, each), session, intent, delete=delete) for each in stacks]
    seen: set[str] = set()
    for plan in plans:
        plan.targets = [
            target for target in plan.targets if target.id not in seen and (target.changes or target.failed)
        ]
        seen |= {target.id for target in plan.targets}
    if not seen:
        hint = "Name a stack whose targets to search, and give the owner in full, as NAMESPACE/STACK."
        raise failure("usage", f'nothing here is known to belong to "{owner}"', hint=hint)
    merged = next(plan for plan in plans if plan.targets)
    merged.targets = [target for plan in plans for target in plan.targets]
    return [merged]


def add_removed_stacks(plan: Plan, session: Session, intent: Intent) -> None:
    """Adds, to a whole project's plan, the stacks that asked for `deletionPolicy: delete` and have left it.

    Only the project's own store can say so: in a shared one, they may be another project's.
    """
    if session.store_address or session.project is None:
        return
    present = {stack.owner for stack in session.project.stacks.values()}
    states = {owner: session.store.state(owner) for owner in session.store.owners() if owner not in present}
    # A removed stack may only have been renamed, and its successor be failing or taking its targets over.
    unsettled = plan.failed
    busy = {target.id for stack in plan.stacks for target in stack.targets if target.pending}
    for owner, state in states.items():
        if state.deletes and state.targets and (unsettled or busy & state.targets.keys()):
            message = f"{owner} has left the project, but nothing of it is deleted until the other stacks are applied"
            plan.warnings.append(warning("removal-waits", message, hint=f"If it was renamed, set `owner: {owner}`."))
        elif state.deletes and state.targets:
            plan.stacks.append(plan_release(former_stack(owner, None), session, intent, delete=True))
