"""Which variable a problem is about, so that it can be shown on that cell."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.places import Location
from varsmith.language.problems import Problem


def blamed(problem: Problem, evaluation: Evaluation) -> list[str]:
    """A faulty value is blamed for its own problem, and so is each that could not be computed without it."""
    return [name for name, resolved in evaluation.variables.items() if _is_about(problem, resolved)]


def _is_about(problem: Problem, resolved: Resolved) -> bool:
    at = problem.location
    if any((each.code, each.location) == (problem.code, at) for each in resolved.problems):
        return True
    if at.document is None or problem.code in ("undeclared", "unknown-value"):
        return False
    return any(span.document is at.document and span.start <= at.start < span.end for span in _spans(resolved))


def _spans(resolved: Resolved) -> Iterator[Location]:
    yield resolved.variable.where
    yield from (rule.where for rule in resolved.variable.rules)
    for offer in resolved.winners:
        yield offer.value.where
        yield offer.where
