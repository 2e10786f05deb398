"""Required variables with no local value: is each set somewhere else, set nowhere, or can we not tell?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Tier
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, VarsmithError, closest, error, warning

if TYPE_CHECKING:
    from varsmith.core.stacks.remote import RemoteValues
    from varsmith.model.manifest.targets import TargetEntry


def remote_places(evaluation: Evaluation) -> Sequence[TargetEntry | None]:
    """The targets whose own values count. None stands for the workspace in the module's backend block."""
    if runners := _runners(evaluation):
        return runners
    if _unset(evaluation.local):
        return [entry for entry in evaluation.targets if entry.capabilities.values_held_by]
    return []


def with_remote_values(
    evaluation: Evaluation, resolver: Resolver, remote: RemoteValues, excused: Set[str]
) -> Evaluation:
    """With its variables ranked as a remote run would. `excused` names those that need no value here."""
    for entry in reversed(remote_places(evaluation)):  # the first one's ranking is the one that stays
        try:
            ranking = remote.rank(entry, evaluation)
        except VarsmithError as cause:
            place = entry.capabilities.values_held_by if entry else "the workspace"
            evaluation = evaluation.with_problems(_unknown(evaluation, place, cause.problems[0]))
            continue
        variables = resolver.resolve(ranking.offers).variables
        problems = list(ranking.problems)
        for resolved in variables.values():
            if resolved.winner and resolved.winner.tier is Tier.REMOTE:
                problems += resolved.problems
        for resolved in _unset(variables):
            if resolved.name not in excused:
                problems += _missing(evaluation, resolved, ranking.hints.get(resolved.name, ranking.hint))
        evaluation = evaluation.with_problems(problems)._replace(
            variables=variables, remote_environment=ranking.environment, executes_locally=ranking.executes_locally
        )
    return evaluation


def missing_locally(evaluation: Evaluation, later_shell: Mapping[str, str], excused: Set[str]) -> Iterator[Problem]:
    """`later_shell` stands for the shell of whoever reads a file or a Secret later, which may set a variable too."""
    if any(entry.capabilities.takes_module for entry in evaluation.targets):
        later_shell = {}
    for resolved in _unset(evaluation.local):
        if resolved.name not in excused and PREFIX + resolved.name not in later_shell:
            hint = "If the workspace sets it, pass --remote." if _runners(evaluation) else ""
            yield from _missing(evaluation, resolved, hint)


def _runners(evaluation: Evaluation) -> Sequence[TargetEntry | None]:
    if entries := [entry for entry in evaluation.targets if entry.capabilities.runs_module]:
        return entries
    return [None] if evaluation.module and evaluation.module.remote_backend else []


def _unset(variables: Mapping[str, Resolved]) -> list[Resolved]:
    return list(filterfalse(attrgetter("offers"), variables.values()))


def _missing(evaluation: Evaluation, resolved: Resolved, hint: str) -> list[Problem]:
    if not evaluation.complete:  # the source that failed is the likely cause
        return []
    discovered = evaluation.stack.discovered if evaluation.stack else None
    if discovered and resolved.name in discovered.unsupplied:
        message = f'no var file sets the required variable "{resolved.name}"'
        near = closest(resolved.name, (offer.name for offer in evaluation.dropped))
        hint = f'A value is given for "{near}".' if near else "It probably comes from a pipeline, as -var or TF_VAR_."
        return [warning("unsupplied", message, resolved.variable.where, hint)]
    if discovered and discovered.files:
        hint = "Other environments of this module set it."
    if pinned := evaluation.pinned:
        state = "pinned to" if pinned.by_manifest else "going back to"
        hint = f"The stack is {state} {pinned.version.name}, which has none."
    if near := closest(resolved.name, (offer.name for offer in evaluation.dropped)):
        hint = f'A value is given for "{near}". {hint}'.strip()
    return [error("missing", f'the required variable "{resolved.name}" has no value', resolved.variable.where, hint)]


def _unknown(evaluation: Evaluation, place: str, cause: Problem) -> Iterator[Problem]:
    unset = _unset(evaluation.local) if evaluation.complete else []
    for each in unset:
        message = f'"{each.name}" has no local value, and {place} could not be asked: {cause.message}'
        yield warning("unknown", message, each.variable.where, cause.hint)
    if not unset:
        yield Problem("note", "unknown", f"{place} could not be asked: {cause.message}")
