"""The page's data. Stacks share most of their texts and cells, so each is kept once and named by its index.

No digest enters it, since a version's covers its secrets; nor does a secret's length, shape or equality to another.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.explanation import Link, explain
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.fronts.report.survey import Standing
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import has_errors
from varsmith.language.values.value import MASKED, Value, from_plain

_UNDECLARED = -1
_EDITED = ("revert", "keep")


class _Mark(NamedTuple):
    kind: str  # pending or drifted
    name: str
    text: str


class _Pool(dict[Hashable, int]):
    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


def tabulate(standings: Sequence[Standing]) -> dict[str, object]:
    table = _Table(standings)
    stacks = list(map(table.stack, standings))
    return {
        "variables": table.names,
        "stacks": stacks,
        "cells": list(table.cells),
        "links": list(table.links),
        "texts": list(table.texts),
    }


def _identity(offer: Offer) -> Hashable:
    return offer.holder, offer.value.where


def _secret_offers(resolved: Resolved) -> Sequence[Offer]:
    """A default or a shared value that a Secret merely replaces in one stack is no secret in the others."""
    return resolved.offers if resolved.variable.secret else resolved.winners if resolved.sensitive else ()


def _written(value: Value | None, indent: str | None = None) -> str:
    """Without its spelling, so that 1.0 does not stand out from 1."""
    return MASKED if value is None else write_value(from_plain(value.plain()), indent)


class _Table:
    def __init__(self, standings: Sequence[Standing]) -> None:
        self.texts, self.links, self.cells = _Pool(), _Pool(), _Pool()
        self._indexes: dict[Resolved, int] = {}
        evaluations = [standing.evaluation for standing in standings]
        self.names = sorted({name for each in evaluations for name in each.variables})
        everything = {one for each in evaluations for one in (*each.variables.values(), *each.local.values())}
        # A layer's value is one stack's secret even where another stack's module does not mark it.
        secrets = {_identity(offer) for each in everything for offer in _secret_offers(each)}
        self._hidden = {
            each for each in everything if each.sensitive or any(_identity(offer) in secrets for offer in each.offers)
        }

    def stack(self, standing: Standing) -> dict[str, object]:
        evaluation = standing.evaluation
        marks = list(self._marks(standing))
        problems = [
            [each.severity, self.texts[each.message], self.texts[str(each.location)], self.texts[each.hint]]
            for each in standing.problems
        ]
        return {
            "name": standing.stack.title,
            "labels": standing.stack.labels,
            "state": _state(standing, marks),
            "version": standing.version,
            "complete": evaluation.complete,
            "pinned": bool(standing.stack.spec.pin),
            "cells": [self._cell(evaluation, name) for name in self.names],
            "marks": [[mark.kind, mark.name, self.texts[mark.text]] for mark in marks],
            "targets": [self.texts[target.id] for target in standing.targets],
            "events": [[each.time, each.action, each.outcome, each.version, each.who] for each in standing.events],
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
            parts = first, MASKED if hidden else _written(each.value), each.holder + ", final" * each.final, each.where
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

    def _marks(self, standing: Standing) -> Iterator[_Mark]:
        def holds(place: str, change: Change) -> str:
            # Of a variable that the stack no longer has, nothing says whether it is a secret.
            known = change.category != "env" and change.name in standing.evaluation.variables
            if change.before and known and not (change.hides_before or self._hides(standing.evaluation, change.name)):
                return f"{place} has {_written(change.before.value)}"
            return f"{place} does not have it" if change.action == "create" else place

        def mark(kind: str, place: str, change: Change) -> _Mark:
            if change.category == ITSELF:
                return _Mark(kind, "", f"{place}: {change.action} {change.name}")
            name = f"env {change.name}" if change.category == "env" else change.name
            action = "" if change.action == "conflict" else f"; apply would {change.action} it"
            return _Mark(kind, name, holds(place, change) + (action or "; it is in conflict"))

        for change in standing.changes:
            yield mark("pending", f"v{standing.version}", change)
        changed = {change.name.removeprefix("TF_VAR_") for change in standing.changes}
        for target in standing.targets:
            for change in target.changes:
                # The manifest is as it was applied, so it is the target that has moved.
                moved = (
                    standing.version is not None
                    and target.id in standing.delivered
                    and not (target.leaving or change.category == ITSELF or change.reason == "description")
                    and change.name.removeprefix("TF_VAR_") not in changed
                )
                if change.action not in ("unverified", "foreign"):
                    yield mark("drifted" if moved or change.action in _EDITED else "pending", target.id, change)


def _state(standing: Standing, marks: Sequence[_Mark]) -> str:
    kinds = {mark.kind for mark in marks}
    if has_errors(standing.problems) or standing.delivery_failed:
        return "failed"
    if standing.stack.spec.suspend:
        return "suspended"
    if kinds:
        return "drifted" if "drifted" in kinds else "pending"
    return "current" if standing.compared else "unknown"
