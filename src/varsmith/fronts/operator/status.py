"""A verdict as a VarStack's status."""

from __future__ import annotations

from datetime import datetime

from varsmith.fronts.operator.verdicts import ReadyReason, TargetStatus, Verdict
from varsmith.providers.kubernetes.client import Json

MAX_MESSAGE = 1000
# These can end with no change to a manifest. Any other failure is a stall.
_PASSING = (
    ReadyReason.PROGRESSING,
    ReadyReason.SETTLING,
    ReadyReason.WAITING,
    ReadyReason.AWAITING_APPROVAL,
    ReadyReason.LOCKED,
    ReadyReason.UNAVAILABLE,
)


def ready_condition(status: Json) -> Json:
    return next((each for each in status.get("conditions") or [] if each["type"] == "Ready"), {})


def ready_since(status: Json) -> float:
    """For a stack that is Ready. Times are cut to the second, so this is the end of that second."""
    times = (ready_condition(status)["lastTransitionTime"], status.get("digestSince"))
    return max(datetime.fromisoformat(each).timestamp() for each in times if each) + 1


def next_status(body: Json, verdict: Verdict, now: str) -> Json:
    current, generation = body.get("status") or {}, body["metadata"]["generation"]
    since = {(each["type"], each["status"]): each.get("lastTransitionTime") for each in current.get("conditions") or []}
    conditions = [
        {
            "type": kind,
            "status": str(holds),
            "reason": verdict.reason.value,
            "message": verdict.message[:MAX_MESSAGE],
            "observedGeneration": generation,
            "lastTransitionTime": since.get((kind, str(holds))) or now,
        }
        for kind, holds in _conditions(verdict).items()
    ]
    status = current | {"observedGeneration": generation, "conditions": conditions}
    if verdict.targets is not None:
        status["targets"] = [_target_entry(target) for target in verdict.targets]
    if verdict.cluster_layers is not None and list(verdict.cluster_layers) != current.get("clusterLayers", []):
        status["clusterLayers"] = list(verdict.cluster_layers)
    if verdict.version and verdict.version.digest != current.get("digest"):
        status["digestSince"] = now
    if verdict.version:
        status |= {"version": verdict.version.name, "digest": verdict.version.digest}
    return status


def _conditions(verdict: Verdict) -> dict[str, bool]:
    """Flux and kstatus judge by `Reconciling` and `Stalled`, which are there only while they are true."""
    conditions = {"Ready": verdict.reason is ReadyReason.RECONCILED}
    if verdict.reason in _PASSING:
        conditions["Reconciling"] = True
    elif verdict.failed:
        conditions["Stalled"] = True
    return conditions


def _target_entry(target: TargetStatus) -> Json:
    entry = {"name": target.name, "state": target.state.value}
    if target.message:
        entry["message"] = target.message[:MAX_MESSAGE]
    return entry
