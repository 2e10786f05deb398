"""Rolling a change out in waves, each of which must succeed before the next begins."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from varsmith.core.stacks.session import Session
from varsmith.core.sync.applier import apply_stack
from varsmith.core.sync.plans import Plan, StackPlan, StackResult
from varsmith.core.sync.promotion import plan_promotion
from varsmith.core.targets.target import Intent
from varsmith.language.problems import VarsmithError, did_you_mean, error, errors_in, failure


class Wave(NamedTuple):
    name: str
    stacks: list[StackPlan]


def split_waves(plan: Plan, order: str) -> list[Wave]:
    """`order` is LABEL=VALUE,VALUE,... Stacks that match none of the values go last."""
    label, _, listed = (part.strip() for part in order.partition("="))
    values = [value.strip() for value in listed.split(",")]
    if not label or not all(values) or len(set(values)) < len(values):
        raise failure("usage", f'cannot read --waves "{order}"', hint="It looks like: ring=canary,staging,prod")
    waves = [
        Wave(f"{label}={value}", [each for each in plan.stacks if each.stack.labels.get(label) == value])
        for value in values
    ]
    if not any(wave.stacks for wave in waves):
        raise failure("usage", f"no stack is in any of the waves {order}", hint="Check the label's name.")
    unmatched = {each.stack.labels.get(label, "") for each in plan.stacks} - set(values)
    for value, wave in zip(values, waves, strict=True):
        # A wave may rightly be empty, but a misspelt canary would send production first.
        if not wave.stacks and (hint := did_you_mean(value, unmatched)):
            raise failure("usage", f"no stack has {wave.name}", hint=hint)
    return [*waves, Wave("the rest", [each for each in plan.stacks if each.stack.labels.get(label) not in values])]


def apply_waves(
    waves: list[Wave], session: Session, *, rollback: bool, proceed: Callable[[Wave], bool]
) -> list[StackResult]:
    """`proceed` is asked before each wave with changes, except the first. Finished waves cost nothing a second time."""
    results: list[StackResult] = []
    stopped = started = False
    for wave in waves:
        pending = any(each.pending for each in wave.stacks)
        stopped = stopped or (started and pending and not proceed(wave))
        if stopped:
            results += [StackResult(each.stack.title, "skipped") for each in wave.stacks]
            continue
        if pending and wave.name:
            started = True
            session.progress.say("", f"wave {wave.name}")
        outcomes = session.each("applying", partial(_apply_in_wave, wave, session), wave.stacks)
        results += outcomes
        # A Job that only planned has not tried the change, so it is no evidence for the next wave.
        stopped = any(
            each.outcome in ("failed", "skipped") or any(target.detail for target in each.targets) for each in outcomes
        )
        if wave.stacks and all(each.suspended for each in wave.stacks) and wave.name:
            stopped = any(each.pending for later in waves[waves.index(wave) + 1 :] for each in later.stacks)
            if stopped:
                session.progress.say("", f"wave {wave.name} is suspended and has tried nothing, so the later ones wait")
        if rollback and any(each.outcome == "failed" for each in outcomes):
            session.each(
                "rolling back", lambda pair: _roll_back(*pair, session), list(zip(wave.stacks, outcomes, strict=True))
            )
    return results


def _apply_in_wave(wave: Wave, session: Session, plan: StackPlan) -> StackResult:
    """A stack with no target has tried a version only once `run apply` has made it active."""
    if not (wave.name and plan.pending and not plan.targets and plan.deletes is None):
        return apply_stack(plan, session)
    title = plan.stack.title
    hint = f"Run `varsmith run {title} apply`, then this command again."
    problem = error("no-target", f"stack {title} has no target, so its wave would deliver nothing", hint=hint)
    return StackResult(title, "skipped", problems=[problem._replace(stack=title)])


def _roll_back(plan: StackPlan, result: StackResult, session: Session) -> None:
    """Secrets stay current, as the old ones may have been revoked."""
    if not (plan.pending and plan.changes_version and plan.delivery and plan.targets):
        return
    try:
        previous = session.store.with_digest(plan.stack.owner, plan.active_digest)
        if previous is None:
            raise failure("rollback", "the store has no earlier version to roll back to")
        session.progress.say(result.stack, f"rolling back to {previous.name}")
        back = plan_promotion(plan.stack, previous, "current", session, Intent("rollback")).stacks[0]
        outcome = apply_stack(back, session)
        not_held = [each._replace(severity="error") for each in back.all_problems if each.code == "not-held"]
        result.problems += not_held
        result.rolled_back = outcome.outcome != "failed" and not not_held
        if outcome.outcome == "failed":
            raise VarsmithError(*errors_in([*back.all_problems, *outcome.problems]))
    except VarsmithError as cause:
        result.problems += (problem._replace(stack=result.stack) for problem in cause.problems)
