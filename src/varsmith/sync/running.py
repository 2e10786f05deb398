"""`run`, with its result logged against the version."""

from __future__ import annotations

from collections.abc import Callable

from varsmith.language.problems import VarsmithError
from varsmith.stacks.delivery import content_of
from varsmith.stacks.evaluate import evaluate
from varsmith.stacks.model import Evaluation, Request
from varsmith.stacks.session import Session
from varsmith.sync.history import new_event, record_version
from varsmith.tasks.listing import Goal
from varsmith.tasks.local import run_tasks, site_to_run


def run_and_log(
    goal: Goal, evaluation: Evaluation, session: Session, approve: Callable[[], bool], *, color: bool
) -> None:
    stack = evaluation.stack
    assert stack
    site = site_to_run(evaluation, session)
    # The shell's values reach the run, but never a version.
    content = content_of(evaluate(stack, session, Request(shell=False, validate=False)), session)
    digest, store = content.digest(session.keyring), session.store
    with store.lock(stack.owner):
        outcome, detail = "failed", "interrupted"
        try:
            run_tasks(goal, evaluation, site, session, approve, color=color)
            outcome, detail = "succeeded", ""
        except VarsmithError as cause:
            outcome, detail = "declined" if cause.code == "declined" else "failed", cause.problems[0].message
            raise
        finally:
            number = record_version(stack.owner, content, digest, session)
            detail = detail or (f"module commit {content.module_commit}" if content.module_commit else "")
            event = new_event(session, f"run {goal}", outcome=outcome, detail=detail, version=number, digest=digest)
            store.save(stack.owner, store.state(stack.owner), event)
