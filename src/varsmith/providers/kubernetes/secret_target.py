"""The `secret` target, by server-side apply.

Each stack is a field manager. An outside edit takes a key from its manager, so the claims also stand in an annotation.
"""

from __future__ import annotations

import base64
import hashlib
import re
import time
from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from varsmith.core.ownership.claims import Claim, read_claims, write_claims
from varsmith.core.ownership.rule import Existing, Key
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.shared import SharedTarget
from varsmith.core.targets.target import Delivery, Journal
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.formats.generated import write_var_file
from varsmith.language.hcl.write import write_argument
from varsmith.language.problems import VarsmithError, error, errors_in, failure, has_errors
from varsmith.language.values.value import Value
from varsmith.model.manifest.targets import Target as TargetEntry
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Trouble
from varsmith.providers.kubernetes.client import MAX_SECRET_BYTES, OWN_SECRET_TYPE, SECRET, Json, Kind

ANNOTATION = "claims.varsmith.dev/"
_KEY = re.compile(r"(?!\.\Z|\.\.)[-._a-zA-Z0-9]{1,253}\Z")
_RECENT_SECONDS = 0.5


def _mark(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:16]


def _digest(keyring: Keyring, name: str, encoded: str) -> str:
    return keyring.digest(name, encoded)[:20]


def _claims(secret: Mapping[str, Any]) -> dict[str, dict[str, Claim]]:
    """By annotation, of which each stack has one, and then by key."""
    annotations = secret["metadata"].get("annotations") or {}
    return {name: read_claims(text) for name, text in annotations.items() if name.startswith(ANNOTATION)}


def is_as_written(secret: Mapping[str, Any], owner: str, keyring: Keyring) -> bool:
    """Whether the owner's claims all hold and no key is nobody's, so that a change to the Secret needs no look."""
    data, claims = secret.get("data") or {}, _claims(secret)
    ours = claims.get(ANNOTATION + _mark(owner), {})
    holds = all(
        name in data and claim.digest == _digest(keyring.keys.get(claim.fingerprint, keyring), name, data[name])
        for name, claim in ours.items()
    )
    return bool(ours) and holds and data.keys() <= {name for each in claims.values() for name in each}


class SecretTarget(SharedTarget):
    def __init__(self, entry: TargetEntry, delivery: Delivery) -> None:
        super().__init__(entry, delivery)
        assert entry.secret
        self.spec = entry.secret
        self.kube = self.session.cluster(self.spec.at())
        self.namespace = delivery.stack.namespace or self.kube.namespace
        self.id = f"secret {self.namespace}/{self.spec.name}"
        owner = delivery.stack.owner
        self.annotation = ANNOTATION + _mark(owner)
        self.manager = f"varsmith:{owner if len(owner) < 110 else _mark(owner)}"
        self.encoded: dict[str, str] = {}

    def locator(self) -> dict[str, Any]:
        return {"secret": {"name": self.spec.name} | self.policy_locator()}

    def wanted(self) -> Mapping[Key, tuple[Item, str]]:
        rules = self.rules()
        wanted = {}
        for name, (item, text) in self._texts().items():
            if not rules.covers(name):
                continue
            if text is None or not _KEY.match(name):
                why = "its name is no Secret key" if text is not None else f"{item.value.noun} does not survive as text"
                message = f'the {self.spec.format} format of {self.id} cannot carry "{name}": {why}'
                self.problems.append(error("format", message, item.value.where, "The tfvars format carries any value."))
            self.encoded[name] = base64.b64encode((text or "").encode()).decode()
            wanted[Key("key", name)] = (item, _digest(self.session.keyring, name, self.encoded[name]))
        return wanted

    def _texts(self) -> dict[str, tuple[Item, str | None]]:
        content = self.delivery.content
        if self.spec.format == "env":
            texts = {name: (item, item.value.text) for name, item in content.env.items()}
            for name, item in content.routed("manifest").items():
                texts[f"TF_VAR_{name}"] = (
                    item,
                    write_argument(item.value, self.delivery.evaluation.declared_type(name)),
                )
            return texts
        items = content.routed("manifest", "variables")
        if self.spec.format == "keys":
            return {name: (item, item.value.text) for name, item in items.items()}
        values = {name: item.value for name, item in items.items()}
        whole = Item(Value(values), any(item.sensitive for item in items.values()))
        return {self.spec.key: (whole, write_var_file(values, as_json=True))}

    def _fetch(self) -> Json | None:
        """What the plan has only just read will do for the apply too, since the write fails if that is out of date."""

        def get() -> tuple[float, Json | None]:
            return time.monotonic(), self.kube.get(SECRET, self.namespace, self.spec.name)

        asked = time.monotonic()
        if asked - self.session.once(self.id, get)[0] > _RECENT_SECONDS:
            self.session.forget(self.id)
        return self.session.once(self.id, get)[1]

    def read(self) -> Mapping[Key, tuple[Existing, Item | None]]:
        self.secret = self._fetch()
        secret = self.secret or {"metadata": {}}
        if str(secret.get("type")).startswith(OWN_SECRET_TYPE):
            raise failure("refused", f"{self.id} holds Varsmith's own data, and is no target", self.spec.at())
        self.data: dict[str, str] = secret.get("data") or {}
        self.claims = _claims(secret)
        by_key = {key: claim for claims in self.claims.values() for key, claim in claims.items()}
        present = {}
        for name, encoded in self.data.items():
            found = by_key.get(name)
            claim = found and self.under_current_key(found, partial(self._digests, name))
            text = base64.b64decode(encoded or "").decode(errors="backslashreplace")
            intact = claim is None or claim.digest == _digest(self.session.keyring, name, encoded or "")
            held = Existing(claim, intact=intact, under_previous_key=claim != found)
            present[Key("key", name)] = (held, Item(Value(text), True, self.id))
        return present

    def _digests(self, name: str, keyring: Keyring) -> list[str]:
        """Of what the stack wants there, and of what is there."""
        return [_digest(keyring, name, each.get(name) or "") for each in (self.encoded, self.data)]

    def plan(self) -> list[Change]:
        changes = super().plan()
        deleted = {change.name for change in changes if change.action == "delete"}
        after = (encoded for name, encoded in (self.data | self.encoded).items() if name not in deleted)
        if sum(len(base64.b64decode(encoded or "")) for encoded in after) > MAX_SECRET_BYTES:
            self.problems.append(error("limit", f"{self.id} would be larger than a Secret's 1 MiB", self.spec.at()))
        if self.secret is None:
            changes.insert(0, Change("create", "the Secret", ITSELF))
        elif self.secret.get("immutable") and self.writes():
            hint = "Delete it, or name another Secret."
            self.problems.append(error("conflict", f"{self.id} is immutable", self.spec.at(), hint))
        if any(change.writes for change in changes) or self.notes.get("nudge"):
            changes += [Change("notify", f"{each.kind} {each.name}", ITSELF) for each in self.spec.notify]
        return changes

    def apply(self, journal: Journal) -> None:
        changed = bool(self.writes()) or (self.secret is None and self.deletes is None)
        if changed and self.spec.notify and self.deletes is None and not self.rekeys:
            # Noted first, and the same on a retry, so that each change is exactly one nudge.
            self.notes["nudge"] = f"{self.delivery.digest[:12]}-{time.time_ns()}"
            journal.save()
        if changed:
            created = [] if self.secret else [Change("create", "the Secret", ITSELF)]
            self._write_among_others(journal)
            for change in [*created, *map(self.change, self.writes())]:
                journal.wrote(change)
        if not self.rekeys and (nudge := self.notes.get("nudge")):
            self._notify(nudge, journal)
            del self.notes["nudge"]

    def _write_among_others(self, journal: Journal) -> None:
        """A 409 says that someone wrote in between. Ours is tried again, if it is still what was approved."""
        approved = {(decision.key, decision.action) for decision in self.writes()}

        def attempt() -> None:
            self.back_up(journal)
            try:
                self._write()
            finally:
                self.session.forget(self.id)

        def look_again() -> None:
            SharedTarget.plan(self)
            if has_errors(self.problems):
                raise VarsmithError(*errors_in(self.problems))
            if not {(decision.key, decision.action) for decision in self.writes()} <= approved:
                raise failure("stale-plan", f"{self.id} has changed since the plan was made", hint="Plan again.")

        try:
            self.session.retrier.repeat(attempt, Trouble.CONFLICT, look_again=look_again)
        except ApiError as cause:
            if cause.status != 409:
                raise
            raise failure("service", f"{self.id} changed during each of many attempts to write it") from None

    def _write(self) -> None:
        actions = {decision.key.name: decision.action for decision in self.writes()}
        claims = {name: claim for name, claim in self.claims.get(self.annotation, {}).items() if name in self.data}
        data = {name: self.data[name] for name in claims}
        for name, action in actions.items():
            if action == "rekey":
                claims[name] = self.present[Key("key", name)][0].claim or claims[name]
            elif Key("key", name) in self.items:
                digest = self.items[Key("key", name)][1]
                claims[name], data[name] = (
                    Claim(self.delivery.stack.owner, self.session.keyring.fingerprint, digest),
                    self.encoded[name],
                )
            else:
                claims.pop(name, None)
                data.pop(name, None)
        metadata: Json = {"name": self.spec.name}
        # An empty map would be ours as a whole, and a later apply could take others' entries away with it.
        body = {"metadata": metadata} | ({"data": data} if data else {})
        if claims:
            metadata["annotations"] = {self.annotation: write_claims(claims)}
        # Both ways fail with 409 if someone has written since we read.
        if self.secret:
            metadata["resourceVersion"] = self._hand_over(actions, data, claims)
            self.kube.apply(SECRET, self.namespace, body, self.manager)
        else:
            self.kube.create(SECRET, self.namespace, body, self.manager)

    def _hand_over(self, actions: Mapping[str, str], data: Mapping[str, str], ours: dict[str, Claim]) -> str:
        """What an apply cannot do: delete a key that others manage, keep one that we drop, or end another's claim.

        The new values go in the same write, so that no reader sees some keys gone and the rest still old.
        """
        assert self.secret
        metadata = self.secret["metadata"]
        theirs = {
            name for annotation, claims in self.claims.items() if annotation != self.annotation for name in claims
        }
        leaving = {name for name, action in actions.items() if action in ("delete", "release") or name in theirs}
        if not leaving:
            return str(metadata["resourceVersion"])
        managers = deepcopy(metadata.get("managedFields") or [])
        for manager in managers:
            if manager["manager"].startswith("varsmith:"):
                fields = manager.get("fieldsV1", {})
                if kept := {key: each for key, each in fields.pop("f:data", {}).items() if key[2:] not in leaving}:
                    fields["f:data"] = kept
        annotations = {
            annotation: write_claims({name: claim for name, claim in claims.items() if name not in leaving}) or None
            for annotation, claims in self.claims.items()
            if leaving & claims.keys()
        }
        patch = {
            "metadata": {
                "resourceVersion": metadata["resourceVersion"],
                "managedFields": managers,
                "annotations": annotations | {self.annotation: write_claims(ours) or None},
            },
            "data": {name: None for name in leaving if actions[name] == "delete"} | dict(data),
        }
        return str(self.kube.patch(SECRET, self.namespace, self.spec.name, patch)["metadata"]["resourceVersion"])

    def _notify(self, nudge: str, journal: Journal) -> None:
        for each in self.spec.notify:
            if each.api_version.startswith("tf.galleybytes.com/"):
                metadata = {"labels": {"kubernetes.io/change-cause": nudge}}
            else:
                metadata = {"annotations": {"reconcile.fluxcd.io/requestedAt": nudge}}
            try:
                self.kube.patch(Kind(each.api_version, each.kind), self.namespace, each.name, {"metadata": metadata})
                journal.wrote(Change("notify", f"{each.kind} {each.name}", ITSELF))
            except ApiError as cause:
                if cause.status != 404:
                    raise
                self.say(f"{each.kind} {each.name} does not exist yet, and will read the Secret when it does")
