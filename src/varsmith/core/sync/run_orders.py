"""What `run` is asked to do, who watches it, and what comes of it for each stack."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import Protocol

from varsmith.core.stacks.evaluation import PinnedValues, Request
from varsmith.core.sync.saved_plans import PlanFolder
from varsmith.core.targets.delivery import Intent
from varsmith.core.tasks.changes import Changes
from varsmith.core.tasks.engine_options import EngineOptions
from varsmith.core.tasks.listing import Goal, Task
from varsmith.core.tasks.process import Output
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack


class RunOrder(NamedTuple):
    goal: Goal
    request: Request
    intent: Intent
    asks: bool  # a person approves each plan
    among_many: bool = False
    counts: bool = False  # find out what each plan changes
    named: Mapping[str, PinnedValues | None] = {}  # by id: those asked for by name, with any version asked for
    options: EngineOptions = EngineOptions()
    value_flags: Sequence[str] = ()  # which of -var and -var-file were given
    save_to: PlanFolder | None = None
    apply_from: PlanFolder | None = None


class RunOutcome(StrEnum):
    """These words are public."""

    PLANNED = auto()
    APPLIED = auto()
    DESTROYED = auto()
    UNCHANGED = auto()
    FAILED = auto()
    DECLINED = auto()
    SKIPPED = auto()  # what it waits for did not succeed, or the command was interrupted
    IGNORED = auto()  # it is suspended, or does not run on this machine

    @property
    def is_success(self) -> bool:
        return self not in (RunOutcome.FAILED, RunOutcome.DECLINED, RunOutcome.SKIPPED)


class RunResult(NamedTuple):
    stack: Stack
    outcome: RunOutcome
    changes: Changes | None = None  # None if it got no plan
    version: int | None = None
    mocks: Sequence[str] = ()
    detail: str = ""
    problems: Sequence[Problem] = ()


class Watcher(Protocol):
    """It is called from many threads."""

    @property
    def color(self) -> bool: ...

    def output(self, stack: Stack) -> Output | None:
        """None lets the tasks write to our own streams."""

    def begin(self, stack: Stack, task: Task) -> None: ...

    def say(self, stack: Stack | None, text: str) -> None: ...

    def warn(self, stack: Stack, problems: Sequence[Problem]) -> None: ...

    def approve(self, stack: Stack, goal: Goal) -> bool:
        """Shows the stack's plan if it has not yet, and asks."""

    def end(self, result: RunResult) -> None: ...
