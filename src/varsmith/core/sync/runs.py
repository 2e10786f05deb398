"""One stack's tasks, under the guards of `apply`, with the result logged against the version."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec import structs

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, PinnedValues, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.last_run import all_events
from varsmith.core.sync.comparison import changes_since
from varsmith.core.sync.differences import baseline_before, note_changes
from varsmith.core.sync.guards import Guards
from varsmith.core.sync.history import Ending, History
from varsmith.core.sync.ledger import Ledger
from varsmith.core.targets.delivery import Intent
from varsmith.core.tasks.listing import Goal
from varsmith.core.tasks.runner import Console, Manner, TaskRunner
from varsmith.core.tasks.sites import Site
from varsmith.core.versions.content import Content
from varsmith.core.versions.records import Event, State
from varsmith.language.problems import Problem, VarsmithError, has_errors
from varsmith.language.tuples import NamedTuple

NOT_APPLIED = ("declined", "outdated")  # the codes with which a run ends at the question


class Attempt(NamedTuple):
    goal: Goal
    evaluation: Evaluation
    site: Site
    manner: Manner
    intent: Intent
    pinned: PinnedValues | None = None  # the version that the command asks for
    partial: Sequence[str] = ()  # the flags that make it something other than a version
    mocks: Sequence[str] = ()  # the stacks whose outputs are mocked
    plan_id: str | None = None


class Runs(NamedTuple):
    evaluator: StackEvaluator
    contents: Contents
    history: History
    guards: Guards
    runner: TaskRunner

    def run(self, attempt: Attempt, console: Console, warn: Callable[[list[Problem]], None]) -> int | None:
        """The version's number. What is made of values that do not exist yet has none."""
        goal, evaluation = attempt.goal, attempt.evaluation
        stack, store = evaluation.stack, self.history.store
        assert stack
        assert goal is Goal.PLAN or not attempt.mocks
        # The shell's values reach the run, but never a version.
        recorded = self.evaluator.evaluate(stack, Request(shell=False, validate=False, pinned=attempt.pinned))
        content = self.contents.of(recorded)
        with store.lock(stack.owner):
            self.history.close_interrupted_run(stack.owner)
            ledger = Ledger(self.history, stack.owner, store.state(stack.owner))
            warn(self._pass_guards(attempt, content, ledger.state))
            begun = self._begin(attempt, stack.owner, None if recorded.unknowns() else content, ledger)
            failed_before = ledger.state.failed

            def approve(is_needed: bool) -> bool:
                if is_approved := console.approve(is_needed):
                    self._note_attempt(evaluation, content, begun, ledger)
                return is_approved

            ending, detail = Ending.FAILED, begun.detail
            try:
                manner = attempt.manner._replace(module_digest=content.module)
                self.runner.run(goal, evaluation, attempt.site, console._replace(approve=approve), manner)
            except VarsmithError as cause:
                ending = Ending.DECLINED if cause.code in NOT_APPLIED else Ending.FAILED
                detail = cause.problems[0].message
                raise
            else:
                ending, detail = Ending.SUCCEEDED, _detail(attempt, content)
                if attempt.partial:
                    ledger.state.failed = failed_before
                elif goal is not Goal.PLAN and not stack.spec.targets:  # if there are targets, they say what is active
                    ledger.state.active = begun.digest if goal is Goal.APPLY else None
                    ledger.state.failed = None
            finally:
                ledger.state.running = None
                if ending is Ending.DECLINED:
                    note_changes(begun, None, [])
                ledger.save(
                    structs.replace(begun, time=self.history.clock.timestamp(), outcome=ending.value, detail=detail)
                )
        return begun.version

    def _pass_guards(self, attempt: Attempt, content: Content, state: State) -> list[Problem]:
        """The warnings. A plan undoes nothing, so for it an old checkout is one of those."""
        self.guards.check_machine(attempt.evaluation, content, state, attempt.intent)
        behind = self.guards.check_checkout(state, attempt.intent)
        if attempt.goal is not Goal.PLAN and has_errors(behind):
            raise VarsmithError(*behind)
        return [problem._replace(severity="warning") for problem in behind]

    def _begin(self, attempt: Attempt, owner: str, content: Content | None, ledger: Ledger) -> Event:
        """Written before the first task: a store that cannot be written stops the run, and a kill leaves a trace."""
        event = self.history.event(
            f"run {attempt.goal}",
            Ending.FAILED,
            detail="interrupted",
            partial=list(attempt.partial),
            plan=attempt.plan_id,
            labels=attempt.evaluation.stack.labels if attempt.evaluation.stack else None,
        )
        if content is not None:
            event.digest = self.history.digest_of(content, owner, ledger.state)
            event.version = self.history.record_version(owner, content, event.digest)
            if attempt.goal is Goal.APPLY:
                self._note_changes(event, owner, content)
        ledger.state.running = event
        ledger.save()
        return event

    def _note_changes(self, event: Event, owner: str, content: Content) -> None:
        store, keyring = self.history.store, self.history.keyring
        baseline = baseline_before(event.action, all_events(store, owner))
        changes = []
        for number in baseline.versions:
            if number != event.version:
                changes += changes_since(store.numbered(owner, number) if number else None, content, keyring)
        note_changes(event, baseline.held, changes)

    def _note_attempt(self, evaluation: Evaluation, content: Content, begun: Event, ledger: Ledger) -> None:
        """Even an apply that fails may change much, which an older checkout must not undo."""
        state = ledger.state
        self.guards.note_machine(evaluation, state)
        if content.has_secrets:
            state.key = self.history.keyring.fingerprint
        if evaluation.stack and not evaluation.targets:
            state.failed, state.pin = begun.digest, evaluation.stack.spec.pin
        ledger.save()


def _detail(attempt: Attempt, content: Content) -> str:
    parts = [f"module commit {content.module_commit}"] if content.module_commit else []
    if attempt.partial:
        parts.append(f"with {', '.join(attempt.partial)}, so it is not the version as recorded")
    if attempt.mocks:
        parts.append(f"with mocks for {', '.join(attempt.mocks)}")
    if attempt.plan_id:
        parts.append(f"saved plan {attempt.plan_id}")
    return "; ".join(parts)
