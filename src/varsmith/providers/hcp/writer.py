"""Writing variables one by one, such that a lost reply neither repeats nor skips a write."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from typing import Any

from varsmith.core.ownership.actions import Action
from varsmith.core.ownership.claims import Claim, tagged, untagged
from varsmith.core.ownership.rule import Decision, Key
from varsmith.core.targets.delivery import Mode
from varsmith.core.targets.shared import Wanted
from varsmith.core.targets.target import Journal, Target
from varsmith.language.problems import VarsmithError, failure, has_errors
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Retrier, Trouble
from varsmith.providers.hcp.client import HcpClient, Json
from varsmith.providers.hcp.objects import RemoteVariable, VariableSet, Workspace
from varsmith.providers.hcp.survey import VariableSurvey, must_replace, note_name
from varsmith.providers.hcp.values import MAX_DESCRIPTION, encode, trimmed, trimming_warning


class VariableWriter:
    """The working state of one apply."""

    def __init__(
        self,
        target: Target[Any],
        client: HcpClient,
        retrier: Retrier,
        container: Workspace | VariableSet,
        survey: VariableSurvey,
        survey_again: Callable[[], VariableSurvey],
        journal: Journal,
    ) -> None:
        self._target, self._client, self._retrier, self._container = target, client, retrier, container
        self._survey, self._survey_again, self._journal = survey, survey_again, journal
        self._rekeys = target.mode is Mode.REKEY
        self._left = {decision.key: decision for decision in survey.comparison.writes}
        self._sent: Claim | None = None  # in the latest write

    def write_all(self) -> None:
        approved, journal = self._survey.comparison, self._journal
        if lost := approved.lost_values():
            journal.back_up(lost)
        self._forget_stale_notes()
        try:
            while self._left:
                self._retrier.repeat(self._write_next, Trouble.UNCERTAIN_WRITE, look_again=self._look_again)
        finally:
            for decision in approved.writes:
                if decision.key not in self._left:
                    journal.wrote(approved.changes[decision.key])
            journal.save()

    def _forget_stale_notes(self) -> None:
        notes, wanted = self._journal.notes, self._survey.comparison.wanted
        kept = {note_name(key) for key in self._survey.remote if self._rekeys or key in wanted}
        notes["written"] = {name: note for name, note in notes.get("written", {}).items() if name in kept}

    def _write_next(self) -> None:
        if self._retrier.cancelled.is_set():
            raise failure("interrupted", f"stopped before all of {self._target.id} was written")
        if not self._left:  # looking again has found the last one done
            return
        decision = next(iter(self._left.values()))
        try:
            self._write(decision)
        except ApiError as cause:
            if cause.status in (404, 422):  # an earlier attempt may have landed late, or someone else came first
                self._look_again()
                if decision.key not in self._left:
                    return
            problem = cause.problems[0]
            message = f'cannot {decision.action} "{decision.key.name}" in {self._target.id}: {problem.message}'
            raise ApiError(cause.status, message, problem.hint) from None
        del self._left[decision.key]

    def _look_again(self) -> None:
        """Strikes off what has been done, and stops if the rest is no longer what was approved."""
        self._survey = survey = self._survey_again()
        if has_errors(survey.problems):
            raise VarsmithError(*survey.problems)
        still_due = {decision.key: decision for decision in survey.comparison.writes if decision.key in self._left}
        attempted = next(iter(self._left))
        there = survey.remote.get(attempted)
        if there and self._has_landed(there, looks_due=attempted in still_due):
            if not self._rekeys:
                self._note(attempted, there)
            still_due.pop(attempted, None)
        for key, decision in still_due.items():
            if decision.action not in (self._left[key].action, Action.CREATE):
                message = f"{self._target.id} was changed by someone else during the apply"
                raise failure("stale-plan", message, hint="Apply again.")
        self._left = still_due

    def _has_landed(self, there: RemoteVariable, *, looks_due: bool) -> bool:
        if self._sent is None or untagged(there.description)[1] != self._sent:
            return False
        # A secret cannot be read back, but the mark in its claim tells our write from any other.
        return bool(self._sent.write) or not looks_due

    def _note(self, key: Key, written: RemoteVariable) -> None:
        notes = self._journal.notes
        claim = untagged(written.description)[1]
        if claim is None:
            raise failure("service", f'{self._target.id} did not keep the ownership tag of "{key.name}"')
        notes["written"][note_name(key)] = [claim.write, written.version]
        item = self._survey.wanted_item(key)
        if written.value is None or item is None:
            return
        text, _ = encode(item)
        if written.value != trimmed(written.value):
            notes["keeps_white_space"] = True
        elif written.value != text and written.value == trimmed(text):
            notes.pop("keeps_white_space", None)
            self._target.say(trimming_warning(self._target.id, key, item).message)

    def _write(self, decision: Decision) -> None:
        key, remote = decision.key, self._survey.remote
        if decision.action is Action.REKEY:
            self._move_claim(key, remote[key])
        elif decision.action is Action.RELEASE:
            self._change(remote[key], {"description": untagged(remote[key].description)[0]})
        elif decision.action is Action.DELETE:
            self._client.delete_variable(self._container, remote[key].id)
        else:
            self._set_value(key, self._survey.comparison.wanted[key], remote.get(key))

    def _change(self, there: RemoteVariable, attributes: Json) -> RemoteVariable:
        return self._client.write_variable(self._container, there.id, attributes)

    def _set_value(self, key: Key, wanted: Wanted, there: RemoteVariable | None) -> None:
        item, target = wanted.item, self._target
        mark = _new_mark() if item.sensitive else ""
        self._sent = Claim(target.delivery.stack.owner, target.tools.keyring.fingerprint, wanted.digest, mark)
        old_description = untagged(there.description)[0] if there else ""
        description = tagged(item.description or old_description, self._sent, MAX_DESCRIPTION)
        text, hcl = encode(item)
        attributes = {"value": text, "description": description, "hcl": hcl, "sensitive": item.sensitive}
        written = None
        if there and not must_replace(there, item):
            written = self._update(there, attributes)
        if written is None:
            if there:
                self._client.delete_variable(self._container, there.id)
            identity = {"key": key.name, "category": key.category}
            written = self._client.write_variable(self._container, None, attributes | identity)
        self._note(key, written)

    def _update(self, there: RemoteVariable, attributes: Json) -> RemoteVariable | None:
        """None if it must be made anew: by its documentation, the service may freeze a secret's description."""
        try:
            written = self._change(there, attributes)
        except ApiError as cause:
            if cause.status != 422 or not there.sensitive:
                raise
            # Try the value alone first. If the service refuses that too, the old secret has not been deleted.
            written = self._change(there, {"value": attributes["value"], "sensitive": True})
        if there.sensitive and untagged(written.description)[1] != self._sent:
            return None
        return written

    def _move_claim(self, key: Key, there: RemoteVariable) -> None:
        existing = self._survey.comparison.found[key].existing
        assert existing.claim
        # This write changes the version-id. Under a new mark, a crash before that is noted leaves the secret
        # unverified, and not taken for edited. One that was edited keeps its mark, and so stays edited.
        verified = there.sensitive and bool(existing.intact)
        self._sent = existing.claim._replace(write=_new_mark()) if verified else existing.claim
        description = tagged(untagged(there.description)[0], self._sent, MAX_DESCRIPTION)
        try:
            written = self._change(there, {"description": description})
        except ApiError as cause:
            if cause.status != 422 or not there.sensitive:
                raise
            written = there
        if untagged(written.description)[1] != self._sent:
            message = f'{self._target.id} does not let the claim on the sensitive "{key.name}" change without its value'
            hint = "Keep the previous key until `apply --rewrite-secrets` has written that secret again."
            raise failure("service", message, hint=hint)
        if verified:
            self._note(key, written)


def _new_mark() -> str:
    return secrets.token_hex(3)
