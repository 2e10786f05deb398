"""The Python API. Each call reads the sources afresh, and leaves nothing open."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from varsmith.core.stacks.contents import origin_of
from varsmith.core.stacks.evaluation import Request, as_the_engine_would
from varsmith.core.stacks.evaluator import evaluate
from varsmith.core.stacks.session import Session
from varsmith.core.sync import plans as sync
from varsmith.core.sync.applier import apply_stacks
from varsmith.core.sync.json_shapes import plan_data
from varsmith.core.sync.planner import plan_stacks
from varsmith.core.sync.release import add_removed_stacks
from varsmith.core.targets.target import Intent
from varsmith.language.places import real_path
from varsmith.language.problems import Problem, VarsmithError, errors_in, failure
from varsmith.language.values.value import Plain, from_plain
from varsmith.model.manifest import project as manifests
from varsmith.model.manifest.discover import ROOT_FILE, find_root
from varsmith.model.module.engine import find_engine


@dataclass(frozen=True)
class Project:
    root: Path
    stacks: list[str]
    _manifests: manifests.Project = field(repr=False)
    _environ: Mapping[str, str] = field(repr=False)
    _whole: bool = field(repr=False)  # not just one of its files


@dataclass(frozen=True)
class Variable:
    value: Plain = field(repr=False)  # whole numbers are ints, and the others Decimals
    sensitive: bool
    source: str


@dataclass(frozen=True)
class Plan:
    digest: str
    pending: bool
    problems: list[Problem]
    data: dict[str, Any] = field(repr=False)  # what `plan --format json` prints, with secrets masked
    _project: Project = field(repr=False)
    _make: Callable[[Session], sync.Plan] = field(repr=False)


@dataclass(frozen=True)
class Result:
    stack: str
    outcome: str  # applied, unchanged, failed or suspended
    version: int | None
    problems: list[Problem]


def load(path: str | os.PathLike[str] = ".", *, environ: Mapping[str, str] | None = None) -> Project:
    """The project at or above a folder, or one manifest file. `environ` stands in for the process's own."""
    start = real_path(Path(path))
    root = find_root(start) if start.is_dir() else start
    if root is None:
        raise failure("usage", f"there is no {ROOT_FILE} at or above {start}")
    loaded = manifests.load_project([root])
    titles = [stack.title for stack in loaded.select()]
    return Project(
        loaded.root or root, titles, loaded, dict(os.environ if environ is None else environ), start.is_dir()
    )


def resolve(project: Project, stack: str) -> dict[str, Variable]:
    """The values that a local run would see. Raises VarsmithError where the engine would refuse them."""
    with _session(project) as session:
        evaluation = as_the_engine_would(evaluate(project._manifests.stack(stack), session, Request()))
    if evaluation.failed:
        raise VarsmithError(*errors_in(evaluation.problems))
    return {
        name: Variable(each.value.plain(), each.sensitive, origin_of(each.winner))
        for name, each in evaluation.variables.items()
        if each.value is not None and each.winner
    }


def plan(project: Project, stacks: Sequence[str] = (), *, selector: str | None = None, adopt: bool = False) -> Plan:
    """What `apply` would change, in the named stacks or in all. It writes nothing."""
    chosen, intent = project._manifests.select(stacks, selector), Intent(adopt=adopt)

    def make(session: Session) -> sync.Plan:
        planned = plan_stacks(chosen, session, intent)
        if not (stacks or selector) and project._whole:
            add_removed_stacks(planned, session, intent)
        return planned

    with _session(project) as session:
        made = make(session)
    data = from_plain(plan_data(made, reveal=False)).plain()
    assert isinstance(data, dict)
    return Plan(made.digest, made.pending, made.problems, data, project, make)


def apply(plan: Plan) -> list[Result]:
    """Carries out the plan, or raises VarsmithError if it no longer holds. A stack's failure is in its Result."""
    with _session(plan._project) as session:
        current = plan._make(session)
        current.expect(plan.digest)
        results = apply_stacks(current.stacks, session)
    return [
        Result(result.stack, result.outcome, result.number, planned.all_problems + result.problems)
        for planned, result in zip(current.stacks, results, strict=True)
    ]


@contextmanager
def _session(project: Project) -> Iterator[Session]:
    session = Session(project._environ, find_engine(None, project._environ), project._manifests)
    with session.cleanup:
        yield session
