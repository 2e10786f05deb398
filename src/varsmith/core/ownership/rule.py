"""The ownership rule: from what is wanted, what exists and who owns it, to what must be done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from varsmith.core.ownership.actions import Action, Reason, Remedies
from varsmith.core.ownership.claims import Claim
from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level
    from varsmith.model.manifest.targets import Policy, TargetEntry


class Key(NamedTuple):
    category: str
    name: str


class Existing(NamedTuple):
    """A variable that is in the target."""

    claim: Claim | None
    readable: bool = True
    intact: bool | None = True  # whether it is still what the claim's digest says; None if we cannot tell
    mislabelled: bool = False  # its description is not the one wanted
    under_previous_key: bool = False  # the target's claim is; `claim` is the same one under the current key


class Rules(NamedTuple):
    owner: str
    fingerprint: str
    strategy: str = "tolerate"
    include: Sequence[str] | None = None
    exclude: Sequence[str] = ()
    prune: bool = True
    adopt_unreadable: bool = False
    take_over: bool = False  # --adopt
    rewrite_secrets: bool = False
    remedies: Remedies = Remedies()

    def covers(self, name: str) -> bool:
        included = self.include is None or any(fnmatchcase(name, glob) for glob in self.include)
        return included and not any(fnmatchcase(name, glob) for glob in self.exclude)

    def under(self, *policies: Policy | None) -> Rules:
        """With each policy's fields in turn, weakest first."""
        rules = self
        for policy in filter(None, policies):
            rules = rules._replace(
                strategy=policy.on_drift_strategy or rules.strategy,
                include=rules.include if policy.include is None else policy.include,
                exclude=rules.exclude if policy.exclude is None else policy.exclude,
                prune=rules.prune if policy.prune is None else policy.prune,
                adopt_unreadable=rules.adopt_unreadable if policy.adopt is None else policy.adopt,
            )
        return rules

    def for_target(self, levels: Sequence[Level], entry: TargetEntry) -> Rules:
        return self.under(*(level.spec.policy for level in levels), entry.policy, entry.spec.own_policy())


class Decision(NamedTuple):
    key: Key
    action: Action
    reason: Reason | None = None

    def explained(self, claim: Claim | None, rules: Rules) -> str:
        """Its reason in words. `claim` is the one that is there."""
        fields = rules.remedies._asdict() | (claim._asdict() if claim else {})
        return self.reason.value.format(**fields, ours=rules.fingerprint) if self.reason else ""


def decide(wanted: Mapping[Key, str], existing: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """`wanted` gives each value's keyed digest. Sorted; a variable that needs nothing is left out."""
    decisions = (
        _for_wanted(key, wanted[key], existing.get(key), rules)
        if key in wanted
        else _for_unwanted(key, existing[key], rules)
        for key in sorted(wanted.keys() | existing.keys())
        if rules.covers(key.name)
    )
    return [decision for decision in decisions if decision]


def decide_release(existing: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """All that is ours is given up, and nothing else is touched. What the globs protect stays, without its claim."""
    decisions = decide({}, existing, rules._replace(strategy="tolerate", include=None, exclude=()))
    return [
        each._replace(action=Action.RELEASE)
        if each.action is Action.DELETE and not rules.covers(each.key.name)
        else each
        for each in decisions
    ]


def decide_rekey(existing: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """Our claims under a previous key move to the current one, whatever the globs say. No value is touched."""
    decisions = []
    for key, each in sorted(existing.items()):
        if each.claim and each.claim.owner == rules.owner:
            if each.under_previous_key:
                decisions.append(Decision(key, Action.REKEY))
            elif each.claim.fingerprint != rules.fingerprint:
                decisions.append(Decision(key, Action.FOREIGN, _whose(each.claim, rules)))
    return decisions


def is_deleted_if_unwanted(key: Key, claim: Claim | None, rules: Rules) -> bool:
    """Whether the next apply deletes this variable, if it does not write it. Any key and any secret count as ours."""
    decisions = decide({}, {key: Existing(claim)}, rules._replace(take_over=True))
    return any(decision.action is Action.DELETE for decision in decisions)


def _for_wanted(key: Key, digest: str, existing: Existing | None, rules: Rules) -> Decision | None:
    if existing is None:
        return Decision(key, Action.CREATE)
    claim = existing.claim
    if claim is None:
        return _unless_unreadable(Decision(key, Action.ADOPT), existing, rules)
    if (claim.owner, claim.fingerprint) != (rules.owner, rules.fingerprint):
        if rules.take_over:
            return Decision(key, Action.ADOPT, Reason.TAKEN)
        return Decision(key, Action.CONFLICT, _whose(claim, rules))
    if claim.digest != digest:
        return Decision(key, Action.UPDATE)
    if existing.intact is False:
        return Decision(key, Action.KEEP if rules.strategy == "ignore" else Action.REVERT, Reason.EDITED)
    if existing.under_previous_key and not existing.readable and rules.rewrite_secrets:
        return Decision(key, Action.UPDATE, Reason.REWRITTEN)
    if existing.intact is None:
        return (
            Decision(key, Action.UPDATE, Reason.REWRITTEN)
            if rules.rewrite_secrets
            else Decision(key, Action.UNVERIFIED)
        )
    return Decision(key, Action.UPDATE, Reason.DESCRIPTION) if existing.mislabelled else None


def _for_unwanted(key: Key, existing: Existing, rules: Rules) -> Decision | None:
    """Only what is ours is deleted, and under `reconcile` what is nobody's. Another stack's never is."""
    claim = existing.claim
    if claim is None:
        sweeps = rules.strategy == "reconcile" and rules.prune
        return _unless_unreadable(Decision(key, Action.DELETE, Reason.UNCLAIMED), existing, rules) if sweeps else None
    if claim.owner != rules.owner:
        return None
    if claim.fingerprint != rules.fingerprint and not rules.take_over:
        return Decision(key, Action.FOREIGN, _whose(claim, rules))
    return Decision(key, Action.DELETE if rules.prune else Action.RELEASE)


def _unless_unreadable(decision: Decision, existing: Existing, rules: Rules) -> Decision:
    if existing.readable or rules.adopt_unreadable or rules.take_over:
        return decision
    return Decision(decision.key, Action.CONFLICT, Reason.UNREADABLE)


def _whose(claim: Claim, rules: Rules) -> Reason:
    return Reason.OTHER_KEY if claim.owner == rules.owner else Reason.OTHER_OWNER
