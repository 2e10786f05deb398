"""Moving claims and history to the current key. No value changes and no run starts, and every step can be repeated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import deepcopy

from msgspec import structs

from varsmith.core.ports.workers import Turns
from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.sync.history import Ending, History
from varsmith.core.sync.ledger import Ledger
from varsmith.core.sync.target_planner import OpenedTarget, TargetPlanner
from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Delivery, Intent, Mode, Purpose
from varsmith.core.targets.target import Journal
from varsmith.core.versions.content import Content
from varsmith.core.versions.rotation import alias_of, event_under_current_key, under_current_key
from varsmith.language.problems import (
    Problem,
    VarsmithError,
    has_errors,
    warning,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project, Stack


class Rekeyed(NamedTuple):
    stack: str
    claims: int
    versions: int
    problems: Sequence[Problem]


class Rekeyer(NamedTuple):
    project: Project
    evaluator: StackEvaluator
    contents: Contents
    history: History
    targets: TargetPlanner
    turns: Turns

    def rekey(self, stack: Stack) -> Rekeyed:
        """Never raises for the stack's own faults."""
        store, owner = self.history.store, stack.owner
        claims: list[Change] = []
        versions, problems = 0, list[Problem]()
        try:
            with store.lock(owner):
                self.history.close_interrupted_run(owner)
                ledger = Ledger(self.history, owner, store.state(owner))
                self._retire_key(ledger)
                versions, problems = self._move_history(owner, ledger)
                problems += self._move_claims(stack, ledger, claims.append)
                if claims or versions:
                    ending = Ending.FAILED if has_errors(problems) else Ending.SUCCEEDED
                    detail = f"to key {self.history.keyring.fingerprint}"
                    ledger.save(self.history.event(Purpose.REKEY, ending, detail=detail))
        except VarsmithError as cause:
            problems += cause.problems
        return Rekeyed(stack.title, len(claims), versions, [each._replace(stack=stack.title) for each in problems])

    def _retire_key(self, ledger: Ledger) -> None:
        """First, so that from here on a runner with only the old key stops before it writes."""
        if ledger.state.key:
            self.history.keyring.require(ledger.state.key, "`apply --adopt` moves on without it")
            ledger.state.key = self.history.keyring.fingerprint
            ledger.save()

    def _move_history(self, owner: str, ledger: Ledger) -> tuple[int, list[Problem]]:
        """How many versions were sealed anew."""
        store, keyring = self.history.store, self.history.keyring
        aliases, lost, count = {}, set(), 0
        for number in store.numbers(owner):
            version = store.numbered(owner, number)
            if version is None or not version.keys:
                continue
            if (moved := under_current_key(version, keyring)) != version:
                store.replace(owner, moved)
                count += 1
            if missing := moved.keys - {keyring.fingerprint}:
                lost |= missing
            elif alias := alias_of(moved, keyring):
                aliases[alias] = number
        store.rewrite_events(owner, lambda event: event_under_current_key(event, keyring))
        ledger.state.aliases = aliases
        ledger.save()
        if not lost:
            return count, []
        message = f"some older versions stay under a key that is not here: {', '.join(sorted(lost))}"
        return count, [warning("wrong-key", message, hint="Add it to VARSMITH_PREVIOUS_KEYS, if you have it.")]

    def _move_claims(self, stack: Stack, ledger: Ledger, tell: Callable[[Change], None]) -> list[Problem]:
        problems: list[Problem] = []
        for planned in self.targets.plan_all(self._delivery(stack), Mode.REKEY, ledger.state):
            problems += [each for each in planned.problems if each.severity == "error" or each.code == "conflict"]
            if planned.pending:
                try:
                    with self.turns.at(planned.id):
                        self._write(self.targets.reopen(planned, ledger.state), ledger, tell)
                except VarsmithError as cause:
                    problems += cause.problems
        return problems

    def _delivery(self, stack: Stack) -> Delivery:
        """A secret cannot be read back, so only the stack's own values can tell what its claim is of."""
        intent = Intent(Purpose.REKEY)
        if self.project.stacks.get(stack.id) is not stack or not stack.spec.targets:
            return Delivery(stack, Evaluation(stack.title, stack), intent, Content({}, {}))
        evaluation = self.evaluator.evaluate(stack, Request(shell=False, validate=False))
        if not evaluation.complete:
            raise VarsmithError(*(problem._replace(severity="error") for problem in evaluation.problems))
        return Delivery(stack, evaluation, intent, self.contents.of(evaluation))

    def _write(self, opened: OpenedTarget, ledger: Ledger, tell: Callable[[Change], None]) -> None:
        """A target that the store does not know stays unknown to it: nothing was delivered from here."""
        notes = deepcopy(dict(opened.proposal.notes))

        def save_notes() -> None:
            if record := ledger.state.targets.get(opened.target.id):
                ledger.note(opened.target.id, structs.replace(record, notes=deepcopy(notes)))
                ledger.save()

        if opened.plan.pending:
            opened.target.apply(opened.proposal, Journal(notes, save_notes, lambda items: None, tell))
