"""A reconciliation's outcome as a status. It names variables, and never holds their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from varsmith.core.sync.plans import StackPlan, StackResult
from varsmith.core.versions.content import SHORT
from varsmith.core.versions.records import now
from varsmith.language.problems import Problem, errors_in
from varsmith.providers.kubernetes.client import Json

RECONCILED = "Reconciled"
MAX_MESSAGE = 1000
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
# These can end with no change to a manifest. Any other failure is a stall.
_PASSING = ("Progressing", "Settling", "AwaitingApproval", "Locked", "Unavailable")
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
        state, message = _STATES.get(target.outcome, "Waiting"), target.detail[:MAX_MESSAGE]
        if kept := [change.name for change in planned.changes if change.action == "keep"]:
            state, message = "Drifted", f"edited outside, and kept: {', '.join(kept)}"[:MAX_MESSAGE]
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
    """Flux and kstatus judge by `Reconciling` and `Stalled`, which are there only while they are true."""
    current, generation = body.get("status") or {}, body["metadata"]["generation"]
    wanted = {"Ready": str(verdict.reason == RECONCILED)}
    if verdict.reason in _PASSING:
        wanted["Reconciling"] = "True"
    elif verdict.failed:
        wanted["Stalled"] = "True"
    since = {(each["type"], each["status"]): each.get("lastTransitionTime") for each in current.get("conditions") or []}
    conditions = [
        {
            "type": kind,
            "status": state,
            "reason": verdict.reason,
            "message": verdict.message[:MAX_MESSAGE],
            "observedGeneration": generation,
            "lastTransitionTime": since.get((kind, state)) or now(),
        }
        for kind, state in wanted.items()
    ]
    return current | verdict.fields | {"observedGeneration": generation, "conditions": conditions}
