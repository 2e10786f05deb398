"""Kubernetes Events: the writes that were made, and news of a status. They name variables, and hold no values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum

from varsmith.core.ownership.actions import Action
from varsmith.core.sync.plans import StackPlan
from varsmith.core.sync.results import StackResult
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.fronts.operator.status import MAX_MESSAGE, ready_condition
from varsmith.fronts.operator.verdicts import ReadyReason, TargetState, Verdict
from varsmith.language.tuples import NamedTuple
from varsmith.providers.kubernetes.client import Json


class EventReason(StrEnum):
    """Those that are no reason of a condition."""

    DELIVERED = "Delivered"
    RELEASED = "Released"
    DRIFT = "Drift"
    STARTED = "Started"
    STOPPED = "Stopped"
    DESTROYED = "Destroyed"
    PROBE = "Probe"  # only ever sent as a dry run


class ClusterEvent(NamedTuple):
    reason: EventReason | ReadyReason
    message: str
    is_warning: bool = False


# Any other write is a delivery, or part of a release.
_OWN_EVENTS = {
    Action.START: EventReason.STARTED,
    Action.STOP: EventReason.STOPPED,
    Action.DESTROY: EventReason.DESTROYED,
}


def delivery_events(plan: StackPlan, result: StackResult) -> Iterator[ClusterEvent]:
    for planned, target in zip(plan.targets, result.targets, strict=True):
        if reverted := [change.name for change in target.writes if change.action is Action.REVERT]:
            message = f"reverted outside edits of {', '.join(reverted)} in {target.id}"
            yield ClusterEvent(EventReason.DRIFT, message, is_warning=True)
        others = [change for change in target.writes if change.action not in (Action.REVERT, *_OWN_EVENTS)]
        if others and planned.leaving:
            yield ClusterEvent(EventReason.RELEASED, f"{target.id}: {_listed(others)}")
        elif others:
            yield ClusterEvent(EventReason.DELIVERED, f"v{result.number} to {target.id}: {_listed(others)}")
        for change in target.writes:
            if change.action in _OWN_EVENTS:
                yield ClusterEvent(_OWN_EVENTS[change.action], f"{target.id}: {_listed([change])}")


def _listed(changes: Sequence[Change]) -> str:
    variables = [change for change in changes if change.category != ITSELF]
    return ", ".join(f"{change.action} {change.name}" for change in variables or changes)


def status_events(earlier: Json, status: Json, verdict: Verdict) -> Iterator[ClusterEvent]:
    """Only what is news, so that a stable conflict is told once."""
    before = ready_condition(earlier)
    is_new = (before.get("reason"), before.get("message")) != (verdict.reason, verdict.message[:MAX_MESSAGE])
    if is_new and verdict.reason is not ReadyReason.RECONCILED:
        yield ClusterEvent(verdict.reason, verdict.message, is_warning=verdict.failed)
    for target in status.get("targets") or []:
        if target["state"] == TargetState.DRIFTED and target not in (earlier.get("targets") or []):
            yield ClusterEvent(EventReason.DRIFT, f"{target['name']}: {target['message']}", is_warning=True)


def event_body(body: Json, event: ClusterEvent, now: str) -> Json:
    metadata = body["metadata"]
    subject = {field: metadata[field] for field in ("name", "namespace", "uid")}
    return {
        "metadata": {"generateName": f"{metadata['name'][:50].rstrip('-.')}-"},
        "involvedObject": subject | {"apiVersion": body["apiVersion"], "kind": body["kind"]},
        "type": "Warning" if event.is_warning else "Normal",
        "reason": event.reason.value,
        "message": event.message[:MAX_MESSAGE],
        "source": {"component": "varsmith"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
