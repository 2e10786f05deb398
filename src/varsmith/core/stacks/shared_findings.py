"""One mistake in a file that several modules share is one finding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.places import Location
from varsmith.language.problems import Problem


def findings_of(evaluations: Sequence[Evaluation]) -> list[Problem]:
    """Their problems. Those that say the same of one place are made equal, though each module has its own hint."""
    alike: dict[tuple[str, str, str, Location | str], list[Problem]] = defaultdict(list)
    for evaluation in evaluations:
        for problem in evaluation.problems:
            alike[problem.severity, problem.code, problem.message, _place(problem, evaluation)].append(problem)
    specs = {each.title: each.stack.spec for each in evaluations if each.stack}
    findings = []
    for (*_, place), problems in alike.items():
        first = problems[0]
        if isinstance(place, str) and any(each.location != first.location for each in problems):
            first = first._replace(location=specs[first.stack].at(), excerpt=None)
        if not isinstance(place, str) and place.document is None:
            findings += problems
        else:
            findings += [first._replace(stack=each.stack) for each in problems]
    return findings


def _place(problem: Problem, evaluation: Evaluation) -> Location | str:
    """A missing value is shown at its declaration, but it is a shared file that lacks it."""
    discovered = evaluation.stack.discovered if evaluation.stack else None
    if problem.code == "missing" and discovered and discovered.files:
        return str(discovered.files[-1])
    return problem.location
