"""Bringing back an older version's values."""

from __future__ import annotations

from typing import Literal

from varsmith.core.stacks.contents import content_of
from varsmith.core.stacks.evaluation import PinnedValues, Request
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.session import Session
from varsmith.core.sync.comparison import comparable_content, compare_contents, sealed_content
from varsmith.core.sync.planner import plan_stacks
from varsmith.core.sync.plans import Plan
from varsmith.core.targets.target import Intent
from varsmith.core.versions.content import SHORT
from varsmith.core.versions.records import Version
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.manifest.project import Stack


def changed_secrets(stack: Stack, version: Version, session: Session) -> list[str]:
    """The secrets that are not today what they were in that version."""
    evaluation = evaluate(stack, session, Request(shell=False, validate=False, hold=PinnedValues(version, "current")))
    if not evaluation.complete:
        hint = failure("source", "today's secrets cannot be read", hint="`--secrets old` needs none of them.")
        raise VarsmithError(*evaluation.problems, *hint.problems)
    today = sealed_content(content_of(evaluation, session), session.keyring)
    changes = compare_contents(comparable_content(version, session.keyring), today)
    return [change.name for change in changes if change.hides_before]


def require_target(stack: Stack, version: Version) -> None:
    if not stack.spec.targets:
        message = f"stack {stack.title} has no target, so promote would deliver nothing"
        hint = f'Add `pin: "{version.digest[:SHORT]}"` to its spec, then: varsmith run {stack.title} apply'
        raise failure("usage", message, stack.spec.at(), hint)


def plan_promotion(
    stack: Stack, version: Version, secrets: Literal["old", "current"], session: Session, intent: Intent
) -> Plan:
    if stack.spec.suspend:
        raise failure("usage", f"stack {stack.title} is suspended", stack.spec.at("suspend"))
    return plan_stacks([stack], session, intent, PinnedValues(version, secrets))
