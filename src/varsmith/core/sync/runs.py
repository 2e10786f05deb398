"""`run`, under the guards of `apply`, with its result logged against the version."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import structs

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.session import Session
from varsmith.core.sync.guards import check_checkout, check_machine, note_machine
from varsmith.core.sync.history import close_interrupted_run, new_event, record_version
from varsmith.core.targets.target import Intent
from varsmith.core.tasks.listing import Goal
from varsmith.core.tasks.runner import Console, run_tasks, site_to_run
from varsmith.core.versions.records import now
from varsmith.core.versions.rotation import version_digest
from varsmith.language.problems import Problem, VarsmithError, has_errors


def run_and_log(
    goal: Goal,
    evaluation: Evaluation,
    session: Session,
    intent: Intent,
    console: Console,
    warn: Callable[[list[Problem]], None],
) -> None:
    stack = evaluation.stack
    assert stack
    site = site_to_run(evaluation, session)
    # The shell's values reach the run, but never a version.
    content = content_of(evaluate(stack, session, Request(shell=False, validate=False)), session)
    owner, store, keyring = stack.owner, session.store, session.keyring
    with store.lock(owner):
        close_interrupted_run(owner, store)
        state = store.state(owner)
        check_machine(evaluation, content, state, session, intent)
        behind = check_checkout(state, session, intent)
        if goal != "plan" and has_errors(behind):
            raise VarsmithError(*behind)
        warn([problem._replace(severity="warning") for problem in behind])  # a plan undoes nothing

        # Written before the first task: a store that cannot be written stops the run, and a kill leaves a trace.
        digest = version_digest(content, owner, state, store, keyring)
        number = record_version(owner, content, digest, session)
        event = new_event(session, f"run {goal}", outcome="failed", detail="interrupted", version=number, digest=digest)
        state.running = event
        store.save(owner, state)

        def approve() -> bool:
            if not console.approve():
                return False
            # Even an apply that fails may change much, which an older checkout must not undo.
            note_machine(evaluation, state, session)
            if content.has_secrets:
                state.key = keyring.fingerprint
            if not stack.spec.targets:
                state.failed, state.pin = digest, stack.spec.pin
            store.save(owner, state)
            return True

        try:
            run_tasks(goal, evaluation, site, session, console._replace(approve=approve))
        except VarsmithError as cause:
            outcome = "declined" if cause.code == "declined" else "failed"
            event = structs.replace(event, outcome=outcome, detail=cause.problems[0].message)
            raise
        else:
            detail = f"module commit {content.module_commit}" if content.module_commit else ""
            event = structs.replace(event, outcome="succeeded", detail=detail)
            if goal != "plan" and not stack.spec.targets:  # where there are targets, they say what is active
                state.active, state.failed = digest if goal == "apply" else None, None
        finally:
            state.running = None
            store.save(owner, state, structs.replace(event, time=now()))
