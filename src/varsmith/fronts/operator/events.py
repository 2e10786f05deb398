"""Kubernetes Events: the writes that were made, and news of a status. They name variables, and hold no values."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.core.sync.plans import StackPlan, StackResult
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.versions.records import now
from varsmith.fronts.operator.status import MAX_MESSAGE, RECONCILED, Verdict, ready_condition
from varsmith.providers.kubernetes.client import Json

# By a write's action. Any other write is a delivery, or part of a release.
_REASONS = {"start": "Started", "stop": "Stopped", "destroy": "Destroyed"}


def delivery_events(plan: StackPlan, result: StackResult) -> Iterator[tuple[str, str, str]]:
    """The type, reason and message of each."""
    for planned, target in zip(plan.targets, result.targets, strict=True):
        if reverted := [change.name for change in target.writes if change.action == "revert"]:
            yield "Warning", "Drift", f"reverted outside edits of {', '.join(reverted)} in {target.id}"
        others = [change for change in target.writes if change.action not in ("revert", *_REASONS)]
        if others and planned.leaving:
            yield "Normal", "Released", f"{target.id}: {_listed(others)}"
        elif others:
            yield "Normal", "Delivered", f"v{result.number} to {target.id}: {_listed(others)}"
        for change in target.writes:
            if change.action in _REASONS:
                yield "Normal", _REASONS[change.action], f"{target.id}: {_listed([change])}"


def _listed(changes: list[Change]) -> str:
    variables = [change for change in changes if change.category != ITSELF]
    return ", ".join(f"{change.action} {change.name}" for change in variables or changes)


def status_events(earlier: Json, status: Json, verdict: Verdict) -> Iterator[tuple[str, str, str]]:
    """Only what is news, so that a stable conflict is told once."""
    before = ready_condition(earlier)
    is_new = (before.get("reason"), before.get("message")) != (verdict.reason, verdict.message[:MAX_MESSAGE])
    if is_new and verdict.reason != RECONCILED:
        yield "Warning" if verdict.failed else "Normal", verdict.reason, verdict.message
    for target in status.get("targets") or []:
        if target["state"] == "Drifted" and target not in (earlier.get("targets") or []):
            yield "Warning", "Drift", f"{target['name']}: {target['message']}"


def event_body(body: Json, kind: str, reason: str, message: str) -> Json:
    metadata = body["metadata"]
    subject = {field: metadata[field] for field in ("name", "namespace", "uid")}
    return {
        "metadata": {"generateName": f"{metadata['name'][:50].rstrip('-.')}-"},
        "involvedObject": subject | {"apiVersion": body["apiVersion"], "kind": body["kind"]},
        "type": kind,
        "reason": reason,
        "message": message[:MAX_MESSAGE],
        "source": {"component": "varsmith"},
        "firstTimestamp": now(),
        "lastTimestamp": now(),
        "count": 1,
    }
