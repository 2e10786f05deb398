"""The variables of a workspace or a variable set."""

from __future__ import annotations

import secrets
from collections.abc import Mapping

from varsmith.core.ownership.claims import Claim, tagged, untagged
from varsmith.core.ownership.rule import Decision, Existing, Key
from varsmith.core.targets.changes import Change
from varsmith.core.targets.shared import SharedTarget
from varsmith.core.targets.target import Journal
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.hcl.write import write_value
from varsmith.language.places import NOWHERE
from varsmith.language.problems import Problem, VarsmithError, error, failure, has_errors, warning
from varsmith.language.values.convert import convert
from varsmith.language.values.value import Value
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Trouble
from varsmith.providers.hcp.client import HcpClient, Json, RemoteVariable, VariableSet, Workspace
from varsmith.providers.hcp.ranking import multiline_environment, remote_value

MAX_KEY, MAX_DESCRIPTION, MAX_VALUE_BYTES = 128, 512, 256 * 1024
# As Go trims it. Python's own idea of white space has four more characters.
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def encode(item: Item) -> tuple[str, bool]:
    """The text and the `hcl` flag: a string goes as it stands, and anything else as HCL."""
    data = item.value.data
    return (data, False) if isinstance(data, str) else (write_value(item.value), True)


class HcpVariables(SharedTarget):
    """Its notes hold, under `written`, the mark and the version-id of each variable's last write.

    They hold `keeps_white_space` once the server has been seen to keep it around a value, which OTF does not.
    """

    client: HcpClient
    holder: Workspace | VariableSet | None  # None for a set that is yet to be made

    def digest(self, key: Key, text: str, hcl: bool, sensitive: bool, keyring: Keyring | None = None) -> str:
        return (keyring or self.session.keyring).digest(*key, text, f"hcl={hcl} sensitive={sensitive}")[:20]

    def wanted(self) -> Mapping[Key, tuple[Item, str]]:
        content, rules = self.delivery.content, self.rules()
        items = {Key("terraform", name): item for name, item in content.routed("manifest").items()}
        items |= {Key("env", name): item for name, item in content.env.items()}
        wanted = {}
        for key, item in items.items():
            text, hcl = encode(item)
            if rules.covers(key.name) and (len(key.name) > MAX_KEY or len(text.encode()) > MAX_VALUE_BYTES):
                limits = f"a name may have {MAX_KEY} characters, and a value {MAX_VALUE_BYTES >> 10} KiB"
                self.problems.append(
                    error("limit", f'"{key.name}" is too large for {self.id}: {limits}', item.value.where)
                )
            wanted[key] = (item, self.digest(key, text, hcl, item.sensitive))
        return wanted

    def plan(self) -> list[Change]:
        changes = super().plan()
        for decision in self.writes():
            key, there = decision.key, self.remote.get(decision.key)
            if key.category == "env" and key in self.items:
                value = self.items[key][0].value
                # A server that already holds this very text, as OTF can, is no obstacle.
                if "\n" in (value.text or "") and not (there and there.value == value.text):
                    self.problems.append(multiline_environment(key.name, value.where))
        return changes

    def read(self) -> Mapping[Key, tuple[Existing, Item | None]]:
        listed = self.client.variables(self.holder, fresh=self.fresh) if self.holder else []
        self.remote = {Key(each.category, each.key): each for each in listed}
        gone = [
            key.name for key in self.items if "/".join(key) in self.notes.get("written", {}) and key not in self.remote
        ]
        if gone and isinstance(self.holder, Workspace):
            message = f"something has deleted {', '.join(sorted(gone))} from {self.id} since the last apply"
            hint = "If it keeps happening, as under HashiCorp's operator, use a variableSet target instead."
            self.problems.append(warning("deleted-outside", message, hint=hint))
        for key in filter(self._was_trimmed, self.remote):
            self.problems.append(self._trimming_warning(key))
        return {key: (self._held(key, each), self._item(each)) for key, each in self.remote.items()}

    def _was_trimmed(self, key: Key) -> bool:
        """Whether the server holds the value that we last wrote and still want, less the white space around it."""
        there = self.remote[key]
        if key not in self.items or there.value is None or self.notes.get("keeps_white_space"):
            return False
        item, digest = self.items[key]
        text, hcl = encode(item)
        if hcl != there.hcl or there.value == text or there.value != text.strip(_WHITE_SPACE):
            return False
        found = untagged(there.description)[1]
        claim = found and self.under_current_key(found, lambda keyring: self._digests(key, there, keyring))
        return claim is not None and claim.digest == digest

    def _trimming_warning(self, key: Key) -> Problem:
        message = f'{self.id} has trimmed the white space around "{key.name}", so runs get the value without it'
        hint = "OTF does that to every value. Remove the white space, or encode the value if it matters."
        return warning("trimmed", message, self.items[key][0].value.where, hint)

    def _held(self, key: Key, variable: RemoteVariable) -> Existing:
        description, found = untagged(variable.description)
        claim = found and self.under_current_key(found, lambda keyring: self._digests(key, variable, keyring))
        if claim is None or key not in self.items:
            return Existing(claim, not variable.sensitive, None, under_previous_key=claim != found)
        item = self.items[key][0]
        intact: bool | None
        if variable.value is not None:
            intact = claim.digest == self.digest(key, variable.value, variable.hcl, False) or self._was_trimmed(key)
        elif not item.sensitive:
            intact = False
        else:  # only the version-id that we noted at this very write can tell
            write, version = self.notes.get("written", {}).get("/".join(key)) or (None, None)
            intact = version == variable.version if write == claim.write and version and variable.version else None
        mislabelled = description != untagged(tagged(item.description, claim, MAX_DESCRIPTION))[0]
        return Existing(claim, not variable.sensitive, intact, mislabelled and bool(item.description), claim != found)

    def _digests(self, key: Key, variable: RemoteVariable, keyring: Keyring) -> list[str]:
        """Of what the stack wants there, and of what is there."""
        digests = []
        if key in self.items:
            item = self.items[key][0]
            digests.append(self.digest(key, *encode(item), item.sensitive, keyring))
        if variable.value is not None:
            digests.append(self.digest(key, variable.value, variable.hcl, False, keyring))
        return digests

    def _item(self, variable: RemoteVariable) -> Item | None:
        if variable.value is None:
            return None
        value = remote_value(variable, NOWHERE)
        name = variable.key.removeprefix("TF_VAR_") if variable.category == "env" else variable.key
        resolved = self.delivery.evaluation.local.get(name) if variable.category == "terraform" else None
        if isinstance(value, Invalid):
            value = Value(variable.value)
        elif resolved and resolved.variable.type:
            value = convert(value, resolved.variable.type)[0] or value
        return Item(value, self.delivery.is_secret(name), self.id, untagged(variable.description)[0])

    def _must_replace(self, key: Key) -> bool:
        """A sensitive variable can change its value, and nothing else."""
        there, item = self.remote.get(key), self.items[key][0] if key in self.items else None
        return bool(there and there.sensitive and item and (not item.sensitive or there.hcl != encode(item)[1]))

    def change(self, decision: Decision) -> Change:
        change = super().change(decision)
        if change.writes and not self.rekeys and self._must_replace(decision.key):
            return change._replace(action="replace", reason="a sensitive variable cannot change its kind in place")
        return change

    def changes_values(self) -> bool:
        """Whether a run would see a difference, and not only a description or a claim."""

        def changes(decision: Decision) -> bool:
            there, wanted = self.remote.get(decision.key), self.items.get(decision.key)
            if there is None or wanted is None:
                return decision.action != "release"
            if decision.reason == "description" or self._was_trimmed(decision.key):
                return False
            return (there.value, there.hcl) != encode(wanted[0])

        return any(map(changes, self.writes()))

    def write_variables(self, journal: Journal) -> None:
        self.back_up(journal)
        self._left = {decision.key: decision for decision in self.writes()}
        self._sent: Claim | None = None
        kept = set(map("/".join, self.remote if self.rekeys else self.items.keys() & self.remote.keys()))
        self.notes["written"] = {name: note for name, note in self.notes.get("written", {}).items() if name in kept}
        changes = {key: self.change(decision) for key, decision in self._left.items()}
        try:
            while self._left:
                self.session.retrier.repeat(self._write_next, Trouble.UNCERTAIN_WRITE, look_again=self._look_again)
        finally:
            for key, change in changes.items():
                if key not in self._left:
                    journal.wrote(change)
            journal.save()

    def _write_next(self) -> None:
        if self.session.cancelled.is_set():
            raise failure("interrupted", f"stopped before all of {self.id} was written")
        if decision := next(iter(self._left.values()), None):
            try:
                self._write(decision)
            except ApiError as cause:
                if cause.status in (404, 422):  # an earlier attempt may have landed late, or someone else came first
                    self._look_again()
                    if decision.key not in self._left:
                        return
                problem = cause.problems[0]
                message = f'cannot {decision.action} "{decision.key.name}" in {self.id}: {problem.message}'
                raise ApiError(cause.status, message, problem.hint) from None
            del self._left[decision.key]

    def _look_again(self) -> None:
        """Strikes off what has been done, and stops if the rest is no longer what was approved."""
        self.fresh, self.problems = True, []
        SharedTarget.plan(self)
        if has_errors(self.problems):
            raise VarsmithError(*self.problems)
        now = {decision.key: decision for decision in self.writes() if decision.key in self._left}
        key = next(iter(self._left))
        there, sent = self.remote.get(key), self._sent
        # A secret cannot be read back, but the mark in its claim tells our write from any other.
        if there and sent and untagged(there.description)[1] == sent and (sent.write or key not in now):
            if not self.rekeys:
                self._note(key, there)
            now.pop(key, None)
        if any(each.action not in (self._left[key].action, "create") for key, each in now.items()):
            raise failure("stale-plan", f"{self.id} was changed by someone else during the apply", hint="Apply again.")
        self._left = now

    def _note(self, key: Key, variable: RemoteVariable) -> None:
        claim = untagged(variable.description)[1]
        if claim is None:
            raise failure("service", f'{self.id} did not keep the ownership tag of "{key.name}"')
        self.notes["written"]["/".join(key)] = [claim.write, variable.version]
        if variable.value is None or key not in self.items:
            return
        sent = encode(self.items[key][0])[0]
        if variable.value != variable.value.strip(_WHITE_SPACE):
            self.notes["keeps_white_space"] = True
        elif variable.value != sent and variable.value == sent.strip(_WHITE_SPACE):
            self.notes.pop("keeps_white_space", None)
            self.say(self._trimming_warning(key).message)

    def _write(self, decision: Decision) -> None:
        assert self.holder
        key, there = decision.key, self.remote.get(decision.key)
        if decision.action == "rekey":
            self._move_claim(key, self.remote[key])
            return
        description = untagged(there.description)[0] if there else ""
        if key not in self.items:
            assert there
            if decision.action == "release":
                self.client.write_variable(self.holder, there.id, {"description": description})
            else:
                self.client.delete_variable(self.holder, there.id)
            return
        item, digest = self.items[key]
        mark = secrets.token_hex(3) if item.sensitive else ""
        self._sent = Claim(self.delivery.stack.owner, self.session.keyring.fingerprint, digest, mark)
        text, hcl = encode(item)
        description = tagged(item.description or description, self._sent, MAX_DESCRIPTION)
        attributes = {"value": text, "description": description, "hcl": hcl, "sensitive": item.sensitive}
        written = self._update(there, attributes) if there and not self._must_replace(key) else None
        if written is None:
            if there:
                self.client.delete_variable(self.holder, there.id)
            identity = {"key": key.name, "category": key.category}
            written = self.client.write_variable(self.holder, None, attributes | identity)
        self._note(key, written)

    def _move_claim(self, key: Key, there: RemoteVariable) -> None:
        assert self.holder
        held = self.present[key][0]
        assert held.claim
        # This write changes the version-id. Under a new mark, a crash before that is noted leaves the secret
        # unverified, and not taken for edited. One that was edited keeps its mark, and so stays edited.
        verified = there.sensitive and bool(held.intact)
        self._sent = held.claim._replace(write=secrets.token_hex(3)) if verified else held.claim
        description = tagged(untagged(there.description)[0], self._sent, MAX_DESCRIPTION)
        try:
            written = self.client.write_variable(self.holder, there.id, {"description": description})
        except ApiError as cause:
            if cause.status != 422 or not there.sensitive:
                raise
            written = there
        if untagged(written.description)[1] != self._sent:
            message = f'{self.id} does not let the claim on the sensitive "{key.name}" change without its value'
            hint = "Keep the previous key until `apply --rewrite-secrets` has written that secret again."
            raise failure("service", message, hint=hint)
        if verified:
            self._note(key, written)

    def _update(self, there: RemoteVariable, attributes: Json) -> RemoteVariable | None:
        """None if it must be made anew: by its documentation, the service may freeze a secret's description."""
        assert self.holder
        try:
            written = self.client.write_variable(self.holder, there.id, attributes)
        except ApiError as cause:
            if cause.status != 422 or not there.sensitive:
                raise
            # The value alone, so that one which the service refuses never costs the old secret.
            written = self.client.write_variable(
                self.holder, there.id, {"value": attributes["value"], "sensitive": True}
            )
        return None if there.sensitive and untagged(written.description)[1] != self._sent else written
