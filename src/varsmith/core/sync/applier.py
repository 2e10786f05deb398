"""Carrying out a plan, one stack at a time under its lock."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec import structs

from varsmith.core.ports.workers import Turns, Workers
from varsmith.core.sync.comparison import changes_since
from varsmith.core.sync.differences import note_changes
from varsmith.core.sync.guards import Guards
from varsmith.core.sync.history import Ending, History, Witness, no_witness
from varsmith.core.sync.ledger import Ledger
from varsmith.core.sync.plans import StackPlan, TargetPlan
from varsmith.core.sync.results import Outcome, StackResult, TargetResult
from varsmith.core.sync.target_planner import TargetPlanner
from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Delivery, Purpose
from varsmith.core.targets.target import Pending
from varsmith.core.versions.records import Event, State
from varsmith.language.problems import (
    Problem,
    VarsmithError,
    errors_in,
    failure,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_STALE_HINT = "Nothing was written there. Plan again."
_LONGEST_ERROR = 500  # characters that a history keeps


class Applier(NamedTuple):
    history: History
    guards: Guards
    targets: TargetPlanner
    turns: Turns  # stacks that share a target take turns at it
    workers: Workers
    is_in_project: Callable[[Stack], bool]  # False if only -f names it: its later absence is no removal
    witness: Witness = no_witness

    def apply_all(self, plans: Sequence[StackPlan]) -> list[StackResult]:
        return self.workers.each("applying", self.apply, plans)

    def apply(self, plan: StackPlan, confirm: Callable[[], None] = lambda: None) -> StackResult:
        """Never raises for a stack's own faults. An idle one is left without a single write.

        `confirm` is called just before each target is written, and stops that by raising VarsmithError or Pending.
        """
        stack, store = plan.stack, self.history.store
        application = _Application(self, plan, confirm)
        try:
            self.history.notice_interrupted_run(stack.owner)
            if plan.suspended or plan.failed:
                self._record_retention(stack)
            if plan.delivery and (plan.pending or not self._is_recorded(plan)):
                with store.lock(stack.owner):
                    application.run(plan.delivery, store.state(stack.owner))
        except VarsmithError as cause:
            application.problems += cause.problems
        return application.result()

    def deletes_when_gone(self, stack: Stack) -> bool:
        return stack.spec.deletion_policy == "delete" and self.is_in_project(stack)

    def _record_retention(self, stack: Stack) -> None:
        """A switch to `deletionPolicy: retain` counts even if the stack is suspended or failing."""
        store = self.history.store
        if stack.spec.deletion_policy != "delete" and store.state(stack.owner).deletes:
            with store.lock(stack.owner):
                store.save(stack.owner, structs.replace(store.state(stack.owner), deletes=False))

    def _is_recorded(self, plan: StackPlan) -> bool:
        """Whether the store already says all that an apply with nothing to deliver would tell it."""
        state = self.history.store.state(plan.stack.owner)
        if plan.releases:
            return state.active is None and not state.targets
        if plan.failed:
            return True
        if plan.awaits_approval:
            has_version = (state.planned or state.active) == plan.digest
        else:
            has_version = state.active == plan.digest and state.planned is None
        has_settings = state.pin == plan.stack.spec.pin and state.deletes == self.deletes_when_gone(plan.stack)
        located = {each.id: each.record.spec for each in plan.targets if each.record}
        has_targets = located == {id: record.spec for id, record in state.targets.items()}
        return has_version and state.failed is None and has_settings and has_targets


class _Application:
    """One stack's, while it is being applied."""

    def __init__(self, applier: Applier, plan: StackPlan, confirm: Callable[[], None]) -> None:
        self._applier, self._plan, self._confirm = applier, plan, confirm
        self._number = plan.number or None
        self._results = [_untouched(target) for target in plan.targets]
        self.problems: list[Problem] = list(plan.refusals)

    def result(self) -> StackResult:
        plan = self._plan
        problems = [problem._replace(stack=plan.stack.title) for problem in self.problems]
        return StackResult(plan.stack.title, self._outcome(), self._number, plan.digest, self._results, problems)

    def run(self, delivery: Delivery, state: State) -> None:
        plan, history = self._plan, self._applier.history
        ledger = Ledger(history, plan.stack.owner, state)
        if not plan.releases:
            if state.active not in (plan.active_digest, plan.digest):
                raise failure("stale-plan", "another version was applied after this plan was made", hint=_STALE_HINT)
            self._number = history.record_version(plan.stack.owner, delivery.content, plan.digest)
        for index, target in enumerate(plan.targets):
            # A target that the stack has dropped goes last, and only once those that replace it are done.
            unfinished = any(each.outcome in (Outcome.FAILED, Outcome.PENDING) for each in self._results[:index])
            if not (target.leaving and not plan.releases and unfinished):
                self._results[index] = self._deliver(target, ledger)
        ledger.save(*self._conclude(delivery, state))

    def _outcome(self) -> Outcome:
        plan, outcomes = self._plan, {target.outcome for target in self._results}
        if self.problems or Outcome.FAILED in outcomes:
            return Outcome.FAILED
        if plan.delivery is None:
            return Outcome.SUSPENDED if plan.suspended else Outcome.FAILED
        if not plan.pending:
            return Outcome.UNCHANGED
        if Outcome.PENDING in outcomes:
            return Outcome.PENDING
        return Outcome.PLANNED if plan.awaits_approval else Outcome.APPLIED

    def _deliver(self, approved: TargetPlan, ledger: Ledger) -> TargetResult:
        if not approved.pending:
            if not approved.failed:
                ledger.note(approved.id, None if approved.leaving else approved.record)
            return _untouched(approved)
        writes: list[Change] = []
        try:
            with self._applier.turns.at(approved.id):
                opened = self._applier.targets.reopen(approved, ledger.state)
                if not opened.plan.writes() <= approved.writes():
                    raise failure("stale-plan", f"{approved.id} has changed since the plan was made", hint=_STALE_HINT)
                self._confirm()
                ledger.write(opened, writes.append)
        except Pending as waiting:
            return TargetResult(approved.id, Outcome.PENDING, str(waiting), writes)
        except VarsmithError as cause:
            self.problems += cause.problems
            return TargetResult(approved.id, Outcome.FAILED, cause.problems[0].message, writes)
        return TargetResult(approved.id, Outcome.APPLIED, opened.plan.awaiting, writes, bool(opened.plan.awaiting))

    def _conclude(self, delivery: Delivery, state: State) -> list[Event]:
        """Brings `state` up to date, and gives what to log."""
        plan, applier = self._plan, self._applier
        events = []
        if failed := [target for target in self._results if target.outcome is Outcome.FAILED]:
            # The operator's retries log nothing, unless they wrote.
            if state.failed != plan.digest or delivery.intent.retry or state.writes:
                event = self._event(delivery, Ending.FAILED, state, ", ".join(target.id for target in failed))
                event.errors = [f"{target.id}: {target.detail[:_LONGEST_ERROR]}" for target in failed]
                events.append(event)
            state.failed, state.writes = plan.digest or None, []
        elif not any(target.outcome is Outcome.PENDING for target in self._results):
            reached = (state.planned or state.active) if plan.awaits_approval else state.active
            if plan.releases or reached != plan.digest or state.writes:
                events.append(
                    self._event(delivery, Ending.PLANNED if plan.awaits_approval else Ending.SUCCEEDED, state)
                )
            if plan.awaits_approval:
                state.planned = plan.digest
            else:
                state.active, state.planned = plan.digest or None, None
            state.failed, state.writes = None, []
            planned = {target.id for target in plan.targets}
            state.targets = {id: record for id, record in state.targets.items() if id in planned}
        if not plan.releases:
            state.pin, state.deletes = plan.stack.spec.pin, applier.deletes_when_gone(plan.stack)
            state.key = applier.history.keyring.fingerprint if delivery.content.has_secrets else None
            if delivery.intent.purpose is Purpose.APPLY:
                applier.guards.note_machine(delivery.evaluation, state)
        return events

    def _event(self, delivery: Delivery, ending: Ending, state: State, detail: str = "") -> Event:
        """`state` is still as the delivery found it, but for its writes."""
        plan, purpose = self._plan, delivery.intent.purpose
        event = self._applier.history.event(purpose, ending, detail=detail, writes=state.writes)
        if not plan.releases:
            event.version, event.digest, event.labels = self._number, delivery.digest, plan.stack.labels
        if not plan.releases and purpose is not Purpose.DESTROY:
            previous = self._number if state.active == plan.digest else plan.active_number
            note_changes(event, previous, self._changes(delivery, state))
        self._applier.witness(delivery, event, state)
        return event

    def _changes(self, delivery: Delivery, state: State) -> list[Change]:
        """Since the active version, and since a failed one, of which the targets may hold a part."""
        history = self._applier.history
        changes = [] if state.active == delivery.digest else list(delivery.changes)
        if state.failed != delivery.digest and (
            failed := history.store.with_digest(delivery.stack.owner, state.failed)
        ):
            changes += changes_since(failed, delivery.content, history.keyring)
        return changes


def _untouched(plan: TargetPlan) -> TargetResult:
    if plan.failed:
        return TargetResult(plan.id, Outcome.FAILED, errors_in(plan.problems)[0].message)
    outcome = Outcome.SKIPPED if plan.pending else Outcome.UNCHANGED
    return TargetResult(plan.id, outcome, plan.awaiting, awaits_approval=bool(plan.awaiting))
