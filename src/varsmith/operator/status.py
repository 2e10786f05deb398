"""A reconciliation's outcome as a status and as Events. Both name variables, and never hold their values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from varsmith.clients.kube import Json
from varsmith.language.problems import Problem, errors_in
from varsmith.sync.model import StackPlan, StackResult
from varsmith.targets.changes import ITSELF
from varsmith.targets.shared import SharedTarget
from varsmith.versions.content import SHORT
from varsmith.versions.records import now

RECONCILED = "Reconciled"
_MAX_MESSAGE = 1000
_REASONS = {
    "conflict": "Conflict",
    "refused": "Refused",
    "locked": "Locked",
    "not-found": "SourceMissing",
    "wrong-key": "WrongKey",
    "job": "JobFailed",
    "run": "RunFailed",
    "import": "ImportFailed",
    "internal": "InternalError",
    **dict.fromkeys(("manifest", "unknown-field"), "InvalidSpec"),
    **dict.fromkeys(("service", "cluster", "git", "source", "token"), "Unavailable"),
}
_STATES = {"applied": "Synced", "unchanged": "Synced", "failed": "Failed", "pending": "Progressing"}


class Verdict(NamedTuple):
    reason: str
    message: str
    failed: bool = False
    fields: Json = {}  # the rest of the status; what is left out stays as it was


def failure_verdict(problems: Sequence[Problem], otherwise: str = "CheckFailed") -> Verdict:
    errors = errors_in(problems)
    return Verdict(_REASONS.get(errors[0].code, otherwise), "; ".join(map(_sentence, errors)), failed=True)


def _sentence(problem: Problem) -> str:
    # An import's hint is its log, which is the tenant's own text and may hold anything.
    hint = problem.hint if problem.code != "import" else ""
    return ". ".join(filter(None, [str(problem._replace(hint="")), hint]))


def verdict_of(plan: StackPlan, result: StackResult) -> Verdict:
    if result.outcome == "suspended":
        return Verdict("Suspended", "nothing is delivered while the stack is suspended")
    targets = []
    for planned, target in zip(plan.targets, result.targets, strict=True):
        state, message = _STATES.get(target.outcome, "Waiting"), target.detail[:_MAX_MESSAGE]
        if kept := [change.name for change in planned.changes if change.action == "keep"]:
            state, message = "Drifted", f"edited outside, and kept: {', '.join(kept)}"[:_MAX_MESSAGE]
        elif state == "Synced" and message:
            state = "AwaitingApproval"
        targets.append({"name": target.id, "state": state} | ({"message": message} if message else {}))
    fields: Json = {"targets": targets} if plan.delivery else {}
    if result.outcome == "failed":
        otherwise = "DeliveryFailed" if plan.delivery else "CheckFailed"
        return failure_verdict([*plan.all_problems, *result.problems], otherwise)._replace(fields=fields)
    waiting = "; ".join(target.detail for target in result.targets if target.detail)
    if result.outcome == "pending":
        return Verdict("Progressing", waiting, fields=fields)
    fields |= {"version": f"v{result.number}", "digest": result.digest[:SHORT]} if result.digest else {}
    if waiting:
        return Verdict("AwaitingApproval", waiting, fields=fields)
    warnings = [problem.message for problem in plan.all_problems if problem.code != "deleted-outside"]
    return Verdict(RECONCILED, "; warning: ".join([f"v{result.number} is delivered", *warnings]), fields=fields)


def ready_condition(status: Json) -> Json:
    return next((each for each in status.get("conditions") or [] if each["type"] == "Ready"), {})


def next_status(body: Json, verdict: Verdict) -> Json:
    current, generation = body.get("status") or {}, body["metadata"]["generation"]
    earlier, ready = ready_condition(current), str(verdict.reason == RECONCILED)
    condition = {
        "type": "Ready",
        "status": ready,
        "reason": verdict.reason,
        "message": verdict.message[:_MAX_MESSAGE],
        "observedGeneration": generation,
        "lastTransitionTime": earlier["lastTransitionTime"] if earlier.get("status") == ready else now(),
    }
    return current | verdict.fields | {"observedGeneration": generation, "conditions": [condition]}


def delivery_events(plan: StackPlan, result: StackResult) -> Iterator[tuple[str, str, str]]:
    """The type, reason and message of each."""
    for planned, target in zip(plan.targets, result.targets, strict=True):
        writes = [change for change in planned.changes if change.writes]
        if target.outcome == "pending" and isinstance(planned.target, SharedTarget):
            # Its variables are written before its run is awaited, and the next plan will no longer show them.
            writes = [change for change in writes if change.category != ITSELF]
        elif target.outcome != "applied":
            continue
        if reverted := [change.name for change in writes if change.action == "revert"]:
            yield "Warning", "Drift", f"reverted outside edits of {', '.join(reverted)} in {target.id}"
        if others := [change for change in writes if change.action != "revert"]:
            told = [change for change in others if change.category != ITSELF] or others
            listed = ", ".join(f"{change.action} {change.name}" for change in told)
            yield "Normal", "Delivered", f"{f'v{result.number} to ' if result.number else ''}{target.id}: {listed}"


def status_events(earlier: Json, status: Json, verdict: Verdict) -> Iterator[tuple[str, str, str]]:
    """Only what is news, so that a stable conflict is told once."""
    before = ready_condition(earlier)
    is_new = (before.get("reason"), before.get("message")) != (verdict.reason, verdict.message[:_MAX_MESSAGE])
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
        "message": message[:_MAX_MESSAGE],
        "source": {"component": "varsmith"},
        "firstTimestamp": now(),
        "lastTimestamp": now(),
        "count": 1,
    }
