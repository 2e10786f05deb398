"""Telling what the manifests have changed from what someone has changed in a target. One variable may have both."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.sync.plans import TargetPlan
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.content import Content, Item, stored_content
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import State, Version
from varsmith.language.tuples import NamedTuple


class Kind(StrEnum):
    PENDING = auto()
    DRIFTED = auto()


class Difference(NamedTuple):
    kind: Kind
    change: Change
    place: str  # the version or the target that holds the old value
    is_version: bool = False


class Delivered(NamedTuple):
    """What Varsmith may have put in the stack's targets."""

    state: State
    contents: Sequence[Content]  # of the active version, and of any later one that got part of the way

    @staticmethod
    def of(state: State, versions: Sequence[Version], keyring: Keyring) -> Delivered:
        def opened(version: Version) -> Content:
            return stored_content(version, keyring if not version.keys or version.keys <= keyring.keys.keys() else None)

        return Delivered(state, list(map(opened, versions)))

    @property
    def is_whole(self) -> bool:
        """Whether the last delivery ended, so that a target which lacks something has lost it."""
        return self.state.active is not None and not self.state.failed and not self.state.writes

    def has_reached(self, target: TargetPlan) -> bool:
        """With the place and the policy that it has today."""
        then = self.state.targets.get(target.id)
        return bool(then and target.record and then.spec == target.record.spec) and not target.leaving

    def items(self, change: Change) -> list[Item | None]:
        """What each version has under the change's name."""
        if change.category == "env":
            return [content.env.get(change.name) for content in self.contents]
        return [content.env.get(change.name) or content.values.get(_variable(change)) for content in self.contents]


def differences(
    delivery: Delivery, targets: Sequence[TargetPlan], delivered: Delivered, version: int | None
) -> list[Difference]:
    own = delivery.changes if version else ()
    found = [Difference(Kind.PENDING, change, f"v{version}", is_version=True) for change in own]
    for target in targets:
        judge = _Judge(target, delivery, delivered)
        for change in target.changes:
            is_repeated = judge.holds_no_values and change in own
            if change.action not in (Action.UNVERIFIED, Action.FOREIGN) and not is_repeated:
                found += [Difference(kind, change, target.id) for kind in judge.kinds(change)]
    return found


class _Judge:
    """Of one target's changes. What cannot be shown to be drift is pending, as `apply` would do it all the same."""

    def __init__(self, target: TargetPlan, delivery: Delivery, delivered: Delivered) -> None:
        self._delivered = delivered
        self._capabilities = capabilities = target.assignment.entry.capabilities
        self._is_reached = delivered.has_reached(target)
        self._is_unchanged = delivery.digest == delivered.state.active
        self._changed = {_variable(change) for change in delivery.changes}
        self._activates = any(change.action is Action.ACTIVATE for change in target.changes)
        creates = any(each.category == ITSELF and each.action is Action.CREATE for each in target.changes)
        self._is_only_inactive = self._is_unchanged and delivered.is_whole and not creates
        self.holds_no_values = capabilities.holds_state and not capabilities.is_shared  # it repeats the version's
        # It gives up what the version still has, so its own settings have changed, as a Secret's format may.
        self._is_reshaped = capabilities.is_shared and any(
            each.action in (Action.DELETE, Action.RELEASE) and not each.cause and _variable(each) not in self._changed
            for each in target.changes
        )

    def kinds(self, change: Change) -> Iterator[Kind]:
        is_drift = self._is_drift(change)
        if is_drift:
            yield Kind.DRIFTED
        # The claim says that the manifests have moved too, even where there is no version to say so.
        if not is_drift or (change.is_edited and self._capabilities.is_shared and change.cause is not Reason.EDITED):
            yield Kind.PENDING

    def _is_drift(self, change: Change) -> bool:
        if change.is_edited and self._capabilities.is_shared:
            return True
        if not self._is_reached or self.holds_no_values:
            return False
        if change.category == ITSELF:
            return change.is_edited or (change.action is Action.ACTIVATE and self._is_only_inactive)
        if change.cause is Reason.UNCLAIMED:
            return self._delivered.is_whole
        if change.cause is Reason.DESCRIPTION:
            wanted = change.after.description if change.after else ""
            return any(item and item.description == wanted for item in self._delivered.items(change))
        if change.action in (Action.CREATE, Action.ADOPT, Action.CONFLICT):  # the value is gone, or our claim on it
            return self._delivered.is_whole and not self._is_reshaped and self._was_delivered(change)
        return self._holds_another_value(change)

    def _was_delivered(self, change: Change) -> bool:
        route = change.after.route if change.after else None
        return self._is_unchanged or all(item and item.route is route for item in self._delivered.items(change))

    def _holds_another_value(self, change: Change) -> bool:
        """For a target with no claim on each variable, where only the versions tell what we wrote."""
        holds_ours = self._capabilities.marks_owner or self._activates
        if self._capabilities.is_shared or not holds_ours or change.before is None or not self._delivered.contents:
            return False
        written = list(filter(None, self._delivered.items(change)))
        if not written and self._capabilities.takes_module:  # it has the module's default, which no version keeps
            return self._is_unchanged
        return not any(item.value.same(change.before.value) for item in written)


def _variable(change: Change) -> str:
    return change.name.removeprefix(PREFIX)
