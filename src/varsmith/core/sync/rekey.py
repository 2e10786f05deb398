"""Moving claims and history to the current key. No value changes and no run starts, and every step can be repeated."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.session import Session
from varsmith.core.sync.history import close_interrupted_run, new_event
from varsmith.core.sync.planner import plan_targets, replan_target
from varsmith.core.sync.plans import StackPlan, TargetPlan
from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Delivery, Intent, Journal
from varsmith.core.versions.content import Content
from varsmith.core.versions.records import State
from varsmith.core.versions.rotation import alias_of, event_under_current_key, under_current_key
from varsmith.language.problems import Problem, VarsmithError, errors_in, has_errors, warning
from varsmith.model.manifest.project import Stack


class Rekeyed(NamedTuple):
    stack: str
    claims: int
    versions: int
    problems: list[Problem]


def rekey_stacks(stacks: Sequence[Stack], session: Session) -> list[Rekeyed]:
    return session.each("rekeying", lambda stack: _Rekeying(stack, session).run(), stacks)


class _Rekeying:
    def __init__(self, stack: Stack, session: Session) -> None:
        self.stack, self.owner, self.session = stack, stack.owner, session
        self.claims: list[Change] = []
        self.versions = 0
        self.problems: list[Problem] = []

    def run(self) -> Rekeyed:
        store, keyring = self.session.store, self.session.keyring
        try:
            with store.lock(self.owner):
                close_interrupted_run(self.owner, store)
                state = store.state(self.owner)
                if state.key:
                    keyring.require(state.key, "`apply --adopt` moves on without it")
                    # First, so that from here on a runner with only the old key stops before it writes.
                    if state.key != keyring.fingerprint:
                        state.key = keyring.fingerprint
                        store.save(self.owner, state)
                self.move_history(state)
                self.move_claims(state)
                if self.claims or self.versions:
                    outcome = "failed" if has_errors(self.problems) else "succeeded"
                    detail = f"to key {keyring.fingerprint}"
                    store.save(self.owner, state, new_event(self.session, "rekey", outcome=outcome, detail=detail))
        except VarsmithError as cause:
            self.problems += cause.problems
        problems = [problem._replace(stack=self.stack.title) for problem in self.problems]
        return Rekeyed(self.stack.title, len(self.claims), self.versions, problems)

    def move_history(self, state: State) -> None:
        store, keyring = self.session.store, self.session.keyring
        aliases, lost = {}, set()
        for number in store.numbers(self.owner):
            version = store.numbered(self.owner, number)
            if version is None or not version.keys:
                continue
            if (moved := under_current_key(version, keyring)) != version:
                store.replace(self.owner, moved)
                self.versions += 1
            if missing := moved.keys - {keyring.fingerprint}:
                lost |= missing
            elif alias := alias_of(moved, keyring):
                aliases[alias] = number
        store.rewrite_events(self.owner, lambda event: event_under_current_key(event, keyring))
        if aliases != state.aliases:
            state.aliases = aliases
            store.save(self.owner, state)
        if lost:
            message = f"some older versions stay under a key that is not here: {', '.join(sorted(lost))}"
            self.problems.append(
                warning("wrong-key", message, hint="Add it to VARSMITH_PREVIOUS_KEYS, if you have it.")
            )

    def move_claims(self, state: State) -> None:
        for planned in plan_targets(StackPlan(self.stack, delivery=self.delivery()), state):
            try:
                if planned.failed:
                    raise VarsmithError(*errors_in(planned.problems))
                self.problems += [problem for problem in planned.problems if problem.code == "conflict"]
                if planned.pending:
                    with self.session.lock(planned.id):
                        self.write(replan_target(planned, state), state)
            except VarsmithError as cause:
                self.problems += cause.problems

    def delivery(self) -> Delivery:
        """A secret cannot be read back, so only the stack's own values can tell what its claim is of."""
        project = self.session.project
        evaluation, content = Evaluation(self.stack.title, self.stack), Content({}, {})
        if project and project.stacks.get(self.stack.id) is self.stack and self.stack.spec.targets:
            evaluation = evaluate(self.stack, self.session, Request(shell=False, validate=False))
            if not evaluation.complete:
                raise VarsmithError(*(problem._replace(severity="error") for problem in evaluation.problems))
            content = content_of(evaluation, self.session)
        return Delivery(self.stack, evaluation, self.session, Intent("rekey"), content, "", [])

    def write(self, plan: TargetPlan, state: State) -> None:
        target = plan.target
        if plan.failed or target is None:
            raise VarsmithError(*errors_in(plan.problems))

        def save_notes() -> None:
            if record := state.targets.get(target.id):
                record.notes = deepcopy(target.notes)
                self.session.store.save(self.owner, state)

        target.apply(Journal(save_notes, lambda items: None, self.claims.append))
