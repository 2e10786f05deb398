"""One look at the variables of a workspace or a variable set, as data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.ownership.rule import Decision, Key
from varsmith.core.targets.changes import Change
from varsmith.core.targets.shared import Comparison
from varsmith.core.versions.content import Item
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.providers.hcp.objects import RemoteVariable
from varsmith.providers.hcp.values import encode


class VariableSurvey(NamedTuple):
    remote: Mapping[Key, RemoteVariable]
    comparison: Comparison
    trimmed: frozenset[Key]  # the server holds our value without the white space around it
    problems: Sequence[Problem]  # the comparison's too

    @property
    def changes(self) -> list[Change]:
        return list(self.comparison.changes.values())

    @property
    def changes_values(self) -> bool:
        """Whether a run would see a difference, and not only a description or a claim."""
        return any(map(self._changes_value, self.comparison.writes))

    def wanted_item(self, key: Key) -> Item | None:
        wanted = self.comparison.wanted.get(key)
        return wanted.item if wanted else None

    def _changes_value(self, decision: Decision) -> bool:
        there, item = self.remote.get(decision.key), self.wanted_item(decision.key)
        if there is None or item is None:
            return decision.action is not Action.RELEASE
        if decision.reason is Reason.DESCRIPTION or decision.key in self.trimmed:
            return False
        return (there.value, there.hcl) != encode(item)


def must_replace(there: RemoteVariable | None, item: Item | None) -> bool:
    """A sensitive variable can change its value, and nothing else."""
    if there is None or item is None or not there.sensitive:
        return False
    return not item.sensitive or there.hcl != encode(item)[1]


def note_name(key: Key) -> str:
    """The variable's name under `written` in a target's notes."""
    return "/".join(key)
