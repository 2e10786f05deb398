"""Plans and their results, as data."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import Literal

from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Delivery, Target
from varsmith.language.formats.json import write_json
from varsmith.language.problems import Problem, failure, has_errors
from varsmith.model.manifest.project import Stack

Outcome = Literal["applied", "planned", "unchanged", "failed", "pending", "suspended", "skipped"]


@dataclass
class TargetPlan:
    id: str
    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    deletes: bool | None = None  # set if the stack is giving this target up
    target: Target | None = field(default=None, repr=False)  # None if it could not be opened

    @property
    def leaving(self) -> bool:
        return self.deletes is not None

    @property
    def failed(self) -> bool:
        return has_errors(self.problems)

    @property
    def pending(self) -> bool:
        return not self.failed and any(change.writes for change in self.changes)

    def writes(self) -> set[tuple[str, ...]]:
        """What each write would destroy. What it would write is fixed by the version's digest."""
        return {
            (
                each.action,
                each.category,
                each.name,
                write_json(each.before.value) if each.before and not each.hides_before else "",
            )
            for each in self.changes
            if each.writes
        }


@dataclass
class StackPlan:
    stack: Stack = field(repr=False)
    problems: list[Problem] = field(default_factory=list)
    targets: list[TargetPlan] = field(default_factory=list)
    delivery: Delivery | None = field(default=None, repr=False)  # None if suspended, or if its check failed
    number: int = 0  # the version's, which for a new one is the number that it would get
    is_new: bool = False
    active_digest: str | None = None
    active_number: int | None = None
    deletes: bool | None = None  # set if the stack is giving up all its targets

    @property
    def digest(self) -> str:
        return self.delivery.digest if self.delivery else ""

    @property
    def suspended(self) -> bool:
        return self.stack.spec.suspend and self.deletes is None

    @property
    def all_problems(self) -> list[Problem]:
        found = [*self.problems, *(problem for target in self.targets for problem in target.problems)]
        return [problem._replace(stack=self.stack.title) for problem in found]

    @property
    def failed(self) -> bool:
        return has_errors(self.all_problems)

    @property
    def changes_version(self) -> bool:
        return bool(self.digest) and self.digest != self.active_digest

    @property
    def awaits_approval(self) -> bool:
        return any(each.target and each.target.awaiting for each in self.targets)

    @property
    def pending(self) -> bool:
        """A runner with an empty store has a version to record, but if its targets are right, nothing changes."""
        moves = self.changes_version and not self.failed and (self.active_digest is not None or not self.targets)
        return (moves and not self.awaits_approval) or any(target.pending for target in self.targets)


@dataclass
class Plan:
    stacks: list[StackPlan]
    warnings: list[Problem] = field(default_factory=list)  # of no one stack

    @property
    def failed(self) -> bool:
        return any(stack.failed for stack in self.stacks)

    @property
    def pending(self) -> bool:
        return any(stack.pending for stack in self.stacks)

    @property
    def problems(self) -> list[Problem]:
        return [*(problem for stack in self.stacks for problem in stack.all_problems), *self.warnings]

    @property
    def digest(self) -> str:
        """The same on any runner that would make the same writes."""
        stacks = [
            [each.stack.owner, each.digest, [[target.id, sorted(target.writes())] for target in each.targets]]
            for each in self.stacks
        ]
        return hashlib.sha256(json.dumps(sorted(stacks)).encode()).hexdigest()[:16]

    def expect(self, digest: str) -> None:
        if digest != self.digest:
            message = f"the plan is now {self.digest}, and not the expected {digest}"
            raise failure("stale-plan", message, hint="Nothing was written. Review the new plan.")


@dataclass
class TargetResult:
    id: str
    outcome: Outcome
    detail: str = ""
    writes: list[Change] = field(default_factory=list)  # those that were made, whatever the outcome


@dataclass
class StackResult:
    stack: str
    outcome: Outcome
    number: int | None = None
    digest: str = ""
    targets: list[TargetResult] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # those that arose after the plan
    rolled_back: bool = False
