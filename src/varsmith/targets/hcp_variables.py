"""The variables of a workspace or a variable set."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import Any

from varsmith.clients.addresses import ApiError
from varsmith.clients.hcp import HcpClient, RemoteVariable, VariableSet, Workspace
from varsmith.hcl.evaluate import Invalid
from varsmith.hcl.write import write_value
from varsmith.ownership.claims import Claim, tagged, untagged
from varsmith.ownership.rule import Decision, Held, Key
from varsmith.places import NOWHERE
from varsmith.problems import VarsmithError, error, failure, has_errors, warning
from varsmith.stacks.remote import remote_value
from varsmith.targets.base import Journal
from varsmith.targets.changes import Change
from varsmith.targets.shared import SharedTarget
from varsmith.values.convert import convert
from varsmith.values.value import Value
from varsmith.versions.content import Item

MAX_KEY, MAX_DESCRIPTION, MAX_VALUE_BYTES = 128, 512, 256 * 1024
_ATTEMPTS = 4  # in a row, with nothing written in between


def encode(item: Item) -> tuple[str, bool]:
    """The text and the `hcl` flag: a string goes as it stands, and anything else as HCL."""
    data = item.value.data
    return (data, False) if isinstance(data, str) else (write_value(item.value), True)


class HcpVariables(SharedTarget):
    client: HcpClient
    holder: Workspace | VariableSet | None  # None for a set that is yet to be made

    def digest(self, key: Key, text: str, hcl: bool, sensitive: bool) -> str:
        return self.session.keyring.digest(*key, text, f"hcl={hcl} sensitive={sensitive}")[:20]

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

    def read(self) -> Mapping[Key, tuple[Held, Item | None]]:
        listed = self.client.variables(self.holder, fresh=self.fresh) if self.holder else []
        self.remote = {Key(each.category, each.key): each for each in listed}
        gone = [
            key.name for key in self.items if "/".join(key) in self.notes.get("written", {}) and key not in self.remote
        ]
        if gone and isinstance(self.holder, Workspace):
            message = f"something has deleted {', '.join(sorted(gone))} from {self.id} since the last apply"
            hint = "If it keeps happening, as under HashiCorp's operator, use a variableSet target instead."
            self.problems.append(warning("deleted-outside", message, hint=hint))
        return {key: (self._held(key, each), self._item(each)) for key, each in self.remote.items()}

    def _held(self, key: Key, variable: RemoteVariable) -> Held:
        description, claim = untagged(variable.description)
        if claim is None or key not in self.items:
            return Held(claim, not variable.sensitive)
        item = self.items[key][0]
        intact: bool | None
        if variable.value is not None:
            intact = claim.digest == self.digest(key, variable.value, variable.hcl, False)
        elif not item.sensitive:
            intact = False
        else:  # only the version-id that we noted at this very write can tell
            write, version = self.notes.get("written", {}).get("/".join(key)) or (None, None)
            intact = version == variable.version if write == claim.write and version and variable.version else None
        mislabelled = description != untagged(tagged(item.description, claim, MAX_DESCRIPTION))[0]
        return Held(claim, not variable.sensitive, intact, mislabelled and bool(item.description))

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
        if change.writes and self._must_replace(decision.key):
            return change._replace(action="replace", reason="a sensitive variable cannot change its kind in place")
        return change

    def write_variables(self, journal: Journal) -> None:
        """After a write whose fate is unknown, look at what is there before trying again."""
        approved = {(decision.key, decision.action in ("adopt", "delete")) for decision in self.writes()}
        self.back_up(journal)
        self._sent: dict[Key, str] = {}
        failures, left = 0, len(approved)
        try:
            while True:
                try:
                    for decision in self.writes():
                        self._write(decision)
                    return
                except ApiError as cause:
                    if not cause.uncertain or failures == _ATTEMPTS or self.session.cancelled.wait(0.1 * 3**failures):
                        raise
                self._look_again(approved)
                failures, left = (0, len(self.writes())) if len(self.writes()) < left else (failures + 1, left)
        finally:
            journal.save()

    def _look_again(self, approved: set[tuple[Key, bool]]) -> None:
        self.fresh, self.problems = True, []
        SharedTarget.plan(self)
        landed = {
            key for key, each in self.remote.items() if self._sent.get(key) == each.description and each.sensitive
        }
        for key in landed:
            self._note(key, self.remote[key])
            del self._sent[key]
        self.decisions = [each for each in self.decisions if each.key not in landed]
        if has_errors(self.problems):
            raise VarsmithError(*self.problems)
        if any(
            (each.key, each.action in ("adopt", "delete")) not in approved and each.action != "create"
            for each in self.writes()
        ):
            raise failure("stale-plan", f"{self.id} was changed by someone else during the apply", hint="Apply again.")

    def _note(self, key: Key, variable: RemoteVariable) -> None:
        claim = untagged(variable.description)[1]
        if claim is None:
            raise failure("service", f'{self.id} did not keep the ownership tag of "{key.name}"')
        self.notes.setdefault("written", {})["/".join(key)] = [claim.write, variable.version]

    def _write(self, decision: Decision) -> None:
        assert self.holder
        if self.session.cancelled.is_set():
            raise failure("interrupted", f"stopped before all of {self.id} was written")
        key, there = decision.key, self.remote.get(decision.key)
        kept_description = untagged(there.description)[0] if there else ""
        if key not in self.items or self._must_replace(key):
            self.notes.get("written", {}).pop("/".join(key), None)
            assert there
            if decision.action == "release":
                self.client.write_variable(self.holder, there.id, {"description": kept_description})
            else:
                self.client.delete_variable(self.holder, there.id)
            there = None
        if key in self.items:
            item, digest = self.items[key]
            claim = Claim(
                self.delivery.stack.owner,
                self.session.keyring.fingerprint,
                digest,
                secrets.token_hex(3) if item.sensitive else "",
            )
            text, hcl = encode(item)
            self._sent[key] = description = tagged(item.description or kept_description, claim, MAX_DESCRIPTION)
            attributes: dict[str, Any] = {
                "value": text,
                "description": description,
                "hcl": hcl,
                "sensitive": item.sensitive,
            }
            if there is None:
                attributes |= {"key": key.name, "category": key.category}
            self._note(key, self.client.write_variable(self.holder, there.id if there else None, attributes))
            del self._sent[key]
