"""Whether a stack's dependencies have succeeded on what they should hold now, and for how long."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta

from varsmith.core.order.graph import Graph, Link
from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.last_run import RUNS, all_events
from varsmith.core.sync.history import Ending, History
from varsmith.core.versions.records import Event
from varsmith.language.problems import Problem, VarsmithError, error, errors_in
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Stack

_DELIVERIES = ("apply", "promote", "rollback", "release", "destroy")
_MOST_TOLD = 5


class _Verdict(NamedTuple):
    problems: list[Problem]
    ready_at: float  # when the dependencies that this command applied have soaked


class Gate:
    """One for each command. What that command has not applied itself is judged by the store."""

    def __init__(
        self, graph: Graph, evaluator: StackEvaluator, contents: Contents, history: History, *, for_runs: bool
    ) -> None:
        """`for_runs`: a delivery of its values does not count for a stack that runs on this machine."""
        self._graph, self._evaluator, self._contents, self._history = graph, evaluator, contents, history
        self._for_runs = for_runs
        self._succeeded: set[str] = set()
        self._verdicts: Cache[Link, _Verdict] = Cache()
        self._faults: Cache[tuple[str, bool], str] = Cache()

    def note_success(self, stack: Stack) -> None:
        self._succeeded.add(stack.id)

    def soak_left(self, stack: Stack) -> float:
        """In seconds. Like `require`, it is for when all that the stack waits for has ended."""
        try:
            verdicts = [self._verdict(link) for link in self._graph.links(stack.id) if link.soak]
        except VarsmithError:
            return 0  # `require` tells of it
        if not verdicts or any(each.problems for each in verdicts):
            return 0
        return max(0, max(each.ready_at for each in verdicts) - self._now())

    def require(self, stack: Stack) -> None:
        problems = [problem for link in self._graph.links(stack.id) for problem in self._verdict(link).problems]
        if problems:
            raise VarsmithError(*list(dict.fromkeys(problems))[:_MOST_TOLD])

    def _verdict(self, link: Link) -> _Verdict:
        def judge() -> _Verdict:
            problems, ready_at = list[Problem](), 0.0
            for id in link.ids:
                stack = self._graph.project.stacks[id]
                if id not in self._succeeded:
                    problems += self._problems(stack, link)
                elif link.soak:
                    ready_at = max(ready_at, self._held_since(stack) + link.soak)
            return _Verdict(problems, ready_at)

        return self._verdicts.get(link, judge)

    def _problems(self, stack: Stack, link: Link) -> Iterator[Problem]:
        is_implied = link.source is not None
        command = f"run {stack.title} apply" if self._runs_here(stack) else f"apply {stack.title}"
        if fault := self._faults.get((stack.id, is_implied), lambda: self._fault(stack, is_implied=is_implied)):
            hint = f"Run `varsmith {command}` first, or pass --force to go on all the same."
            yield error("dependency", f"the dependency {stack.title} {fault}", link.at, hint)
        elif link.soak and (left := self._held_since(stack) + link.soak - self._now()) > 0:
            message = f"the dependency {stack.title} has yet to soak for another {duration(left)}"
            yield error("soak", message, link.at, "Try again then, or pass --force to go on all the same.")

    def _fault(self, stack: Stack, *, is_implied: bool) -> str:
        """Where outputs are read, they show that it was applied, even to a store that has never heard of it."""
        last = next(self._attempts(stack), None)
        state = self._history.store.state(stack.owner)
        if last is None and state.active is None and is_implied:
            return ""
        if state.running and state.running.action in RUNS:
            return "is being applied, or was interrupted"
        if self._runs_here(stack):
            if last is None:
                return "" if is_implied else "has never been applied"
            if last.outcome != Ending.SUCCEEDED:
                return f"failed its last {last.action}"
            if last.partial:
                return f"was last run with {', '.join(last.partial)}"
            held = last.digest if last.action == "run apply" else None
        elif state.failed:
            return "failed its last apply"
        else:
            held = state.active
        if held is None:
            return "is not applied"
        evaluation = self._evaluator.evaluate(stack, Request(shell=False, validate=False))
        if not evaluation.complete:
            cause = (errors_in(evaluation.problems) or evaluation.problems)[0]
            return f"cannot be compared with what it holds: {cause.message}"
        return "" if self._holds(evaluation, held) else "has changes that are not applied"

    def _holds(self, evaluation: Evaluation, held: str) -> bool:
        assert evaluation.stack
        if evaluation.unknowns():
            return False
        owner, content = evaluation.stack.owner, self._contents.of(evaluation)
        state = self._history.store.state(owner)
        if self._history.digest_of(content, owner, state) == held:
            return True
        if evaluation.module is None:
            return False
        unlocked = content._replace(module=self._contents.digest_without_lock(evaluation.module))
        return self._history.digest_of(unlocked, owner, state) == held

    def _runs_here(self, stack: Stack) -> bool:
        runs_elsewhere = any(entry.capabilities.holds_state for entry in stack.spec.targets)
        return self._for_runs and stack.spec.module is not None and not runs_elsewhere

    def _attempts(self, stack: Stack) -> Iterator[Event]:
        """Newest first."""
        actions = RUNS if self._runs_here(stack) else (*RUNS, *_DELIVERIES)
        for event in all_events(self._history.store, stack.owner):
            if event.action in actions and event.outcome in (Ending.SUCCEEDED, Ending.FAILED):
                yield event

    def _held_since(self, stack: Stack) -> float:
        """When it first succeeded on its present version, with nothing else since but repeats of that."""
        since, digest = self._now(), None
        for event in self._attempts(stack):
            digest = digest or event.digest
            is_whole = event.outcome == Ending.SUCCEEDED and not event.partial and event.action != "run destroy"
            if not is_whole or event.digest != digest:
                break
            since = datetime.fromisoformat(event.time).timestamp()
        return since + 1  # times are cut to the second

    def _now(self) -> float:
        return datetime.fromisoformat(self._history.clock.timestamp()).timestamp()


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else str(timedelta(seconds=round(seconds)))
