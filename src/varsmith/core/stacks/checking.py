"""What `check` reports, for every front that offers it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.advice import advise
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.shared_findings import findings_of
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project, Stack


class Checker(NamedTuple):
    evaluator: StackEvaluator
    project: Project | None
    modules: Modules

    def check(
        self, subjects: Sequence[Stack | Path], request: Request, loaded: Set[Path], *, whole: bool
    ) -> tuple[list[Evaluation], list[Problem]]:
        """`loaded` are the var files that the request names. `whole` says that these are all the project's stacks."""
        # Advice may name a map's keys. Given all the stacks, it sees for itself which are secret.
        evaluations = self.evaluator.evaluate_all(subjects, request._replace(mocks=True, shows=not whole))
        advice = advise(evaluations, self.project, self.modules, loaded, whole=whole)
        return evaluations, [*findings_of(evaluations), *advice]


def graded(problems: Iterable[Problem], *, strict: bool) -> list[Problem]:
    """With the severities that a check gives them."""
    problems = [each._replace(severity="note") if each.code == "unknown-setting" else each for each in problems]
    return [each._replace(severity="error") if strict and each.severity == "warning" else each for each in problems]
