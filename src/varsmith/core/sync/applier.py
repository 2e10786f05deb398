"""Carrying out a plan, one stack at a time under its lock."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy

from msgspec import structs

from varsmith.core.stacks.session import Session
from varsmith.core.sync.guards import note_machine
from varsmith.core.sync.history import new_event, notice_interrupted_run, record_version
from varsmith.core.sync.planner import replan_target
from varsmith.core.sync.plans import StackPlan, StackResult, TargetPlan, TargetResult
from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Journal, Pending, Target
from varsmith.core.versions.content import Item, seal
from varsmith.core.versions.records import Event, State, TargetRecord
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.model.manifest.discover import manifest_files
from varsmith.model.manifest.project import Stack

_STALE_HINT = "Nothing was written there. Plan again."
_MOST_WRITES_LOGGED = 100


def apply_stacks(plans: Sequence[StackPlan], session: Session) -> list[StackResult]:
    return session.each("applying", lambda plan: apply_stack(plan, session), plans)


def apply_stack(plan: StackPlan, session: Session, confirm: Callable[[], None] = lambda: None) -> StackResult:
    """Never raises for a stack's own faults. An idle one is left without a single write.

    `confirm` is called just before each target is written, and stops that by raising VarsmithError.
    """
    result = StackResult(plan.stack.title, "unchanged", plan.number or None, plan.digest)
    if plan.delivery is None:
        result.outcome = "suspended" if plan.suspended else "failed"
    result.targets = [_idle(target) for target in plan.targets]
    try:
        notice_interrupted_run(plan.stack.owner, session.store)
        if plan.suspended or plan.failed:
            _record_retention(plan.stack, session)
        if plan.delivery and (plan.pending or not _is_recorded(plan, session)):
            with session.store.lock(plan.stack.owner):
                _Application(plan, session, result, confirm).run()
    except VarsmithError as cause:
        result.problems += (problem._replace(stack=result.stack) for problem in cause.problems)
    outcomes = {target.outcome for target in result.targets}
    if result.problems or "failed" in outcomes:
        result.outcome = "failed"
    elif plan.pending:
        result.outcome = "pending" if "pending" in outcomes else "planned" if plan.awaits_approval else "applied"
    return result


def _deletes_when_gone(stack: Stack, session: Session) -> bool:
    """A stack that only -f names is absent from the project without having left it."""
    root, document = session.project and session.project.root, stack.spec.at().document
    if stack.spec.deletion_policy != "delete" or not (root and document):
        return False
    return document.path in session.once("own manifests", lambda: set(map(real_path, manifest_files(root))))


def _record_retention(stack: Stack, session: Session) -> None:
    """Whatever else holds a stack up, its change of mind about deletion must count."""
    store = session.store
    if stack.spec.deletion_policy != "delete" and store.state(stack.owner).deletes:
        with store.lock(stack.owner):
            store.save(stack.owner, structs.replace(store.state(stack.owner), deletes=False))


def _idle(plan: TargetPlan) -> TargetResult:
    if plan.failed:
        return TargetResult(plan.id, "failed", errors_in(plan.problems)[0].message)
    return TargetResult(
        plan.id, "skipped" if plan.pending else "unchanged", plan.target.awaiting if plan.target else ""
    )


def _is_recorded(plan: StackPlan, session: Session) -> bool:
    """Whether the store already says all that an apply with nothing to deliver would tell it."""
    state, spec = session.store.state(plan.stack.owner), plan.stack.spec
    if plan.deletes is not None:
        return state.active is None and not state.targets
    if plan.failed:
        return True
    reached = (state.planned or state.active) if plan.awaits_approval else None if state.planned else state.active
    settled = (reached, state.failed, state.pin, state.deletes) == (
        plan.digest,
        None,
        spec.pin,
        _deletes_when_gone(plan.stack, session),
    )
    located = {each.id: each.target.locator() for each in plan.targets if each.target}
    return settled and located == {id: record.spec for id, record in state.targets.items()}


class _Application:
    def __init__(self, plan: StackPlan, session: Session, result: StackResult, confirm: Callable[[], None]) -> None:
        assert plan.delivery
        self.confirm = confirm
        self.plan, self.delivery, self.session, self.result = plan, plan.delivery, session, result
        self.owner = plan.stack.owner
        self.state = session.store.state(self.owner)
        self.saved: State = deepcopy(self.state)

    def save(self, *events: Event) -> None:
        if events or self.state != self.saved:
            self.session.store.save(self.owner, self.state, *events)
            self.saved = deepcopy(self.state)

    def run(self) -> None:
        plan = self.plan
        if plan.deletes is None:
            if self.state.active not in (plan.active_digest, plan.digest):
                raise failure("stale-plan", "another version was applied after this plan was made", hint=_STALE_HINT)
            self.result.number = record_version(self.owner, self.delivery.content, plan.digest, self.session)
        self.result.targets = []
        for target in plan.targets:
            # A target that the stack has dropped goes last, and only once those that replace it are done.
            unfinished = any(each.outcome in ("failed", "pending") for each in self.result.targets)
            waits = target.leaving and plan.deletes is None and unfinished
            self.result.targets.append(_idle(target) if waits else self.deliver(target))
        self.conclude()

    def deliver(self, approved: TargetPlan) -> TargetResult:
        if not approved.pending:
            if approved.target and not approved.failed:
                self.note(approved.target, leaving=approved.leaving)
            return _idle(approved)
        writes: list[Change] = []
        try:
            # Stacks that share a target take turns, each reading it again first.
            with self.session.lock(approved.id):
                current = replan_target(approved, self.state)
                if current.failed or current.target is None:
                    raise VarsmithError(*errors_in(current.problems))
                if not current.writes() <= approved.writes():
                    raise failure("stale-plan", f"{approved.id} has changed since the plan was made", hint=_STALE_HINT)
                self.confirm()
                self.write(current, current.target, writes)
        except Pending as waiting:
            return TargetResult(approved.id, "pending", str(waiting), writes)
        except VarsmithError as cause:
            self.result.problems += (problem._replace(stack=self.result.stack) for problem in cause.problems)
            return TargetResult(approved.id, "failed", cause.problems[0].message, writes)
        return TargetResult(approved.id, "applied", current.target.awaiting, writes)

    def write(self, plan: TargetPlan, target: Target, writes: list[Change]) -> None:
        def wrote(change: Change) -> None:
            writes.append(change)
            if len(self.state.writes) < _MOST_WRITES_LOGGED:
                self.state.writes.append(f"{target.id}: {change.action} {change.name}")

        def save_notes() -> None:
            self.note(target)
            self.save()

        def back_up(items: dict[str, Item]) -> None:
            sealed = {name: seal(name, item, self.session.keyring) for name, item in items.items()}
            self.save(new_event(self.session, "backup", detail=target.id, replaced=sealed))

        try:
            if plan.pending:
                target.apply(Journal(save_notes, back_up, wrote))
        finally:
            self.note(target)
        self.note(target, leaving=plan.leaving)

    def note(self, target: Target, *, leaving: bool = False) -> None:
        if leaving:
            self.state.targets.pop(target.id, None)
        else:
            namespace = target.delivery.stack.namespace
            self.state.targets[target.id] = TargetRecord(
                spec=target.locator(), namespace=namespace, notes=deepcopy(target.notes)
            )

    def conclude(self) -> None:
        plan, state, session, action = self.plan, self.state, self.session, self.delivery.intent.action
        outcomes = {target.outcome for target in self.result.targets}
        failed = ", ".join(target.id for target in self.result.targets if target.outcome == "failed")
        version = {"version": self.result.number, "digest": plan.digest} if plan.deletes is None else {}
        events = []
        if failed:
            # The operator's retries log nothing, unless they wrote.
            if state.failed != plan.digest or self.delivery.intent.retry or state.writes:
                events.append(
                    new_event(session, action, outcome="failed", detail=failed, writes=state.writes, **version)
                )
            state.failed, state.writes = plan.digest or None, []
        elif "pending" not in outcomes:
            outcome = "planned" if plan.awaits_approval else "succeeded"
            reached = (state.planned or state.active) if plan.awaits_approval else state.active
            if plan.deletes is not None or reached != plan.digest or state.writes:
                events.append(new_event(session, action, outcome=outcome, writes=state.writes, **version))
            if plan.awaits_approval:
                state.planned = plan.digest
            else:
                state.active, state.planned = plan.digest or None, None
            state.failed, state.writes = None, []
            state.targets = {
                id: record for id, record in state.targets.items() if id in {each.id for each in plan.targets}
            }
        if plan.deletes is None:
            spec = plan.stack.spec
            state.pin, state.deletes = spec.pin, _deletes_when_gone(plan.stack, session)
            state.key = session.keyring.fingerprint if self.delivery.content.has_secrets else None
            if action == "apply":
                note_machine(self.delivery.evaluation, state, session)
        self.save(*events)
