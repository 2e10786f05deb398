"""Bringing back an older version's values."""

from __future__ import annotations

from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.evaluation import PinnedValues, Request, Secrets
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.sync.comparison import comparable_content, compare_contents, sealed_content
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.plans import Plan
from varsmith.core.targets.delivery import Intent
from varsmith.core.versions.content import SHORT
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Version
from varsmith.language.problems import (
    VarsmithError,
    error,
    failure,
)
from varsmith.model.manifest.project import Stack


def require_target(stack: Stack, version: Version) -> None:
    if not stack.spec.targets:
        message = f"stack {stack.title} has no target, so promote would deliver nothing"
        hint = f'Add `pin: "{version.digest[:SHORT]}"` to its spec, then: varsmith run {stack.title} apply'
        raise failure("usage", message, stack.spec.at(), hint)


def changed_secrets(
    stack: Stack, version: Version, evaluator: StackEvaluator, contents: Contents, keyring: Keyring
) -> list[str]:
    """The secrets that are not today what they were in that version."""
    request = Request(shell=False, validate=False, pinned=PinnedValues(version, Secrets.CURRENT))
    evaluation = evaluator.evaluate(stack, request)
    if not evaluation.complete:
        hint = error("source", "today's secrets cannot be read", hint="`--secrets old` needs none of them.")
        raise VarsmithError(*evaluation.problems, hint)
    changes = compare_contents(comparable_content(version, keyring), sealed_content(contents.of(evaluation), keyring))
    return [change.name for change in changes if change.hides_before]


def plan_promotion(stack: Stack, pinned: PinnedValues, intent: Intent, planner: Planner) -> Plan:
    if stack.spec.suspend:
        raise failure("usage", f"stack {stack.title} is suspended", stack.spec.at("suspend"))
    return planner.plan([stack], intent, pinned)
