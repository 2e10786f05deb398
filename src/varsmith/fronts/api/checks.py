"""`check`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from varsmith.core.stacks.checking import Checker, graded
from varsmith.core.stacks.evaluation import Request
from varsmith.fronts.api.projects import Project, chosen_stacks, open_project
from varsmith.language.problems import Problem, failure, has_errors


@dataclass(frozen=True)
class Check:
    ok: bool
    checked: list[str]
    problems: list[Problem]  # one that several stacks share is there once for each


def check(
    project: Project,
    stacks: Sequence[str] = (),
    *,
    selector: str | None = None,
    strict: bool = False,
    offline: bool = False,
) -> Check:
    """Every problem of the named stacks, or of all. They are returned, and not raised."""
    chosen = chosen_stacks(project, stacks, selector)
    if not chosen:  # or a wrong path would pass
        raise failure("usage", f"there is no stack to check in {project.root}")
    with open_project(project, offline=offline) as readers:
        checker = Checker(readers.evaluator, project._manifests, readers.modules)
        evaluations, found = checker.check(chosen, Request(remote=True), set(), whole=not (stacks or selector))
    problems = graded(found, strict=strict)
    return Check(not has_errors(problems), [each.title for each in evaluations], problems)
