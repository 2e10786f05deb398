"""The ownership rule: from what is wanted, what is held and who owns it, to what must be done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from varsmith.core.ownership.claims import Claim
from varsmith.model.manifest.targets import Policy

Action = Literal[
    "create", "update", "revert", "adopt", "delete", "release", "keep", "unverified", "foreign", "conflict", "rekey"
]
WRITES: frozenset[Action] = frozenset({"create", "update", "revert", "adopt", "delete", "release", "rekey"})


class Key(NamedTuple):
    category: str
    name: str


class Existing(NamedTuple):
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

    def covers(self, name: str) -> bool:
        included = self.include is None or any(fnmatchcase(name, glob) for glob in self.include)
        return included and not any(fnmatchcase(name, glob) for glob in self.exclude)

    def under(self, *policies: Policy | None) -> Rules:
        """With each policy's fields in turn, weakest first."""
        fields = {"strategy": "on_drift_strategy", "adopt_unreadable": "adopt"}
        fields |= {name: name for name in ("include", "exclude", "prune")}
        given = ((ours, getattr(policy, theirs, None)) for policy in policies for ours, theirs in fields.items())
        return self._replace(**{name: value for name, value in given if value is not None})


class Decision(NamedTuple):
    key: Key
    action: Action
    reason: str = ""


def decide(wanted: Mapping[Key, str], held: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """`wanted` gives each value's keyed digest. Sorted; a variable that needs nothing is left out."""
    decisions = (
        _for_wanted(key, wanted[key], held.get(key), rules) if key in wanted else _for_unwanted(key, held[key], rules)
        for key in sorted(wanted.keys() | held.keys())
        if rules.covers(key.name)
    )
    return [decision for decision in decisions if decision]


def decide_release(held: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """All that is ours is given up, and nothing else is touched. What the globs protect stays, without its claim."""
    decisions = decide({}, held, rules._replace(strategy="tolerate", include=None, exclude=()))
    return [
        each._replace(action="release") if each.action == "delete" and not rules.covers(each.key.name) else each
        for each in decisions
    ]


def decide_rekey(held: Mapping[Key, Existing], rules: Rules) -> list[Decision]:
    """Our claims under a previous key move to the current one, whatever the globs say. No value is touched."""
    decisions = []
    for key, each in sorted(held.items()):
        if each.claim and each.claim.owner == rules.owner:
            if each.under_previous_key:
                decisions.append(Decision(key, "rekey"))
            elif each.claim.fingerprint != rules.fingerprint:
                decisions.append(Decision(key, "foreign", _whose(each.claim, rules)))
    return decisions


def _for_wanted(key: Key, digest: str, held: Existing | None, rules: Rules) -> Decision | None:
    if held is None:
        return Decision(key, "create")
    claim = held.claim
    if claim is None:
        return _unless_unreadable(Decision(key, "adopt"), held, rules)
    if (claim.owner, claim.fingerprint) != (rules.owner, rules.fingerprint):
        if rules.take_over:
            return Decision(key, "adopt", f"taken from {claim.owner}")
        return Decision(key, "conflict", _whose(claim, rules))
    if claim.digest != digest:
        return Decision(key, "update")
    if held.intact is False:
        return Decision(key, "keep" if rules.strategy == "ignore" else "revert", "edited outside")
    if held.under_previous_key and not held.readable and rules.rewrite_secrets:
        return Decision(key, "update", "rewritten")
    if held.intact is None:
        return Decision(key, "update", "rewritten") if rules.rewrite_secrets else Decision(key, "unverified")
    return Decision(key, "update", "description") if held.mislabelled else None


def _for_unwanted(key: Key, held: Existing, rules: Rules) -> Decision | None:
    """Only what is ours is deleted, and under `reconcile` what is nobody's. Another stack's never is."""
    claim = held.claim
    if claim is None:
        sweeps = rules.strategy == "reconcile" and rules.prune
        return _unless_unreadable(Decision(key, "delete", "nobody's"), held, rules) if sweeps else None
    if claim.owner != rules.owner:
        return None
    if claim.fingerprint != rules.fingerprint and not rules.take_over:
        return Decision(key, "foreign", _whose(claim, rules))
    return Decision(key, "delete" if rules.prune else "release")


def _unless_unreadable(decision: Decision, held: Existing, rules: Rules) -> Decision:
    if held.readable or rules.adopt_unreadable or rules.take_over:
        return decision
    reason = "is sensitive and not ours, so its value would be lost for good. Allow that with policy.adopt or --adopt"
    return Decision(decision.key, "conflict", reason)


def _whose(claim: Claim, rules: Rules) -> str:
    if claim.owner != rules.owner:
        return f"belongs to {claim.owner}. Remove it from one of the stacks, or take it with --adopt"
    return (
        f"is claimed by {claim.owner} under another key ({claim.fingerprint}; ours is {rules.fingerprint}). Either "
        "another team's stack has the same name (set spec.owner), or this runner lacks the team's VARSMITH_KEY. "
        "If that key has been replaced, add it to VARSMITH_PREVIOUS_KEYS. --adopt takes it"
    )
