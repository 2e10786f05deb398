"""What is known of each stack: its values, its version, and how its targets stand. Nothing here writes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import evaluate_all
from varsmith.core.stacks.session import Session
from varsmith.core.sync.comparison import changes_since
from varsmith.core.sync.guards import check_machine
from varsmith.core.sync.planner import plan_targets
from varsmith.core.sync.plans import StackPlan, TargetPlan
from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Delivery, Intent
from varsmith.core.versions.records import Event
from varsmith.core.versions.rotation import version_digest
from varsmith.fronts.wiring.storage import is_service
from varsmith.language.problems import Problem, VarsmithError, warning
from varsmith.model.manifest.project import Stack

_RECENT_EVENTS = 5


@dataclass
class Standing:
    stack: Stack
    evaluation: Evaluation
    problems: list[Problem]
    version: int | None = None  # the active one
    events: list[Event] = field(default_factory=list)
    delivery_failed: bool = False
    compared: bool = False  # otherwise, that there are no changes means nothing
    changes: list[Change] = field(default_factory=list)  # since the active version
    targets: list[TargetPlan] = field(default_factory=list)
    delivered: frozenset[str] = frozenset()  # the ids of the targets that an apply has reached


def survey(stacks: Sequence[Stack], session: Session) -> list[Standing]:
    evaluations = evaluate_all(stacks, session, Request(shell=False, remote=True))
    standings = [Standing(stack, each, list(each.problems)) for stack, each in zip(stacks, evaluations, strict=True)]
    if not (session.offline and is_service(session.store_address or "")):
        session.each("comparing", lambda standing: _complete(standing, session), standings)
    return standings


def _complete(standing: Standing, session: Session) -> None:
    try:
        _compare(standing, session)
    except VarsmithError as cause:
        if cause.code == "usage":
            raise
        standing.problems += [
            warning(each.code, f"changes and drift are unknown: {each.message}", each.location, each.hint)
            for each in cause.problems
        ]


def _compare(standing: Standing, session: Session) -> None:
    stack, evaluation, store = standing.stack, standing.evaluation, session.store
    state = store.state(stack.owner)
    active = store.with_digest(stack.owner, state.active)
    standing.version, standing.delivery_failed = active.number if active else None, state.failed is not None
    standing.events, standing.delivered = store.events(stack.owner, _RECENT_EVENTS), frozenset(state.targets)
    reads_targets = bool(stack.spec.targets) and not session.offline and not stack.spec.suspend
    # A value whose source could not be read would pass for a removed one.
    if evaluation.failed or not evaluation.complete or not (active or reads_targets):
        return
    content = content_of(evaluation, session)
    check_machine(evaluation, content, state, session, Intent())
    standing.changes = changes_since(active, content, session) if active else []
    if reads_targets:
        digest = version_digest(content, stack.owner, state, store, session.keyring)
        delivery = Delivery(stack, evaluation, session, Intent(), content, digest, standing.changes)
        standing.targets = plan_targets(StackPlan(stack, delivery=delivery), state)
        standing.problems += [problem for target in standing.targets for problem in target.problems]
    standing.compared = reads_targets or not stack.spec.targets
