"""Bringing back an older version's values."""

from __future__ import annotations

from typing import Literal

from varsmith.language.problems import VarsmithError, failure
from varsmith.manifest.project import Stack
from varsmith.stacks.delivery import content_of
from varsmith.stacks.evaluate import evaluate
from varsmith.stacks.model import Hold, Request
from varsmith.stacks.session import Session
from varsmith.sync.comparing import comparable_content, compare_contents, sealed_content
from varsmith.sync.model import Plan
from varsmith.sync.planning import plan_stacks
from varsmith.targets.base import Intent
from varsmith.versions.content import SHORT
from varsmith.versions.records import Version


def changed_secrets(stack: Stack, version: Version, session: Session) -> list[str]:
    """The secrets that are not today what they were in that version."""
    evaluation = evaluate(stack, session, Request(shell=False, validate=False, hold=Hold(version, "current")))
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
    return plan_stacks([stack], session, intent, Hold(version, secrets))
