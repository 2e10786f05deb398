"""The page's data, a row for each stack.

No digest enters it, since a version's covers its secrets; nor does a secret's length, shape or equality to another.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from varsmith.core.order.graph import Graph
from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.versions.content import SHORT
from varsmith.fronts.report.blame import blamed
from varsmith.fronts.report.cells import UNDECLARED, Cells
from varsmith.fronts.report.drift import Difference, Kind
from varsmith.fronts.report.picture import draw
from varsmith.fronts.report.pools import Pool, written
from varsmith.fronts.report.survey import Survey
from varsmith.language.problems import Problem, has_errors
from varsmith.language.values.value import MASKED

_FATES = {Action.CONFLICT: "it is in conflict", Action.KEEP: "the policy keeps it"}


class _State(StrEnum):
    """The page's script and style sheet know these words."""

    FAILED = auto()
    SUSPENDED = auto()
    WAITING = auto()
    DRIFTED = auto()
    PENDING = auto()
    CURRENT = auto()
    UNKNOWN = auto()


def tabulate(surveys: Sequence[Survey], graph: Graph) -> dict[str, object]:
    names = sorted({name for each in surveys for name in (*each.evaluation.variables, *_removed(each))})
    texts = Pool()
    cells = Cells(texts)
    stacks = [_Row(survey, texts).data(names, cells) for survey in surveys]
    return {
        "variables": names,
        "stacks": stacks,
        "graph": draw([survey.stack for survey in surveys], graph),
        "cells": list(cells.cells),
        "links": list(cells.links),
        "texts": list(texts),
    }


def _removed(survey: Survey) -> Iterator[str]:
    """The variables that `apply` would take out of the version or a target."""
    for change in (each.change for each in survey.differences if each.kind is Kind.PENDING):
        if change.category == "terraform" and change.action in (Action.DELETE, Action.RELEASE):
            yield change.name


class _Row:
    def __init__(self, survey: Survey, texts: Pool) -> None:
        self._survey, self._shown, self._texts = survey, survey.evaluation.shown, texts

    def data(self, names: Sequence[str], cells: Cells) -> dict[str, object]:
        survey, shown = self._survey, self._shown
        mocked, removed = survey.mocked and survey.mocked.shown, set(_removed(survey)) - shown.variables.keys()
        indexes = {name: cells.of(shown, name, mocked) for name in shown.variables}
        indexes |= {name: cells.removed() for name in removed}
        return {
            "name": survey.stack.title,
            "labels": survey.stack.labels,
            "states": _states(survey),
            "version": survey.version,
            "complete": shown.complete,
            "pinned": bool(survey.stack.spec.pin),
            "cells": [indexes.get(name, UNDECLARED) for name in names],
            "marks": list(map(self._mark, survey.differences)),
            "targets": [[self._text(target.id), bool(target.awaiting)] for target in survey.targets],
            "events": [[each.time, each.action, each.outcome, each.version, each.who] for each in survey.events],
            "problems": list(map(self._problem, survey.problems)),
        }

    def _text(self, text: str) -> int:
        for digest in self._survey.digests:
            text = text.replace(digest[:SHORT], "…")
        return self._texts[text]

    def _problem(self, problem: Problem) -> list[object]:
        texts = map(self._text, (problem.message, str(problem.location), problem.hint))
        return [problem.severity, blamed(problem, self._survey.evaluation), *texts]

    def _mark(self, difference: Difference) -> list[object]:
        """Kind, variable, place, what would be done, the old value and the new."""
        kind, change, place, is_version = difference
        change = change.shown()
        if change.category == ITSELF:
            return [kind, "", *map(self._text, (place, f"apply would {change.action} {change.name}", "", ""))]
        variable = change.name.removeprefix(PREFIX)
        if variable not in self._shown.variables:
            variable = f"env {change.name}" if change.category == "env" else change.name
        if change.action is Action.CREATE:
            old = "(none)"
        else:
            may_show = _may_show_old(variable, self._shown, is_version=is_version)
            old = written(change.before.value) if change.before and may_show and not change.hides_before else MASKED
        new = written(change.after.value) if change.after else "(none)"
        return [kind, variable, self._text(place), self._text(_fate(change)), self._texts[old], self._texts[new]]


def _may_show_old(variable: str, shown: Evaluation, *, is_version: bool) -> bool:
    """Of what a target holds and the stack does not, nothing says whether it is a secret."""
    return not shown.variables[variable].sensitive if variable in shown.variables else is_version


def _fate(change: Change) -> str:
    what = "its description" if change.cause is Reason.DESCRIPTION else "it"
    return _FATES.get(change.action) or f"apply would {change.action} {what}"


def _states(survey: Survey) -> list[_State]:
    """Most have one. A stack that is drifted may be pending too."""
    if has_errors(survey.problems):
        return [_State.FAILED]
    if survey.stack.spec.suspend:
        return [_State.SUSPENDED]
    if survey.evaluation.complete and survey.evaluation.unknowns():
        return [_State.WAITING]
    kinds = {each.kind for each in survey.differences}
    states = [_State.DRIFTED] if Kind.DRIFTED in kinds else []
    if Kind.PENDING in kinds or any(target.awaiting for target in survey.targets):
        states.append(_State.PENDING)
    return states or [_State.CURRENT if survey.compared else _State.UNKNOWN]
