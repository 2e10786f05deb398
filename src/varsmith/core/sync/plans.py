"""Plans, as frozen data that holds no client."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence

from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Assignment, Delivery
from varsmith.core.versions.records import TargetRecord
from varsmith.language.formats.json import write_json
from varsmith.language.problems import (
    Problem,
    errors_in,
    failure,
    has_errors,
)
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

# Values that the module, or a rule of the manifests, does not accept. Other errors keep a check from being made.
FAILED_CHECKS = frozenset(
    {"missing", "type", "undeclared", "unknown-attribute", "validation", "final", "tie", "unquoted", "empty-secret"}
)


class TargetPlan(NamedTuple):
    id: str  # only its kind, if it could not be opened
    assignment: Assignment
    changes: Sequence[Change] = ()
    problems: Sequence[Problem] = ()
    awaiting: str = ""  # what a person must do before the delivery takes effect
    record: TargetRecord | None = None  # for the store; None if it could not be opened
    sole_place: str = ""  # as its proposal says

    def __repr__(self) -> str:
        return f"<TargetPlan for {self.id}>"  # its assignment may hold secrets

    @property
    def leaving(self) -> bool:
        return self.assignment.mode.leaves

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


class StackPlan(NamedTuple):
    stack: Stack
    problems: Sequence[Problem] = ()
    targets: Sequence[TargetPlan] = ()
    delivery: Delivery | None = None  # None if suspended, or if it could not be planned
    number: int = 0  # the version's, which for a new one is the number that it would get
    is_new: bool = False
    active_digest: str | None = None
    active_number: int | None = None
    releases: bool = False  # the stack is giving up all its targets
    unknowns: Mapping[str, str] = {}  # by variable, why it has no value yet, and so no version
    refusals: Sequence[Problem] = ()  # what an apply says while it has those

    def __repr__(self) -> str:
        return f"<StackPlan of {self.stack.title}>"  # its manifests and its delivery may hold secrets

    @property
    def digest(self) -> str:
        return self.delivery.digest if self.delivery else ""

    @property
    def suspended(self) -> bool:
        return self.stack.spec.suspend and not self.releases

    @property
    def all_problems(self) -> list[Problem]:
        found = [*self.problems, *(problem for target in self.targets for problem in target.problems)]
        return [problem._replace(stack=self.stack.title) for problem in found]

    @property
    def failed(self) -> bool:
        return has_errors(self.all_problems)

    @property
    def failed_check(self) -> bool:
        """Whether it is the values that are at fault, and not a source, the store or this machine."""
        return any(problem.code in FAILED_CHECKS for problem in errors_in(self.problems))

    @property
    def changes_version(self) -> bool:
        return bool(self.digest) and self.digest != self.active_digest

    @property
    def awaits_approval(self) -> bool:
        return any(each.awaiting for each in self.targets)

    @property
    def pending(self) -> bool:
        """A runner with an empty store has a version to record, but if its targets are right, nothing changes."""
        if self.unknowns:
            return True
        moves = self.changes_version and not self.failed and (self.active_digest is not None or not self.targets)
        return (moves and not self.awaits_approval) or any(target.pending for target in self.targets)


class Plan(NamedTuple):
    stacks: Sequence[StackPlan]
    own_problems: Sequence[Problem] = ()  # of no one stack

    @property
    def failed(self) -> bool:
        return has_errors(self.own_problems) or any(stack.failed for stack in self.stacks)

    @property
    def pending(self) -> bool:
        return any(stack.pending for stack in self.stacks)

    @property
    def problems(self) -> list[Problem]:
        return [*(problem for stack in self.stacks for problem in stack.all_problems), *self.own_problems]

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
