"""Opening a stack's targets, and asking each what it would change."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from varsmith.core.ports.access import Access
from varsmith.core.stacks.foreign_marks import ForeignMarks
from varsmith.core.stacks.target_files import TargetFiles
from varsmith.core.sync.comparison import with_withholding
from varsmith.core.sync.plans import TargetPlan
from varsmith.core.targets.delivery import Assignment, Delivery, Mode
from varsmith.core.targets.target import Notes, Proposal, Target, TargetOpener, TargetTools
from varsmith.core.versions.records import State, TargetRecord
from varsmith.language.problems import (
    VarsmithError,
    error,
    errors_in,
)
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.targets import TargetEntry


class OpenedTarget(NamedTuple):
    """A live target with its fresh proposal, for as long as it is being written."""

    target: Target[Any]
    proposal: Proposal[Any]
    plan: TargetPlan


class TargetPlanner(NamedTuple):
    opener: TargetOpener
    tools: TargetTools
    access: Access
    kinds: Kinds
    target_files: TargetFiles
    marks: ForeignMarks

    def plan_all(self, delivery: Delivery, mode: Mode, state: State) -> list[TargetPlan]:
        """The stack's targets, then those that only the store remembers and that something must be done about."""
        stack = delivery.stack
        plans = [self.plan(Assignment(entry, delivery, mode), state) for entry in stack.spec.targets]
        ids = [plan.id for plan in plans]
        for index, plan in enumerate(plans):
            if plan.record and ids.count(plan.id) > 1:
                twice = error("manifest", f"{plan.id} is listed twice", stack.spec.at("targets"))
                plans[index] = plan._replace(problems=[*plan.problems, twice])
        if mode is Mode.DELIVER and stack.spec.deletion_policy != "delete":
            return plans
        # A target that could not be opened has no id, and must not be taken for a removed one.
        if all(plan.record for plan in plans):
            dropped = [record for id, record in state.targets.items() if id not in ids]
            dropped_mode = Mode.DELETE if mode is Mode.DELIVER else mode
            plans += [self.plan(self._remembered(record, delivery, dropped_mode), state) for record in dropped]
        return plans

    def plan(self, assignment: Assignment, state: State) -> TargetPlan:
        """Never raises for the target's faults: they are in its `problems`."""
        plan = TargetPlan(assignment.entry.kind, assignment)
        try:
            target = self._open(assignment)
            plan = plan._replace(id=target.id, record=self.record_of(target, _notes(target, state)))
            if assignment.mode is Mode.DELIVER and (faults := list(assignment.entry.spec.faults())):
                raise VarsmithError(*faults)
            if assignment.mode is Mode.DELIVER and (conflict := self.target_files.conflict(assignment.entry)):
                raise VarsmithError(conflict)
            return self._proposed(target, assignment, state, fresh=False).plan
        except VarsmithError as cause:
            return plan._replace(problems=cause.problems)

    def reopen(self, earlier: TargetPlan, state: State) -> OpenedTarget:
        """The same target, read again. Raises VarsmithError if it cannot be written now."""
        opened = self._proposed(self._open(earlier.assignment), earlier.assignment, state, fresh=True)
        if opened.plan.failed:
            raise VarsmithError(*errors_in(opened.plan.problems))
        return opened

    def record_of(self, target: Target[Any], notes: Notes) -> TargetRecord:
        return TargetRecord(
            spec=target.locator(), namespace=target.delivery.stack.namespace, notes=deepcopy(dict(notes))
        )

    def _open(self, assignment: Assignment) -> Target[Any]:
        self.access.permit_target(assignment.entry)  # a release skips evaluation, so this is its only check
        return self.opener.open_target(assignment, self.tools)

    def _proposed(self, target: Target[Any], assignment: Assignment, state: State, *, fresh: bool) -> OpenedTarget:
        proposal = target.propose(_notes(target, state), fresh=fresh)
        record = self.record_of(target, proposal.notes)
        changes = with_withholding(proposal.changes, assignment.delivery.evaluation, self.marks)
        plan = TargetPlan(
            target.id, assignment, changes, proposal.problems, proposal.awaiting, record, proposal.sole_place
        )
        return OpenedTarget(target, proposal, plan)

    def _remembered(self, record: TargetRecord, delivery: Delivery, mode: Mode) -> Assignment:
        stack = delivery.stack._replace(namespace=self.access.recorded_namespace(delivery.stack, record.namespace))
        return Assignment(
            decode(from_plain(record.spec), TargetEntry, self.kinds), delivery._replace(stack=stack), mode
        )


def _notes(target: Target[Any], state: State) -> Notes:
    record = state.targets.get(target.id)
    return deepcopy(record.notes) if record else {}
