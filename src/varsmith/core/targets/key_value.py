"""A shared target that holds one piece of text for each variable. A subclass only lists, puts and deletes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from varsmith.core.ownership.actions import Action
from varsmith.core.ownership.claims import Claim, read_claims, write_claims
from varsmith.core.ownership.rule import Existing, Key
from varsmith.core.resolution.offers import Tier
from varsmith.core.targets.shared import Comparison, Found, SharedTarget, Wanted
from varsmith.core.targets.target import Journal, Notes, Proposal
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.formats.json import write_json
from varsmith.language.problems import VarsmithError, error
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value

_CATEGORY = "terraform"


@dataclass(frozen=True)
class Entry:
    """One variable, as the place holds it."""

    text: str | None = field(repr=False)  # None where the place never gives it back
    claim: str = ""  # a line of ASCII that says whose it is. Keep it with the text, and hand it back as it was
    sensitive: bool = False  # for a place that can protect a value. One that cannot need not keep this
    revision: object = None  # the subclass's own, for making a write conditional


class _Basis(NamedTuple):
    held: Mapping[str, Entry]
    wanted: Mapping[str, Entry]
    comparison: Comparison


class KeyValueTarget(SharedTarget[_Basis]):
    """Strings, numbers and booleans are delivered as their text, and lists and maps as JSON."""

    @abstractmethod
    def entries(self) -> Mapping[str, Entry]:
        """All that the place holds now, whoever wrote it. It creates nothing."""

    @abstractmethod
    def put(self, name: str, entry: Entry, before: Entry | None) -> None:
        """The text and the claim, together or not at all. If the text is None, only the claim changes."""

    @abstractmethod
    def delete(self, name: str, before: Entry) -> None: ...

    def locator(self) -> dict[str, Any]:
        return {self.entry.kind: super().locator()[self.entry.kind] | self.policy_locator()}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[_Basis]:
        items = {} if self.mode.leaves else self.delivery.content.routed(Tier.MANIFEST, Tier.VARIABLES)
        entries, wanted, problems = {}, {}, []
        for name, item in items.items():
            if not self.rules.covers(name):
                continue
            if item.value.null:
                message = f'{self.id} cannot carry "{name}": null does not survive as text'
                problems.append(error("format", message, item.value.where, "Leave it out with policy.exclude."))
                continue
            text, sensitive = _text_of(item.value), item.value.holds_sensitive
            digest = _digest(self.tools.keyring, name, text, sensitive)
            claim = Claim(self.rules.owner, self.rules.fingerprint, digest)
            entries[name] = Entry(text, _claim_text(claim), sensitive)
            wanted[Key(_CATEGORY, name)] = Wanted(item.as_sensitive(sensitive), digest)
        held = dict(self.entries())
        found = {Key(_CATEGORY, name): self._found(name, entry, entries.get(name)) for name, entry in held.items()}
        comparison = self.compare(wanted, found)
        basis = _Basis(held, entries, comparison)
        return Proposal(basis, notes, list(comparison.changes.values()), [*problems, *comparison.problems])

    def apply(self, proposal: Proposal[_Basis], journal: Journal) -> None:
        basis = proposal.basis
        if lost := basis.comparison.lost_values():
            journal.back_up(lost)
        for key, action, _ in basis.comparison.writes:
            try:
                self._write(key, action, basis)
            except VarsmithError as cause:
                raise _without_secrets(cause, basis.wanted.get(key.name)) from None
            journal.wrote(basis.comparison.changes[key])

    def _write(self, key: Key, action: Action, basis: _Basis) -> None:
        name = key.name
        if action is Action.DELETE:
            self.delete(name, basis.held[name])
        elif action in (Action.RELEASE, Action.REKEY):
            claim = basis.comparison.found[key].existing.claim
            kept = _claim_text(claim) if claim and action is Action.REKEY else ""
            self.put(name, replace(basis.held[name], claim=kept), basis.held[name])
        else:
            self.put(name, basis.wanted[name], basis.held.get(name))

    def _found(self, name: str, held: Entry, wanted: Entry | None) -> Found:
        texts = [each.text for each in (held, wanted) if each and each.text is not None]
        written = next(iter(read_claims(held.claim).values()), None)
        claim = written and self.under_current_key(written, partial(_digests, name, texts))
        if held.text is None:
            return Found(Existing(claim, readable=False, intact=None, under_previous_key=claim != written), None)
        as_plain, as_secret = _digests(name, [held.text], self.tools.keyring)
        intact = claim is None or claim.digest in (as_plain, as_secret)
        # Only what we wrote as plain, and nobody has changed, is known to be no secret.
        is_plain = claim is not None and claim.digest == as_plain and not held.sensitive
        item = Item(Value(held.text).as_sensitive(not is_plain), self.id)
        return Found(Existing(claim, intact=intact, under_previous_key=claim != written), item)


def _text_of(value: Value) -> str:
    return write_json(value) if value.text is None else value.text


def _digest(keyring: Keyring, name: str, text: str, sensitive: bool) -> str:
    return keyring.digest(name, text, "sensitive" if sensitive else "plain")[:20]


def _digests(name: str, texts: list[str], keyring: Keyring) -> list[str]:
    return [_digest(keyring, name, text, sensitive) for text in texts for sensitive in (False, True)]


def _claim_text(claim: Claim) -> str:
    return write_claims({"": claim})


def _without_secrets(cause: VarsmithError, sent: Entry | None) -> VarsmithError:
    """A service that refuses a value often quotes it."""
    if not (sent and sent.sensitive and sent.text):
        return cause
    problems = [
        each._replace(message=each.message.replace(sent.text, MASKED), hint=each.hint.replace(sent.text, MASKED))
        for each in cause.problems
    ]
    return VarsmithError(*problems)
