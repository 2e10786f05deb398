"""Plans, results and problems as JSON-ready data. These shapes are public: add keys, and change none."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from varsmith.core.sync.plans import Plan
from varsmith.core.sync.results import StackResult, TargetResult
from varsmith.core.targets.changes import Change
from varsmith.language.problems import problems_data
from varsmith.language.values.value import MASKED

Json = dict[str, Any]


def change_data(change: Change, *, reveal: bool) -> Json:
    change = change.shown()
    before, after = change.before, change.after
    return {
        "action": change.action.value,
        "category": change.category,
        "name": change.name,
        **({"before": MASKED if change.hides_before and not reveal else before.value} if before else {}),
        **({"after": MASKED if after.sensitive and not reveal else after.value} if after else {}),
        "sensitive": change.hides_before,
        "source": after.origin if after else None,
        "reason": change.reason,
    }


def plan_data(plan: Plan, *, reveal: bool) -> Json:
    def changes(listed: Iterable[Change]) -> list[Json]:
        return [change_data(change, reveal=reveal) for change in listed]

    stacks = [
        {
            "name": each.stack.title,
            "owner": each.stack.owner,
            "pending": each.pending,
            "failed": each.failed,
            "suspended": each.suspended,
            "version": {"name": f"v{each.number}", "digest": each.digest, "new": each.is_new} if each.digest else None,
            "active": f"v{each.active_number}" if each.active_number else None,
            "unknown": dict(each.unknowns),
            "changes": changes(each.delivery.changes if each.delivery else ()),
            "targets": [{"id": one.id, "failed": one.failed, "changes": changes(one.changes)} for one in each.targets],
        }
        for each in plan.stacks
    ]
    return {"digest": plan.digest, "pending": plan.pending, "stacks": stacks, "problems": problems_data(plan.problems)}


def result_data(result: StackResult) -> Json:
    return {
        "name": result.stack,
        "outcome": result.outcome.value,
        "version": f"v{result.number}" if result.number else None,
        "digest": result.digest or None,
        "detail": result.detail,
        "rolledBack": result.rolled_back,
        "targets": list(map(_target_data, result.targets)),
        "problems": problems_data(result.problems),
    }


def _target_data(result: TargetResult) -> Json:
    writes = [{"action": each.action.value, "category": each.category, "name": each.name} for each in result.writes]
    return {"id": result.id, "outcome": result.outcome.value, "detail": result.detail, "writes": writes}
