"""Delivering a stack whose inputs have settled, or cleaning up after one that is being deleted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable

from varsmith.core.ownership.actions import Action
from varsmith.core.resolution.offers import Tier
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Secrets
from varsmith.core.sync.plans import StackPlan
from varsmith.core.targets.delivery import Intent, Purpose
from varsmith.core.targets.target import Pending
from varsmith.fronts.operator.events import delivery_events
from varsmith.fronts.operator.resources import is_deleting, manifest_stamp
from varsmith.fronts.operator.settling import Settling, Unsettled
from varsmith.fronts.operator.stack_resource import StackResource
from varsmith.fronts.operator.verdicts import NOTHING_TO_DO, ReadyReason, Verdict, verdict_of
from varsmith.fronts.wiring.delivery import Deliverers
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.providers.kubernetes.footprint import footprint_of
from varsmith.providers.kubernetes.store import applied_digest

Gate = Callable[[Hashable, float], Verdict | None]  # takes what is to be delivered, and when that was read


def needs_clean_up(stack: Stack) -> bool:
    has_claims = any(entry.capabilities.is_shared for entry in stack.spec.targets)
    return bool(footprint_of(stack).destroyers) or (has_claims and stack.spec.deletion_policy == "delete")


class Work(NamedTuple):
    resource: StackResource
    stack: Stack
    deliverers: Deliverers
    intent: Intent
    settling: Settling
    may_run_jobs: bool

    def deliver(self, read_at: float, gate: Gate | None) -> Verdict:
        self._permit_jobs()
        plan = self.deliverers.planner.plan([self.stack], self.intent).stacks[0]
        if gate or plan.failed or not plan.pending:  # no write to a target is sure to follow, and to check the guesses
            self.resource.verify()
        if plan.delivery:
            has_history = plan.number > 1 or plan.active_digest is not None
            offers = _losable_offers(plan.delivery.evaluation)
            self.settling.require_grace(offers, read_at, writes=plan.pending, has_history=has_history)
        if gate and _needs_its_turn(plan) and (waiting := gate((plan.digest, self.settling.since), read_at)):
            return waiting
        verdict = self._apply(plan)
        # A stack adopts only once, or two would take a variable from each other for ever.
        if self.intent.adopt and not (verdict.failed or self.stack.spec.suspend):
            self.resource.end_adoption()
        return verdict

    def clean_up(self) -> Verdict:
        destroys = bool(footprint_of(self.stack).destroyers)
        deletes = self.stack.spec.deletion_policy == "delete"
        if self.stack.spec.suspend and (destroys or deletes):
            return Verdict(ReadyReason.SUSPENDED, "the deletion waits until the stack is no longer suspended")
        verdict = self._destroy() if destroys else NOTHING_TO_DO
        if deletes and verdict.reason is ReadyReason.RECONCILED:
            return self._apply(self.deliverers.releaser.plan(self.stack, self.intent, delete=True))
        return verdict

    def _destroy(self) -> Verdict:
        """With the values that were last applied."""
        stack, store = self.stack, self.deliverers.history.store
        applied = applied_digest(store.state(stack.owner))
        if not applied:
            return NOTHING_TO_DO
        self._permit_jobs()
        pinned = PinnedValues(store.named(stack.owner, applied), Secrets.OLD)
        intent = self.intent._replace(purpose=Purpose.DESTROY)
        planner = self.deliverers.planner
        return self._apply(planner.plan_some_targets(stack, lambda each: footprint_of(each).destroyers, intent, pinned))

    def _permit_jobs(self) -> None:
        if not self.may_run_jobs and footprint_of(self.stack).runs_jobs:
            message = "a Job in the operator's own namespace could read the key that serves every other"
            raise failure("refused", message, hint="Move the stack to another namespace.")

    def _apply(self, plan: StackPlan) -> Verdict:
        is_superseded = False

        def confirm() -> None:
            nonlocal is_superseded
            is_superseded = is_superseded or not self._still_stands()
            if is_superseded:
                raise Pending("the stack has changed")

        result = self.deliverers.applier.apply(plan, confirm)
        self.resource.post(delivery_events(plan, result))
        if is_superseded:
            self.settling.note_superseded()
            raise Unsettled(0)
        return verdict_of(plan, result)

    def _still_stands(self) -> bool:
        """An overdue delivery passes over an edit, but never a deletion or a suspension."""
        current = self.resource.read_again()
        if current is None:
            return False
        if manifest_stamp(current) == manifest_stamp(self.resource.body):
            return True
        is_stopped = is_deleting(current) or (current.get("spec") or {}).get("suspend")
        return self.settling.is_overdue and not is_stopped


def _needs_its_turn(plan: StackPlan) -> bool:
    """Restoring the version that it holds needs no leave, and neither does following what it has started."""
    if plan.delivery is None:
        return bool(plan.unknowns)
    actions = {change.action for target in plan.targets for change in target.changes if change.writes}
    return plan.pending and plan.digest != plan.active_digest and actions != {Action.FOLLOW}


def _losable_offers(evaluation: Evaluation) -> Counter[object]:
    """Without an optional source, no offer can be lost in silence."""
    if not any(source.optional for level in evaluation.levels for source in level.spec.vars_from):
        return Counter()
    return Counter((offer.supplier, offer.name) for offer in evaluation.offers if offer.tier is Tier.MANIFEST)
