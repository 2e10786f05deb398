"""The closing lines of `apply` and `run ... apply`. People take one for the other, so each says what it left undone."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from varsmith.core.sync.results import Outcome, StackResult
from varsmith.fronts.cli.output import paint, printable, tell

if TYPE_CHECKING:
    from varsmith.core.sync.plans import Plan
    from varsmith.core.sync.run_orders import RunResult
    from varsmith.model.manifest.project import Stack


def remind_of_run(plan: Plan, results: Sequence[StackResult]) -> None:
    done = {result.stack for result in results if result.outcome is Outcome.APPLIED}
    titles = [each.stack.title for each in plan.stacks if each.stack.title in done and _is_run_here(each.stack)]
    if titles:
        name = titles[0] if len(titles) == 1 else "STACK"
        _remind(f"`apply` delivers values only. To change resources, use `varsmith run {name} apply`.")


def remind_of_apply(results: Sequence[RunResult]) -> None:
    ran = [each.stack for each in results if each.outcome.is_success and each.changes]
    titles = [stack.title for stack in ran if stack.spec.targets]
    if titles:
        name = f" {titles[0]}" if len(titles) == 1 else ""
        _remind(f"`run` writes to no target. To deliver the values, use `varsmith apply{name}`.")


def _is_run_here(stack: Stack) -> bool:
    capabilities = [entry.capabilities for entry in stack.spec.targets]
    runs_elsewhere = any(each.holds_state or each.takes_module for each in capabilities)
    return stack.spec.module is not None and not runs_elsewhere


def _remind(text: str) -> None:
    sys.stdout.flush()
    tell(paint(printable(text), "dim", sys.stderr))
