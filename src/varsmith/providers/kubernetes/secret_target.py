"""The `secret` target: a stack's keys in a Secret, and a nudge for whoever reads it."""

from __future__ import annotations

import base64
import time
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from varsmith.core.ownership.rule import Existing, Key
from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.shared import Found, SharedTarget, Wanted
from varsmith.core.targets.target import Notes
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.problems import Problem, VarsmithError, error, errors_in, failure
from varsmith.language.values.value import Value
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, TargetTools
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Retrier, Trouble
from varsmith.providers.kubernetes.client import MAX_SECRET_BYTES, Json, Kind, KubernetesClient, is_own_secret
from varsmith.providers.kubernetes.consumers import REQUEST_ANNOTATION, Health, failure_of, health_of
from varsmith.providers.kubernetes.schema import Notify, SecretSpec
from varsmith.providers.kubernetes.secret_claims import claims_in, key_digest
from varsmith.providers.kubernetes.secret_formats import SecretKey, secret_keys
from varsmith.providers.kubernetes.secret_reads import SecretReads
from varsmith.providers.kubernetes.secret_writer import SecretBasis, SecretWriter, data_of

_CATEGORY = "key"
_NUDGE_NOTE = "nudge"  # one that is owed
_AWAITED_NOTE = "awaited"  # the consumers that we wait for have yet to be Ready on the last change
_WAIT_SECONDS = 3600
_CREATION = Change(Action.CREATE, "the Secret", ITSELF)


class SecretTarget(SharedTarget[SecretBasis]):
    def __init__(
        self,
        spec: SecretSpec,
        assignment: Assignment,
        tools: TargetTools,
        client: KubernetesClient,
        reads: SecretReads,
        retrier: Retrier,
    ) -> None:
        stack = assignment.delivery.stack
        self._namespace = stack.namespace or client.namespace
        super().__init__(f"secret {self._namespace}/{spec.name}", assignment, tools)
        self._spec, self._client, self._reads, self._retrier = spec, client, reads, retrier
        self._writer = SecretWriter(client, self._namespace, spec.name, stack.owner)

    def locator(self) -> dict[str, Any]:
        return {"secret": {"name": self._spec.name} | self.policy_locator()}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[SecretBasis]:
        """A recent read is fresh enough, as each write is conditional on it."""
        keys = [] if self.mode.leaves else secret_keys(self._spec, self.delivery)
        keys = [key for key in keys if self.rules.covers(key.name)]
        encoded = {key.name: key.encoded for key in keys}
        wanted = {
            Key(_CATEGORY, key.name): Wanted(key.item, key_digest(self.tools.keyring, key.name, encoded[key.name]))
            for key in keys
        }
        basis = self._look(wanted, encoded)
        changes = list(basis.comparison.changes.values())
        problems = [*(self._format_problem(key) for key in keys if key.fault), *basis.comparison.problems]
        if self.mode is Mode.DELIVER:
            problems += self._obstacles(basis)
            if basis.secret is None:
                changes.insert(0, _CREATION)
            if any(change.writes for change in changes) or notes.get(_NUDGE_NOTE):
                changes += map(_notification, self._spec.notify)
            elif failed := self._failed_consumers():  # only now, or their failure would keep its own fix from them
                problems += failed
            elif notes.get(_AWAITED_NOTE):
                changes += [Change(Action.FOLLOW, f"{each.kind} {each.name}", ITSELF) for each in self._awaited]
        return Proposal(basis, notes, changes, problems)

    def apply(self, proposal: Proposal[SecretBasis], journal: Journal) -> None:
        basis = proposal.basis
        if basis.comparison.writes or (basis.secret is None and not self.mode.leaves):
            if self._spec.notify and self.mode is Mode.DELIVER:
                # Noted first, and the same on a retry, so that each change is exactly one nudge.
                journal.notes[_NUDGE_NOTE] = f"{self.delivery.digest[:12]}-{time.time_ns()}"
                journal.save()
            written = self._write_among_others(basis, journal).comparison
            if basis.secret is None:
                journal.wrote(_CREATION)
            for decision in written.writes:
                journal.wrote(written.changes[decision.key])
        if self.mode is not Mode.REKEY and (nudge := journal.notes.get(_NUDGE_NOTE)):
            for consumer in self._spec.notify:
                self._notify(consumer, nudge, journal)
            del journal.notes[_NUDGE_NOTE]
            journal.notes.pop(_AWAITED_NOTE, None)
            if self._awaited:
                journal.notes[_AWAITED_NOTE] = True
        if self.mode is Mode.DELIVER and journal.notes.get(_AWAITED_NOTE):
            for consumer in self._awaited:
                self.wait(f"{consumer.kind} {consumer.name}", _WAIT_SECONDS, partial(self._readiness, consumer))
            del journal.notes[_AWAITED_NOTE]

    @property
    def _awaited(self) -> list[Notify]:
        return [consumer for consumer in self._spec.notify if consumer.wait]

    def _failed_consumers(self) -> list[Problem]:
        failed = (each for each in self._awaited if health_of(self._client, self._namespace, each) is Health.FAILED)
        return [failure_of(consumer, self._namespace) for consumer in failed]

    def _readiness(self, consumer: Notify) -> Health | None:
        """None while it is busy."""
        health = health_of(self._client, self._namespace, consumer)
        if health is Health.FAILED:
            raise VarsmithError(failure_of(consumer, self._namespace))
        return health if health is Health.READY else None

    def _look(self, wanted: Mapping[Key, Wanted], encoded: Mapping[str, str]) -> SecretBasis:
        secret = self._reads.recent(self._client, self._namespace, self._spec.name)
        if secret and is_own_secret(secret):
            raise failure("refused", f"{self.id} holds Varsmith's own data, and is no target", self._spec.at())
        found = self._found(secret, encoded) if secret else {}
        return SecretBasis(secret, encoded, self.compare(wanted, found))

    def _found(self, secret: Json, wanted: Mapping[str, str]) -> dict[Key, Found]:
        claims = {name: claim for each in claims_in(secret).values() for name, claim in each.items()}
        found = {}
        for name, stored in data_of(secret).items():
            encoded, written = stored or "", claims.get(name)
            claim = written and self.under_current_key(
                written, partial(_digests, name, [wanted.get(name, ""), encoded])
            )
            intact = claim is None or claim.digest == key_digest(self.tools.keyring, name, encoded)
            existing = Existing(claim, intact=intact, under_previous_key=claim != written)
            text = base64.b64decode(encoded).decode(errors="backslashreplace")
            found[Key(_CATEGORY, name)] = Found(existing, Item(Value(text).as_sensitive(), self.id))
        return found

    def _format_problem(self, key: SecretKey) -> Problem:
        message = f'the {self._spec.format} format of {self.id} cannot carry "{key.name}": {key.fault}'
        return error("format", message, key.item.value.where, "The tfvars format carries any value.")

    def _obstacles(self, basis: SecretBasis) -> Iterator[Problem]:
        writes = basis.comparison.writes
        deleted = {decision.key.name for decision in writes if decision.action is Action.DELETE}
        after = (encoded for name, encoded in {**basis.data, **basis.encoded}.items() if name not in deleted)
        if sum(len(base64.b64decode(encoded or "")) for encoded in after) > MAX_SECRET_BYTES:
            yield error("limit", f"{self.id} would be larger than a Secret's 1 MiB", self._spec.at())
        if basis.secret and basis.secret.get("immutable") and writes:
            yield error("conflict", f"{self.id} is immutable", self._spec.at(), "Delete it, or name another Secret.")

    def _write_among_others(self, approved: SecretBasis, journal: Journal) -> SecretBasis:
        """A 409 says that someone wrote in between. Returns the basis of the attempt that succeeded."""
        basis = approved

        def attempt() -> None:
            if lost := basis.comparison.lost_values():
                journal.back_up(lost)
            try:
                self._writer.write(basis, self.tools.keyring.fingerprint)
            finally:
                self._reads.forget(self._namespace, self._spec.name)

        def look_again() -> None:
            nonlocal basis
            basis = self._look(approved.comparison.wanted, approved.encoded)
            if errors := errors_in(basis.comparison.problems):
                raise VarsmithError(*errors)
            if not _writes_of(basis) <= _writes_of(approved):
                raise failure("stale-plan", f"{self.id} has changed since the plan was made", hint="Plan again.")

        try:
            self._retrier.repeat(attempt, Trouble.CONFLICT, look_again=look_again)
        except ApiError as cause:
            if cause.status != 409:
                raise
            raise failure("service", f"{self.id} changed during each of many attempts to write it") from None
        return basis

    def _notify(self, consumer: Notify, nudge: str, journal: Journal) -> None:
        if not consumer.is_flux:
            metadata = {"labels": {"kubernetes.io/change-cause": nudge}}
        else:
            metadata = {"annotations": {REQUEST_ANNOTATION: nudge}}
        kind = Kind(consumer.api_version, consumer.kind)
        try:
            self._client.patch(kind, self._namespace, consumer.name, {"metadata": metadata})
            journal.wrote(_notification(consumer))
        except ApiError as cause:
            if cause.status != 404:
                raise
            self.say(f"{consumer.kind} {consumer.name} does not exist yet, and will read the Secret when it does")


def _digests(name: str, candidates: list[str], keyring: Keyring) -> list[str]:
    return [key_digest(keyring, name, encoded) for encoded in candidates]


def _writes_of(basis: SecretBasis) -> set[tuple[Key, Action]]:
    return {(decision.key, decision.action) for decision in basis.comparison.writes}


def _notification(consumer: Notify) -> Change:
    return Change(Action.NOTIFY, f"{consumer.kind} {consumer.name}", ITSELF)
