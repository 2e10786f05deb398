"""A plug-in's target, whose crash is that target's failure and no more."""

from __future__ import annotations

from typing import Any

from varsmith.core.targets.target import Notes, Pending
from varsmith.plugins import Assignment, Journal, Proposal, Target, TargetTools
from varsmith.providers.plugin.loading import blaming


class GuardedTarget(Target[Any]):
    def __init__(self, target: Target[Any], assignment: Assignment, tools: TargetTools) -> None:
        super().__init__(target.id, assignment, tools)
        self._target, self._spec = target, assignment.entry.spec

    def locator(self) -> dict[str, Any]:
        with blaming(self._spec.plugin, self._spec.at()):
            return self._target.locator()

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[Any]:
        with blaming(self._spec.plugin, self._spec.at()):
            return self._target.propose(notes, fresh=fresh)

    def apply(self, proposal: Proposal[Any], journal: Journal) -> None:
        with blaming(self._spec.plugin, self._spec.at(), passing=Pending):
            self._target.apply(proposal, journal)
