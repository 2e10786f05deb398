"""The Python API. Each call reads the sources afresh, and leaves nothing open."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.core.stacks.evaluation import Request
from varsmith.core.sync import plans
from varsmith.core.sync.json_shapes import plan_data
from varsmith.core.sync.sequencer import refuse_new_plan
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.wiring.actor import actor_of
from varsmith.fronts.wiring.delivery import Deliverers, build_delivery
from varsmith.fronts.wiring.machine import machine_files, open_machine, read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.fronts.wiring.running import build_sequencer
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
    _make: Callable[[Deliverers], plans.Plan] = field(repr=False)


@dataclass(frozen=True)
class Result:
    stack: str
    outcome: str  # applied, planned, unchanged, failed, skipped or suspended
    version: int | None
    problems: list[Problem]


def load(path: str | os.PathLike[str] = ".", *, environ: Mapping[str, str] | None = None) -> Project:
    """The project at or above a folder, or one manifest file. `environ` stands in for the process's own."""
    files, start = machine_files(), real_path(Path(path))
    root = find_root(files, start) if start.is_dir() else start
    if root is None:
        raise failure("usage", f"there is no {ROOT_FILE} at or above {start}")
    loaded = read_manifests(files, [root])
    if loaded.problems:
        raise VarsmithError(*loaded.problems)
    titles = [stack.title for stack in loaded.select()]
    return Project(
        loaded.root or root, titles, loaded, dict(os.environ if environ is None else environ), start.is_dir()
    )


def resolve(project: Project, stack: str) -> dict[str, Variable]:
    """The values that a local run would see. Raises VarsmithError where the engine would refuse them."""
    with _readers(project) as readers:
        evaluation = readers.evaluator.evaluate(project._manifests.stack(stack), Request()).as_the_engine_would()
    if evaluation.failed:
        raise VarsmithError(*errors_in(evaluation.problems))
    return {
        name: Variable(each.value.plain(), each.sensitive, each.winner.origin)
        for name, each in evaluation.variables.items()
        if each.value is not None and each.winner
    }


def plan(project: Project, stacks: Sequence[str] = (), *, selector: str | None = None, adopt: bool = False) -> Plan:
    """What `apply` would change, in the named stacks or in all. It writes nothing."""
    chosen, intent = project._manifests.select(stacks, selector), Intent(adopt=adopt)

    def make(deliverers: Deliverers) -> plans.Plan:
        planned = deliverers.planner.plan(chosen, intent)
        if not (stacks or selector) and project._whole:
            return deliverers.releaser.with_removed_stacks(planned, intent)
        return planned

    with _readers(project) as readers:
        made = make(build_delivery(readers, actor_of(project._environ)))
    data = from_plain(plan_data(made, reveal=False)).plain()
    assert isinstance(data, dict)
    return Plan(made.digest, made.pending, made.problems, data, project, make)


def apply(plan: Plan) -> list[Result]:
    """Carries out the plan, or raises VarsmithError if it no longer holds. A stack's failure is in its Result."""
    with _readers(plan._project) as readers:
        deliverers = build_delivery(readers, actor_of(plan._project._environ))
        sequencer = build_sequencer(readers, deliverers, Intent(), refuse_new_plan)
        current = plan._make(deliverers)
        current.expect(plan.digest)
        results = [each.result for each in sequencer.apply(current.stacks, deliverers.applier.apply)]
    return [
        Result(result.stack, result.outcome.value, result.number, [*planned.all_problems, *result.problems])
        for planned, result in zip(current.stacks, results, strict=True)
    ]


@contextmanager
def _readers(project: Project) -> Iterator[Readers]:
    environ = project._environ
    with ExitStack() as cleanup:
        machine = open_machine(environ, find_engine(None, environ), Workers(Clock(), Progress()), cleanup)
        yield build_reading(machine.setup(project._manifests, environ.get("VARSMITH_STORE") or None))
