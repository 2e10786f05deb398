"""What the targets that others also write to have in common: the ownership rule, put to work."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from varsmith.core.ownership.claims import Claim
from varsmith.core.ownership.rule import WRITES, Decision, Existing, Key, Rules, decide, decide_rekey, decide_release
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Journal, Target
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.problems import error, warning
from varsmith.providers.hcp.ranking import rules_for


class SharedTarget(Target):
    decisions: list[Decision]
    deletes: bool | None = None  # set while the stack is giving the target up
    rekeys = False

    @abstractmethod
    def wanted(self) -> Mapping[Key, tuple[Item, str]]:
        """Each value with its keyed digest. What the target cannot hold goes into `problems`."""

    @abstractmethod
    def read(self) -> Mapping[Key, tuple[Existing, Item | None]]:
        """Each variable that is there, with its value if that can be read."""

    def rules(self) -> Rules:
        delivery = self.delivery
        intent = delivery.intent
        rules = Rules(
            delivery.stack.owner,
            self.session.keyring.fingerprint,
            take_over=intent.adopt,
            rewrite_secrets=intent.rewrite_secrets,
        )
        rules = rules_for(delivery.evaluation, self.entry, rules)
        if self.deletes is None:
            return rules
        # `prune: false` deletes nothing, unless a person asks for it with `release --delete`.
        return rules._replace(prune=self.deletes and (intent.action == "release" or rules.prune))

    def policy_locator(self) -> dict[str, Any]:
        """The bounds as they stand, which must still hold once the manifest has dropped the target."""
        rules = rules_for(self.delivery.evaluation, self.entry, Rules("", ""))
        bounds = {"include": rules.include, "exclude": rules.exclude or None, "prune": None if rules.prune else False}
        # A default is left out, so that it cannot override a bound that the stack sets later.
        return {"policy": {name: bound for name, bound in bounds.items() if bound is not None}}

    def plan(self) -> list[Change]:
        self.items = self.wanted() if self.deletes is None else {}
        self.present = self.read()
        held = {key: each for key, (each, _) in self.present.items()}
        digests, rules = {key: digest for key, (_, digest) in self.items.items()}, self.rules()
        if self.rekeys:
            self.decisions = decide_rekey(held, rules)
        elif self.deletes is None:
            self.decisions = decide(digests, held, rules)
        else:
            self.decisions = decide_release(held, rules)
        for key, action, reason in self.decisions:
            if action == "conflict" or (action == "foreign" and self.deletes is not None):
                self.problems.append(error("conflict", f'"{key.name}" in {self.id} {reason}'))
            elif action == "foreign":
                self.problems.append(warning("conflict", f'"{key.name}" in {self.id} is left alone: it {reason}'))
        return list(map(self.change, self.decisions))

    def plan_release(self, *, delete: bool) -> list[Change]:
        self.deletes = delete
        return SharedTarget.plan(self)

    def plan_rekey(self) -> list[Change]:
        self.rekeys = True
        return SharedTarget.plan(self)

    def under_current_key(self, claim: Claim, digests: Callable[[Keyring], Iterable[str]]) -> Claim:
        """Our claim of a previous key, as the current key would have made it. Any other claim is returned as it is.

        `digests` gives, under a key, those of each value that the claim may be of. If it is of none, it stays so.
        """
        keyring = self.session.keyring
        if claim.owner != self.delivery.stack.owner or claim.fingerprint == keyring.fingerprint:
            return claim
        if (previous := keyring.keys.get(claim.fingerprint)) is None:
            return claim
        moved = dict(zip(digests(previous), digests(keyring), strict=True))
        return claim._replace(fingerprint=keyring.fingerprint, digest=moved.get(claim.digest, claim.digest))

    def change(self, decision: Decision) -> Change:
        key, action, reason = decision
        if action == "rekey":
            return Change(action, f"the claim on {key.name}", ITSELF)
        before = self.present[key][1] if key in self.present else None
        after = self.items[key][0] if key in self.items else None
        return Change(
            action, key.name, key.category, before, after, "" if action in ("conflict", "foreign") else reason
        )

    def writes(self) -> list[Decision]:
        return [decision for decision in self.decisions if decision.action in WRITES]

    def back_up(self, journal: Journal) -> None:
        lost = {}
        for change in map(self.change, self.decisions):
            if change.action in ("adopt", "delete", "revert", "replace") and change.before:
                name = change.name if change.category != "env" else f"env.{change.name}"
                lost[name] = change.before._replace(sensitive=change.hides_before)
        if lost:
            journal.back_up(lost)
