"""How a reconciliation has ended. It names variables, and never holds their values."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum

from varsmith.core.ownership.actions import Action, Remedies
from varsmith.core.sync.plans import StackPlan, TargetPlan
from varsmith.core.sync.results import Outcome, StackResult, TargetResult
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import Problem, VarsmithError, errors_in, unexpected
from varsmith.language.tuples import NamedTuple


class ReadyReason(StrEnum):
    """Of the Ready condition."""

    RECONCILED = "Reconciled"
    SETTLING = "Settling"
    WAITING = "Waiting"
    PROGRESSING = "Progressing"
    AWAITING_APPROVAL = "AwaitingApproval"
    SUSPENDED = "Suspended"
    LOCKED = "Locked"
    UNAVAILABLE = "Unavailable"
    INVALID_SPEC = "InvalidSpec"
    SOURCE_MISSING = "SourceMissing"
    CHECK_FAILED = "CheckFailed"
    CONFLICT = "Conflict"
    REFUSED = "Refused"
    WRONG_KEY = "WrongKey"
    DELIVERY_FAILED = "DeliveryFailed"
    JOB_FAILED = "JobFailed"
    RUN_FAILED = "RunFailed"
    IMPORT_FAILED = "ImportFailed"
    CONSUMER_FAILED = "ConsumerFailed"
    INTERNAL_ERROR = "InternalError"


class TargetState(StrEnum):
    SYNCED = "Synced"
    DRIFTED = "Drifted"
    AWAITING_APPROVAL = "AwaitingApproval"
    PROGRESSING = "Progressing"
    WAITING = "Waiting"
    FAILED = "Failed"


_REASONS_BY_CODE = {
    "conflict": ReadyReason.CONFLICT,
    "refused": ReadyReason.REFUSED,
    "locked": ReadyReason.LOCKED,
    "not-found": ReadyReason.SOURCE_MISSING,
    "wrong-key": ReadyReason.WRONG_KEY,
    "job": ReadyReason.JOB_FAILED,
    "run": ReadyReason.RUN_FAILED,
    "import": ReadyReason.IMPORT_FAILED,
    "consumer": ReadyReason.CONSUMER_FAILED,
    "internal": ReadyReason.INTERNAL_ERROR,
    **dict.fromkeys(("manifest", "unknown-field", "dependency"), ReadyReason.INVALID_SPEC),
    **dict.fromkeys(("address", "workspace", "version", "no-module"), ReadyReason.INVALID_SPEC),
    **dict.fromkeys(("service", "cluster", "git", "source", "token", "store"), ReadyReason.UNAVAILABLE),
}
REMEDIES = Remedies(
    adopt="`kubectl annotate varstack NAME varsmith.dev/adopt=true`",
    lacks_key="the operator lacks the team's key",
    previous_keys="`previous` in the operator's Secret varsmith-key",
)
# In place of hints that are written for the command line.
_HINTS_BY_CODE = {
    "wrong-key": (
        f"Add that key to {REMEDIES.previous_keys}, and restart the operator. "
        f"If it is lost, remove any pin, and move on with {REMEDIES.adopt}."
    ),
    "stale-plan": "The operator tries again by itself.",
    "locked": "The operator tries again by itself.",
    "version": "`varsmith history NAME -n NAMESPACE` lists the versions. Correct spec.pin, or remove it.",
    "missing-extra": "Build the operator's image with that extra.",
}
_STATES_BY_OUTCOME = {
    Outcome.APPLIED: TargetState.SYNCED,
    Outcome.UNCHANGED: TargetState.SYNCED,
    Outcome.FAILED: TargetState.FAILED,
    Outcome.PENDING: TargetState.PROGRESSING,
}


class TargetStatus(NamedTuple):
    name: str
    state: TargetState
    message: str


class DeliveredVersion(NamedTuple):
    name: str
    digest: str


class Verdict(NamedTuple):
    """Where `targets`, `version` or `cluster_layers` is None, the status keeps what it had."""

    reason: ReadyReason
    message: str
    failed: bool = False
    targets: Sequence[TargetStatus] | None = None
    version: DeliveredVersion | None = None
    cluster_layers: Sequence[str] | None = None
    again_in: float = float("inf")  # seconds after which it changes by itself


NOTHING_TO_DO = Verdict(ReadyReason.RECONCILED, "")


def verdict_of_error(cause: Exception) -> Verdict:
    problems = cause.problems if isinstance(cause, VarsmithError) else [unexpected(cause)]
    return _failure(problems, ReadyReason.CHECK_FAILED)


def verdict_of(plan: StackPlan, result: StackResult) -> Verdict:
    if result.outcome is Outcome.SUSPENDED:
        return Verdict(ReadyReason.SUSPENDED, "nothing is delivered while the stack is suspended")
    targets = None
    if plan.delivery:
        targets = [_target_status(*pair) for pair in zip(plan.targets, result.targets, strict=True)]
    if result.outcome is Outcome.FAILED:
        otherwise = ReadyReason.DELIVERY_FAILED if plan.delivery else ReadyReason.CHECK_FAILED
        return _failure([*plan.all_problems, *result.problems], otherwise)._replace(targets=targets)
    waiting = "; ".join(target.detail for target in result.targets if target.detail)
    if result.outcome is Outcome.PENDING:
        return Verdict(ReadyReason.PROGRESSING, waiting, targets=targets)
    version = DeliveredVersion(f"v{result.number}", result.digest[:SHORT]) if result.digest else None
    if any(target.awaits_approval for target in result.targets):
        return Verdict(ReadyReason.AWAITING_APPROVAL, waiting, targets=targets, version=version)
    warnings = [problem.message for problem in plan.all_problems if problem.code != "deleted-outside"]
    message = "; warning: ".join([f"v{result.number} is delivered", *warnings])
    return Verdict(ReadyReason.RECONCILED, message, targets=targets, version=version)


def _target_status(planned: TargetPlan, result: TargetResult) -> TargetStatus:
    if kept := [change.name for change in planned.changes if change.action is Action.KEEP]:
        return TargetStatus(result.id, TargetState.DRIFTED, f"edited outside, and kept: {', '.join(kept)}")
    state = _STATES_BY_OUTCOME.get(result.outcome, TargetState.WAITING)
    if state is TargetState.SYNCED and result.awaits_approval:
        state = TargetState.AWAITING_APPROVAL
    return TargetStatus(result.id, state, result.detail)


def _failure(problems: Sequence[Problem], otherwise: ReadyReason) -> Verdict:
    errors = errors_in(problems)
    return Verdict(_REASONS_BY_CODE.get(errors[0].code, otherwise), "; ".join(map(_sentence, errors)), failed=True)


def _sentence(problem: Problem) -> str:
    statement, hint = str(problem._replace(hint="")), _HINTS_BY_CODE.get(problem.code, problem.hint)
    # An import's hint is its log, which is the tenant's own text and may hold anything.
    return f"{statement}. {hint}" if hint and problem.code != "import" else statement
