"""The page's data. Stacks share most of their texts and cells, so each is kept once and named by its index.

No digest enters it, since a version's covers its secrets; nor does a secret's length, shape or equality to another.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from enum import StrEnum, auto

from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.explanation import Link, explain
from varsmith.core.sync.plans import TargetPlan
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.fronts.report.survey import Survey
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value, from_plain

_UNDECLARED = -1


class _State(StrEnum):
    """The page's script and style sheet know these words."""

    FAILED = auto()
    SUSPENDED = auto()
    DRIFTED = auto()
    PENDING = auto()
    CURRENT = auto()
    UNKNOWN = auto()


class _Mark(NamedTuple):
    kind: _State  # pending or drifted
    name: str
    text: str


class _Pool(dict[Hashable, int]):
    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


def tabulate(surveys: Sequence[Survey]) -> dict[str, object]:
    table = _Table(surveys)
    stacks = list(map(table.stack, surveys))
    return {
        "variables": table.names,
        "stacks": stacks,
        "cells": list(table.cells),
        "links": list(table.links),
        "texts": list(table.texts),
    }


def _identity(offer: Offer) -> Hashable:
    return offer.supplier, offer.value.where


def _secret_offers(resolved: Resolved) -> Sequence[Offer]:
    """A default or a shared value that a Secret merely replaces in one stack is no secret in the others."""
    if resolved.variable.secret:
        return resolved.offers
    return resolved.winners if resolved.sensitive else ()


def _written(value: Value | None, indent: str | None = None) -> str:
    """Without its spelling, so that 1.0 does not stand out from 1."""
    return MASKED if value is None else write_value(from_plain(value.masked(reveal=True).plain()), indent)


class _Table:
    def __init__(self, surveys: Sequence[Survey]) -> None:
        self.texts, self.links, self.cells = _Pool(), _Pool(), _Pool()
        self._indexes: dict[Resolved, int] = {}
        evaluations = [survey.evaluation.shown for survey in surveys]
        self.names = sorted({name for each in evaluations for name in each.variables})
        everything = {one for each in evaluations for one in (*each.variables.values(), *each.local.values())}
        # A layer's value is one stack's secret even where another stack's module does not mark it.
        secrets = {_identity(offer) for each in everything for offer in _secret_offers(each)}
        self._hidden = {
            each for each in everything if each.sensitive or any(_identity(offer) in secrets for offer in each.offers)
        }

    def stack(self, survey: Survey) -> dict[str, object]:
        evaluation = survey.evaluation.shown
        marks = list(self._marks(survey))
        problems = [
            [each.severity, self.texts[each.message], self.texts[str(each.location)], self.texts[each.hint]]
            for each in survey.problems
        ]
        return {
            "name": survey.stack.title,
            "labels": survey.stack.labels,
            "state": _state(survey, marks),
            "version": survey.version,
            "complete": evaluation.complete,
            "pinned": bool(survey.stack.spec.pin),
            "cells": [self._cell(evaluation, name) for name in self.names],
            "marks": [[mark.kind, mark.name, self.texts[mark.text]] for mark in marks],
            "targets": [self.texts[target.id] for target in survey.targets],
            "events": [[each.time, each.action, each.outcome, each.version, each.who] for each in survey.events],
            "problems": problems,
        }

    def _hides(self, evaluation: Evaluation, name: str) -> bool:
        return evaluation.variables.get(name) in self._hidden or evaluation.local.get(name) in self._hidden

    def _cell(self, evaluation: Evaluation, name: str) -> int:
        resolved = evaluation.variables.get(name)
        if resolved is None:
            return _UNDECLARED
        if resolved not in self._indexes:
            self._indexes[resolved] = self.cells[self._describe(evaluation, resolved)]
        return self._indexes[resolved]

    def _describe(self, evaluation: Evaluation, resolved: Resolved) -> Hashable:
        """Kind, value on one line and on several, type, description, the chain's links, a merged value's links."""
        hidden = self._hides(evaluation, resolved.name)
        explanation = explain(evaluation, resolved)
        if not resolved.offers:
            kind, text = "unset", "(not set)"
        elif resolved.value is None and not explanation.unreadable:
            kind, text = "invalid", "(invalid)"
        else:
            kind, text = ("sensitive", MASKED) if hidden else ("value", _written(resolved.value))

        def link(first: str, each: Link) -> int:
            supplier = f"{each.supplier}, final" if each.final else each.supplier
            parts = first, MASKED if hidden else _written(each.value), supplier, each.where
            return self.links[tuple(self.texts[str(part)] for part in parts)]

        chain = tuple(link(each.status, each) for each in explanation.chain)
        keys = () if hidden else tuple(link(key, each) for key, each in explanation.keys.items())
        declared = resolved.variable
        return (
            kind,
            self.texts[text],
            self.texts[_written(resolved.value, "") if kind == "value" else text],
            self.texts[str(declared.type or "")],
            self.texts[declared.description],
            chain,
            keys,
        )

    def _marks(self, survey: Survey) -> Iterator[_Mark]:
        def holds(place: str, change: Change) -> str:
            change = change.shown()
            # Of a variable that the stack no longer has, nothing says whether it is a secret.
            known = change.category != "env" and change.name in survey.evaluation.variables
            if (
                change.before
                and known
                and not (change.hides_before or self._hides(survey.evaluation.shown, change.name))
            ):
                return f"{place} has {_written(change.before.value)}"
            return f"{place} does not have it" if change.action is Action.CREATE else place

        def mark(kind: _State, place: str, change: Change) -> _Mark:
            if change.category == ITSELF:
                return _Mark(kind, "", f"{place}: {change.action} {change.name}")
            name = f"env {change.name}" if change.category == "env" else change.name
            fate = "it is in conflict" if change.action is Action.CONFLICT else f"apply would {change.action} it"
            return _Mark(kind, name, f"{holds(place, change)}; {fate}")

        for change in survey.changes:
            yield mark(_State.PENDING, f"v{survey.version}", change)
        changed = {change.name.removeprefix("TF_VAR_") for change in survey.changes}
        for target in survey.targets:
            for change in target.changes:
                if change.action not in (Action.UNVERIFIED, Action.FOREIGN):
                    kind = _State.DRIFTED if _is_drift(change, target, survey, changed) else _State.PENDING
                    yield mark(kind, target.id, change)


def _is_drift(change: Change, target: TargetPlan, survey: Survey, changed: set[str]) -> bool:
    """Whether the target has moved, and not the manifest. `changed` names what differs from the version."""
    if change.action in (Action.REVERT, Action.KEEP):
        return True
    if survey.version is None or target.id not in survey.delivered or target.leaving:
        return False
    if change.category == ITSELF or change.cause is Reason.DESCRIPTION:
        return False
    return change.name.removeprefix("TF_VAR_") not in changed


def _state(survey: Survey, marks: Sequence[_Mark]) -> _State:
    if has_errors(survey.problems) or survey.delivery_failed:
        return _State.FAILED
    if survey.stack.spec.suspend:
        return _State.SUSPENDED
    if any(mark.kind is _State.DRIFTED for mark in marks):
        return _State.DRIFTED
    if marks:
        return _State.PENDING
    return _State.CURRENT if survey.compared else _State.UNKNOWN
