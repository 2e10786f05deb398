"""One stack's part in `run`: its values as they are when its turn comes, and what may stop it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from varsmith.core.stacks.awaited import awaited_stacks, unknown_errors
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.last_run import last_run
from varsmith.core.stacks.upstream import Upstream
from varsmith.core.stacks.withholding import withheld_notes
from varsmith.core.sync.history import Ending
from varsmith.core.sync.run_orders import RunOrder, RunOutcome, RunResult, Watcher
from varsmith.core.sync.runs import Attempt, Runs
from varsmith.core.sync.saved_plans import SavedPlan, inputs_of, require_same_inputs
from varsmith.core.sync.standing import Gate
from varsmith.core.tasks.changes import NO_CHANGES, Changes
from varsmith.core.tasks.listing import Goal
from varsmith.core.tasks.runner import Console, Manner
from varsmith.language.problems import VarsmithError, errors_in, failure
from varsmith.model.manifest.project import Stack

_DONE = {Goal.PLAN: RunOutcome.PLANNED, Goal.APPLY: RunOutcome.APPLIED, Goal.DESTROY: RunOutcome.DESTROYED}
_MOST_NAMED = 10


class StackRun:
    def __init__(
        self, stack: Stack, order: RunOrder, runs: Runs, upstream: Upstream, gate: Gate, watcher: Watcher
    ) -> None:
        self._stack, self._order, self._runs = stack, order, runs
        self._upstream, self._gate, self._watcher = upstream, gate, watcher
        self._pinned = order.named.get(stack.id)
        self._changes: Changes | None = None
        self._plan: bytes | None = None
        self._mocks: Sequence[str] = ()

    def run(self) -> RunResult:
        """Never raises for the stack's own faults."""
        while True:
            try:
                return self._attempt()
            except VarsmithError as cause:
                first = (errors_in(cause.problems) or cause.problems)[0]
                if cause.code == "outdated":
                    self._watcher.say(self._stack, f"{first.message}, so it is made again")
                    continue
                outcome = RunOutcome.DECLINED if cause.code == "declined" else RunOutcome.FAILED
                return self._result(outcome, first.message)._replace(problems=cause.problems)

    def _result(self, outcome: RunOutcome, detail: str = "", version: int | None = None) -> RunResult:
        return RunResult(self._stack, outcome, self._changes, version, self._mocks, detail)

    def _attempt(self) -> RunResult:
        stack, order = self._stack, self._order
        may_be_ignored = order.among_many and stack.id not in order.named
        if may_be_ignored and (reason := _reason_to_ignore(stack)):
            return self._result(RunOutcome.IGNORED, reason)
        evaluation = self._evaluate()
        if may_be_ignored and evaluation.runs_remotely:
            return self._result(RunOutcome.IGNORED, "it runs in its workspace")
        saved = order.apply_from.load(stack) if order.apply_from else None
        if saved and self._has_applied(saved):
            return self._result(RunOutcome.UNCHANGED, "this plan is applied already")
        if evaluation.unknowns():
            if order.goal is Goal.DESTROY and not self._upstream.has_state(stack):
                self._changes = NO_CHANGES
                return self._result(RunOutcome.UNCHANGED, "it has no state")
            # A mock must not choose the state, as it would through a setting that waits for the same output.
            if order.goal is Goal.PLAN and evaluation.stack and not evaluation.stack.spec.waiting:
                self._mocks = awaited_stacks(evaluation)
                evaluation = self._evaluate(mocks=True)
        return self._run(self._checked(evaluation), saved)

    def _evaluate(self, *, mocks: bool = False) -> Evaluation:
        request = self._order.request._replace(pinned=self._pinned, mocks=mocks)
        evaluation = self._runs.evaluator.evaluate(self._stack, request)
        if evaluation.runs_remotely:  # the workspace may execute locally
            evaluation = self._runs.evaluator.evaluate(self._stack, request._replace(remote=True))
        return evaluation.as_the_engine_would()

    def _checked(self, evaluation: Evaluation) -> Evaluation:
        if evaluation.failed:
            raise VarsmithError(*evaluation.problems)
        if problems := unknown_errors(evaluation, may_mock=self._order.goal is Goal.PLAN):
            self._mocks = ()
            raise VarsmithError(*problems)
        shown = evaluation.shown
        self._watcher.warn(self._stack, [*evaluation.problems, *withheld_notes(shown, sorted(shown.local))])
        return evaluation

    def _run(self, evaluation: Evaluation, saved: SavedPlan | None) -> RunResult:
        stack, order, runs, watcher = self._stack, self._order, self._runs, self._watcher
        site = runs.runner.site_for(evaluation)
        inputs = partial(inputs_of, evaluation, site, runs.runner.engine.name, runs.contents, runs.history.keyring)
        if saved:
            require_same_inputs(saved, stack.title, inputs())
        if order.goal is Goal.APPLY and not order.intent.force:
            self._gate.require(stack)
        if order.goal is Goal.DESTROY and not order.intent.force:
            self._require_no_dependents()
        marks = saved.partial if saved else [*_value_flags(evaluation, order), *order.options.partial]
        manner = Manner(order.options, order.counts, order.among_many, saved_plan=saved.plan if saved else None)
        attempt = Attempt(
            order.goal,
            evaluation,
            site,
            manner,
            order.intent,
            self._pinned,
            marks,
            self._mocks,
            saved.batch if saved else None,
        )
        approve = partial(self._approve, evaluation)
        console = Console(partial(watcher.begin, stack), self._planned, approve, watcher.color, watcher.output(stack))
        try:
            version = runs.run(attempt, console, partial(watcher.warn, stack))
        finally:
            if order.goal is not Goal.PLAN:
                self._upstream.forget(stack)
        if order.save_to:
            if self._plan is None:
                hint = 'It should run the engine\'s `plan`, which writes "$VARSMITH_PLAN_FILE".'
                raise failure("saved-plan", "the plan script made no plan that could be saved", hint=hint)
            order.save_to.save(stack, {} if self._mocks else inputs(), self._plan, self._mocks, marks)
        outcome = _DONE[order.goal] if self._changes is None or self._changes.pending else RunOutcome.UNCHANGED
        return self._result(outcome, f"with {', '.join(marks)}" if marks else "", version)

    def _planned(self, changes: Changes, plan_file: Path) -> None:
        self._changes = changes
        if self._order.save_to and plan_file.exists():
            self._plan = plan_file.read_bytes()

    def _approve(self, planned: Evaluation, is_needed: bool) -> bool:
        if not (is_needed and self._order.asks):
            return True
        if not self._watcher.approve(self._stack, self._order.goal):
            return False
        # A person may take hours, in which someone else may apply a stack whose outputs went into this plan.
        if read := self._upstream.read_by(self._stack):
            for other in read:
                self._upstream.forget(other)
            before, now = planned.values(), self._evaluate().values()
            if changed := [name for name, value in before.items() if name not in now or not now[name].same(value)]:
                raise failure("outdated", f"{', '.join(changed)} changed upstream after the plan was made")
        return True

    def _has_applied(self, saved: SavedPlan) -> bool:
        last = last_run(self._runs.history.store, self._stack.owner)
        return last is not None and last.plan == saved.batch and last.outcome == Ending.SUCCEEDED

    def _require_no_dependents(self) -> None:
        stack, upstream = self._stack, self._upstream
        others = [each for each in upstream.graph.downstream([stack]) if each.id != stack.id]
        if alive := [each.title for each in others if upstream.has_state(each)]:
            named = ", ".join(alive[:_MOST_NAMED]) + (" and more" if alive[_MOST_NAMED:] else "")
            message = f"stacks that depend on {stack.title} still have state: {named}"
            hint = "Destroy them too with --with-dependents, or pass --force to leave them as they are."
            raise failure("dependents", message, hint=hint)


def _reason_to_ignore(stack: Stack) -> str:
    if stack.spec.suspend:
        return "it is suspended"
    if stack.spec.module is None:
        return "it has no module"
    if any(entry.capabilities.holds_state for entry in stack.spec.targets):
        return "it runs in its target"
    return ""


def _value_flags(evaluation: Evaluation, order: RunOrder) -> list[str]:
    """None for a stack whose module takes none of their values."""
    takes = (
        offer.name in evaluation.variables or offer.name in evaluation.read_by_templates
        for offer in order.request.flags
    )
    return list(order.value_flags) if any(takes) else []
