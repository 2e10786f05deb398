"""What came of a plan, as frozen data."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum, auto

from varsmith.core.targets.changes import Change
from varsmith.language.problems import (
    Problem,
)
from varsmith.language.tuples import NamedTuple


class Outcome(StrEnum):
    """These words are public."""

    APPLIED = auto()
    PLANNED = auto()  # a target has only planned the version, and awaits approval
    UNCHANGED = auto()
    FAILED = auto()
    PENDING = auto()
    SUSPENDED = auto()
    SKIPPED = auto()


class TargetResult(NamedTuple):
    id: str
    outcome: Outcome
    detail: str = ""
    writes: Sequence[Change] = ()  # those that were made, whatever the outcome
    awaits_approval: bool = False  # the detail then says what a person must do


class StackResult(NamedTuple):
    stack: str
    outcome: Outcome
    number: int | None = None
    digest: str = ""
    targets: Sequence[TargetResult] = ()
    problems: Sequence[Problem] = ()  # those that arose after the plan
    rolled_back: bool = False
    detail: str = ""  # why it was skipped

    @property
    def holds_back(self) -> bool:
        """A Job that only planned has not tried the change, so it is no evidence for what waits for it."""
        is_unfinished = self.outcome in (Outcome.FAILED, Outcome.SKIPPED, Outcome.PENDING)
        return is_unfinished or any(target.awaits_approval for target in self.targets)
