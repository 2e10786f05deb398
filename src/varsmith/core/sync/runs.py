"""`run`, under the guards of `apply`, with its result logged against the version."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from msgspec import structs

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.sync.guards import Guards
from varsmith.core.sync.history import Ending, History
from varsmith.core.sync.ledger import Ledger
from varsmith.core.targets.delivery import Intent
from varsmith.core.tasks.listing import Goal
from varsmith.core.tasks.runner import Console, TaskRunner
from varsmith.core.versions.content import Content
from varsmith.core.versions.records import Event, State
from varsmith.language.problems import (
    Problem,
    VarsmithError,
    has_errors,
)
from varsmith.model.manifest.project import Stack


class Runs(NamedTuple):
    evaluator: StackEvaluator
    contents: Contents
    history: History
    guards: Guards
    runner: TaskRunner

    def run(
        self,
        goal: Goal,
        evaluation: Evaluation,
        intent: Intent,
        console: Console,
        warn: Callable[[list[Problem]], None],
    ) -> None:
        stack, store = evaluation.stack, self.history.store
        assert stack
        site = self.runner.site_for(evaluation)
        # The shell's values reach the run, but never a version.
        content = self.contents.of(self.evaluator.evaluate(stack, Request(shell=False, validate=False)))
        with store.lock(stack.owner):
            self.history.close_interrupted_run(stack.owner)
            ledger = Ledger(self.history, stack.owner, store.state(stack.owner))
            warn(self._pass_guards(goal, evaluation, content, ledger.state, intent))
            begun = self._begin(goal, stack, content, ledger)

            def approve() -> bool:
                if is_approved := console.approve():
                    self._note_attempt(evaluation, content, begun, ledger)
                return is_approved

            ending, detail = Ending.FAILED, begun.detail
            try:
                self.runner.run(goal, evaluation, site, console._replace(approve=approve))
            except VarsmithError as cause:
                ending = Ending.DECLINED if cause.code == "declined" else Ending.FAILED
                detail = cause.problems[0].message
                raise
            else:
                ending = Ending.SUCCEEDED
                detail = f"module commit {content.module_commit}" if content.module_commit else ""
                if goal is not Goal.PLAN and not stack.spec.targets:  # where there are targets, they say what is active
                    ledger.state.active = begun.digest if goal is Goal.APPLY else None
                    ledger.state.failed = None
            finally:
                ledger.state.running = None
                ledger.save(
                    structs.replace(begun, time=self.history.clock.timestamp(), outcome=ending.value, detail=detail)
                )

    def _pass_guards(
        self, goal: Goal, evaluation: Evaluation, content: Content, state: State, intent: Intent
    ) -> list[Problem]:
        """The warnings. A plan undoes nothing, so for it an old checkout is one of those."""
        self.guards.check_machine(evaluation, content, state, intent)
        behind = self.guards.check_checkout(state, intent)
        if goal is not Goal.PLAN and has_errors(behind):
            raise VarsmithError(*behind)
        return [problem._replace(severity="warning") for problem in behind]

    def _begin(self, goal: Goal, stack: Stack, content: Content, ledger: Ledger) -> Event:
        """Written before the first task: a store that cannot be written stops the run, and a kill leaves a trace."""
        digest = self.history.digest_of(content, stack.owner, ledger.state)
        number = self.history.record_version(stack.owner, content, digest)
        event = self.history.event(f"run {goal}", Ending.FAILED, detail="interrupted", version=number, digest=digest)
        ledger.state.running = event
        ledger.save()
        return event

    def _note_attempt(self, evaluation: Evaluation, content: Content, begun: Event, ledger: Ledger) -> None:
        """Even an apply that fails may change much, which an older checkout must not undo."""
        state = ledger.state
        self.guards.note_machine(evaluation, state)
        if content.has_secrets:
            state.key = self.history.keyring.fingerprint
        if evaluation.stack and not evaluation.targets:
            state.failed, state.pin = begun.digest, evaluation.stack.spec.pin
        ledger.save()
