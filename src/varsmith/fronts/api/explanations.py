"""`explain`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from varsmith.core.stacks.evaluation import Request
from varsmith.core.stacks.inquiry import explain_path, explanation_data
from varsmith.core.stacks.withholding import withheld_notes
from varsmith.fronts.api.projects import Project, open_project
from varsmith.language.problems import Problem, VarsmithError, errors_in
from varsmith.language.values.value import Plain, from_plain


@dataclass(frozen=True)
class Offer:
    """One source's value."""

    status: str  # wins, merged or shadowed
    value: Plain = field(repr=False)
    source: str
    final: bool
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Explanation:
    name: str
    value: Plain = field(repr=False)
    known: bool  # False if it is unset, invalid or unreadable, or waits for an output
    sensitive: bool
    sources: list[Offer]  # from the winner down
    keys: dict[str, Offer]  # for a merged value, where each key comes from
    problems: list[Problem]  # the whole stack's
    data: dict[str, Any] = field(repr=False)  # its entry in what `explain --format json` prints


def explain(
    project: Project, stack: str, variable: str, *, show_sensitive: bool = False, offline: bool = False
) -> Explanation:
    """Which source wins for a variable, or for a path such as `tags.team`, and which lose."""
    with open_project(project, offline=offline) as readers:
        request = Request(remote=True, shows=not show_sensitive)
        evaluation = readers.evaluator.evaluate(project._manifests.stack(stack), request).shown
    evaluation = evaluation.as_the_engine_would("missing")  # that a value is missing is itself an explanation
    if evaluation.failed and not (evaluation.complete and evaluation.variables):  # the winner may be unread
        raise VarsmithError(*errors_in(evaluation.problems))
    found = explain_path(evaluation, variable, show_sensitive)
    data = _plain_object(explanation_data(found, show_sensitive))
    return Explanation(
        name=found.name,
        value=data.get("value"),
        known=found.value is not None and not found.value.holds_unknown and not found.unreadable,
        sensitive=found.sensitive,
        sources=[_offer(each) for each in data["sources"]],
        keys={key: _offer(each) for key, each in data["keys"].items()},
        problems=[*evaluation.problems, *withheld_notes(evaluation, [found.name])],
        data=data,
    )


def _plain_object(data: dict[str, object]) -> dict[str, Any]:
    return {key: from_plain(item).plain() for key, item in data.items()}


def _offer(data: dict[str, Any]) -> Offer:
    return Offer(data["status"], data["value"], data["source"], data["final"], data["file"], data["line"])
