"""What the targets that others also write to have in common: the ownership rule, put to work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from varsmith.core.ownership.actions import Action, Reason
from varsmith.core.ownership.claims import Claim
from varsmith.core.ownership.rule import Decision, Existing, Key, Rules, decide, decide_rekey, decide_release
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.delivery import Mode, Purpose
from varsmith.core.targets.target import Target
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.problems import Problem, error, warning
from varsmith.language.tuples import NamedTuple

_B = TypeVar("_B")
_LOSES_A_VALUE = (Action.ADOPT, Action.DELETE, Action.REVERT, Action.REPLACE)


class Wanted(NamedTuple):
    item: Item
    digest: str  # keyed, of what would be written


class Found(NamedTuple):
    existing: Existing
    item: Item | None  # None if its value cannot be read


class Comparison(NamedTuple):
    wanted: Mapping[Key, Wanted]
    found: Mapping[Key, Found]
    decisions: Sequence[Decision]
    changes: Mapping[Key, Change]  # one for each decision
    problems: Sequence[Problem]

    @property
    def writes(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.action.writes]

    def lost_values(self) -> dict[str, Item]:
        """Those to back up before the writes."""
        lost = {}
        for change in self.changes.values():
            if change.action in _LOSES_A_VALUE and change.before:
                name = f"env.{change.name}" if change.category == "env" else change.name
                lost[name] = change.before.as_sensitive(change.hides_before)
        return lost


class SharedTarget(Target[_B]):
    @cached_property
    def rules(self) -> Rules:
        intent = self.delivery.intent
        owner, fingerprint = self.delivery.stack.owner, self.tools.keyring.fingerprint
        rules = Rules(
            owner, fingerprint, take_over=intent.adopt, rewrite_secrets=intent.rewrite_secrets, remedies=intent.remedies
        )
        rules = rules.for_target(self.delivery.evaluation.levels, self.entry)
        if not self.mode.leaves:
            return rules
        # `prune: false` deletes nothing, unless a person asks for it with `release --delete`.
        return rules._replace(prune=self.mode is Mode.DELETE and (intent.purpose is Purpose.RELEASE or rules.prune))

    def policy_locator(self) -> dict[str, Any]:
        """The bounds as they stand, which must still hold once the manifest has dropped the target."""
        rules = Rules("", "").for_target(self.delivery.evaluation.levels, self.entry)
        bounds = {"include": rules.include, "exclude": rules.exclude or None, "prune": None if rules.prune else False}
        # A default is left out, so that it cannot override a bound that the stack sets later.
        return {"policy": {name: bound for name, bound in bounds.items() if bound is not None}}

    def compare(self, wanted: Mapping[Key, Wanted], found: Mapping[Key, Found]) -> Comparison:
        """A target that is being left wants nothing."""
        existing = {key: each.existing for key, each in found.items()}
        if self.mode is Mode.REKEY:
            decisions = decide_rekey(existing, self.rules)
        elif self.mode.leaves:
            decisions = decide_release(existing, self.rules)
        else:
            decisions = decide({key: each.digest for key, each in wanted.items()}, existing, self.rules)
        changes, problems = {}, []
        for decision in decisions:
            key, action = decision.key, decision.action
            reason = decision.explained(existing[key].claim if key in existing else None, self.rules)
            if action in (Action.CONFLICT, Action.FOREIGN):
                problems.append(self._conflict(decision, reason))
                reason = ""
            if action is Action.REKEY:
                changes[key] = Change(action, f"the claim on {key.name}", ITSELF)
            else:
                before = found[key].item if key in found else None
                after = wanted[key].item if key in wanted else None
                is_edited = key in existing and _is_edited(decision, existing[key], after)
                changes[key] = Change(action, key.name, key.category, before, after, reason, decision.reason, is_edited)
        return Comparison(wanted, found, decisions, changes, problems)

    def under_current_key(self, claim: Claim, digests: Callable[[Keyring], Iterable[str]]) -> Claim:
        """Our claim of a previous key, as the current key would have made it. Any other claim is returned as it is.

        `digests` gives, under one key, the digest of each value that the claim may stand for. If the claim's digest is
        none of those, it is kept, and so still matches nothing.
        """
        keyring = self.tools.keyring
        if claim.owner != self.delivery.stack.owner or claim.fingerprint == keyring.fingerprint:
            return claim
        if (previous := keyring.keys.get(claim.fingerprint)) is None:
            return claim
        moved = dict(zip(digests(previous), digests(keyring), strict=True))
        return claim._replace(fingerprint=keyring.fingerprint, digest=moved.get(claim.digest, claim.digest))

    def _conflict(self, decision: Decision, reason: str) -> Problem:
        subject = f'"{decision.key.name}" in {self.id}'
        if decision.action is Action.CONFLICT or self.mode.leaves:
            return error("conflict", f"{subject} {reason}")
        return warning("conflict", f"{subject} is left alone: it {reason}")


def _is_edited(decision: Decision, existing: Existing, wanted: Item | None) -> bool:
    """A secret of ours that is to become a plain value is not as wanted either, and nobody has touched it."""
    if decision.reason is Reason.EDITED:
        return True
    can_tell = existing.readable or bool(wanted and wanted.sensitive)
    return decision.action in (Action.UPDATE, Action.DELETE) and existing.intact is False and can_tell
