"""`run` over stacks: in the order of their dependencies, and side by side."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.order.schedule import Schedule, Work
from varsmith.core.order.waves import Waves, require_in_order
from varsmith.core.ports.access import Access
from varsmith.core.stacks.upstream import Upstream
from varsmith.core.sync.run_orders import RunOrder, RunOutcome, RunResult, Watcher
from varsmith.core.sync.runs import Runs
from varsmith.core.sync.stack_run import StackRun
from varsmith.core.sync.standing import Gate, duration
from varsmith.core.tasks.listing import Goal
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_SETBACKS = {RunOutcome.FAILED: "failed", RunOutcome.DECLINED: "was declined"}


class Fleet(NamedTuple):
    runs: Runs
    upstream: Upstream
    gate: Gate
    access: Access

    def run_one(self, stack: Stack, order: RunOrder, watcher: Watcher) -> RunResult:
        """In the caller's thread."""
        self.access.permit_local_run()
        result = StackRun(stack, order, self.runs, self.upstream, self.gate, watcher).run()
        if result.outcome.is_success and result.outcome is not RunOutcome.IGNORED:
            self.gate.note_success(stack)
        return result

    def stop(self) -> None:
        """Nothing new starts. It may be called from a signal's handler."""
        self.runs.history.clock.cancelled.set()

    def run(self, waves: Waves, order: RunOrder, watcher: Watcher, parallelism: int) -> list[RunResult]:
        """In their order. A failure skips what depends on it, and all later waves."""
        self.access.permit_local_run()
        graph, clock, reverse = self.upstream.graph, self.runs.history.clock, order.goal is Goal.DESTROY
        require_in_order(waves, graph)
        schedules = [(name, Schedule(graph, stacks, reverse=reverse)) for name, stacks in waves.items() if stacks]
        if reverse:
            schedules.reverse()
        results: dict[str, RunResult] = {}

        def end(result: RunResult) -> bool:
            results[result.stack.id] = result
            watcher.end(result)
            return result.outcome.is_success

        def do(stack: Stack) -> bool:
            return end(self._with_caveat(self.run_one(stack, order, watcher), order, results))

        def skip(stack: Stack, cause: Stack | None) -> None:
            detail = f"{cause.title} {_SETBACKS[results[cause.id].outcome]}" if cause else "interrupted"
            end(RunResult(stack, RunOutcome.SKIPPED, detail=detail))

        def delay(stack: Stack) -> float:
            left = self.gate.soak_left(stack) if order.goal is Goal.APPLY and not order.intent.force else 0
            if left:
                watcher.say(stack, f"waits {duration(left)} for its dependencies to soak")
            return left

        stopped_by = None
        for name, schedule in schedules:
            if stopped_by is not None:
                for stack in schedule.in_order:
                    end(RunResult(stack, RunOutcome.SKIPPED, detail=f"wave {stopped_by} did not succeed"))
                continue
            if name:
                watcher.say(None, f"wave {name}")
            schedule.walk(Work(do, skip, delay), parallelism, clock)
            if not _has_succeeded([results[stack.id] for stack in schedule.in_order], order.goal):
                stopped_by = name
        return [results[stack.id] for _, schedule in schedules for stack in schedule.in_order]

    def _with_caveat(self, result: RunResult, order: RunOrder, results: dict[str, RunResult]) -> RunResult:
        """A plan takes the outputs that exist, which an upstream's own plan may be about to change."""
        if order.goal is not Goal.PLAN or not result.outcome.is_success:
            return result
        read = [results.get(each.id) for each in self.upstream.read_by(result.stack) if each.title not in result.mocks]
        moving = [each.stack.title for each in read if each and _changes_outputs(each)]
        if not moving:
            return result
        caveat = f"may change once {', '.join(moving)} is applied"
        return result._replace(detail="; ".join(filter(None, [result.detail, caveat])))


def _changes_outputs(result: RunResult) -> bool:
    return bool(result.changes and result.changes.counts and result.changes.counts.outputs)


def _has_succeeded(results: Sequence[RunResult], goal: Goal) -> bool:
    """A wave that was all ignored has tried nothing, and so is no evidence for the next."""
    has_tried = goal is not Goal.APPLY or any(each.outcome is not RunOutcome.IGNORED for each in results)
    return has_tried and all(each.outcome.is_success for each in results)
