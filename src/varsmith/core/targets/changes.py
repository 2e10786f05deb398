"""A change is data: what `plan` shows, and what `apply` was approved to do."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.versions.content import Item
from varsmith.language.tuples import NamedTuple

ITSELF = "target"  # the category of a change to the target, and not to one of its variables


class Change(NamedTuple):
    action: Action
    name: str
    category: str = "terraform"
    before: Item | None = None  # None also where the old value cannot be read
    after: Item | None = None
    reason: str = ""  # in words, for people
    cause: Reason | None = None  # where the ownership rule gave one
    is_edited: bool = False  # the target can tell that someone else has changed what we wrote
    withholds_before: bool = False  # these two: it may be another stack's secret, which matters only to `shown`
    withholds_after: bool = False

    @property
    def writes(self) -> bool:
        return self.action.writes

    @property
    def hides_before(self) -> bool:
        """The value that a secret replaces is most likely the last secret."""
        return any(item.sensitive for item in (self.before, self.after) if item)

    def shown(self) -> Change:
        """For printing."""
        before = self.before and self.before.as_sensitive(self.withholds_before)
        return self._replace(before=before, after=self.after and self.after.as_sensitive(self.withholds_after))

    def as_sensitive(self) -> Change:
        before, after = (item and item.as_sensitive() for item in (self.before, self.after))
        return self._replace(before=before, after=after)


def compare(before: Mapping[str, Item], after: Mapping[str, Item], category: str = "terraform") -> list[Change]:
    changes = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if not (old and new):
            changes.append(Change(Action.CREATE if new else Action.DELETE, name, category, old, new))
        elif old.sensitive != new.sensitive or not old.value.same(new.value):
            changes.append(Change(Action.UPDATE, name, category, old, new))
    return changes
