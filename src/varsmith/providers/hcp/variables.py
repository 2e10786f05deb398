"""What a workspace and a variable set have in common: comparing their variables with ours."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeVar

from varsmith.core.ownership.actions import Action
from varsmith.core.ownership.claims import Claim, tagged, untagged
from varsmith.core.ownership.rule import Existing, Key
from varsmith.core.resolution.offers import Tier
from varsmith.core.targets.delivery import Assignment, Mode
from varsmith.core.targets.shared import Comparison, Found, SharedTarget, Wanted
from varsmith.core.targets.target import Journal, Notes, TargetTools
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import NOWHERE
from varsmith.language.problems import Problem, error, warning
from varsmith.language.values.convert import convert
from varsmith.language.values.value import Value
from varsmith.providers.common.retry import Retrier
from varsmith.providers.hcp import values
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import RemoteVariable, VariableSet, Workspace
from varsmith.providers.hcp.set_layers import SetLayers
from varsmith.providers.hcp.survey import VariableSurvey, must_replace, note_name
from varsmith.providers.hcp.values import MAX_DESCRIPTION, MAX_KEY, MAX_VALUE_BYTES, encode
from varsmith.providers.hcp.writer import VariableWriter

_B = TypeVar("_B")


class VariablesTarget(SharedTarget[_B]):
    """Its notes hold, under `written`, the mark and the version-id of each variable's last write.

    They hold `keeps_white_space` once the server has been seen to keep it around a value, which OTF does not.
    """

    def __init__(
        self, id: str, client: HcpClient, retrier: Retrier, assignment: Assignment, tools: TargetTools
    ) -> None:
        super().__init__(id, assignment, tools)
        self.client, self.retrier = client, retrier

    def survey(self, container: Workspace | VariableSet | None, notes: Notes, *, fresh: bool) -> VariableSurvey:
        """`container` is None for a set that is yet to be made."""
        wanted = {} if self.mode.leaves else self._wanted()
        listed = self.client.variables(container, fresh=fresh) if container else []
        remote = {Key(each.category, each.key): each for each in listed}
        if isinstance(container, Workspace) and self.mode is Mode.DELIVER:
            set_layers = SetLayers(self.delivery.evaluation, self.client, container)
            wanted = {key: each for key, each in wanted.items() if key not in set_layers.winners}
            remote = {key: each for key, each in remote.items() if not set_layers.spares(key)}
        trimmed = [key for key in remote if key in wanted and self._was_trimmed(key, remote[key], wanted[key], notes)]
        found = {
            key: Found(self._existing(key, there, wanted.get(key), key in trimmed, notes), self._item(there))
            for key, there in remote.items()
        }
        comparison = self.compare(wanted, found)

        problems = list(self._too_large(wanted))
        if isinstance(container, Workspace):
            problems += self._deleted_outside(wanted, remote, notes)
        problems += (values.trimming_warning(self.id, key, wanted[key].item) for key in trimmed)
        problems += comparison.problems
        if self.mode is Mode.DELIVER:
            problems += self._environment_faults(comparison, remote)
            comparison = _with_replacements(comparison, remote)
        return VariableSurvey(remote, comparison, frozenset(trimmed), problems)

    def write_variables(self, container: Workspace | VariableSet, survey: VariableSurvey, journal: Journal) -> None:
        def survey_again() -> VariableSurvey:
            return self.survey(container, journal.notes, fresh=True)

        VariableWriter(self, self.client, self.retrier, container, survey, survey_again, journal).write_all()

    def _wanted(self) -> dict[Key, Wanted]:
        content, keyring = self.delivery.content, self.tools.keyring
        items = {Key("terraform", name): item for name, item in content.routed(Tier.MANIFEST).items()}
        items |= {Key("env", name): item for name, item in content.env.items()}
        return {
            key: Wanted(item, values.digest(keyring, key, *encode(item), item.sensitive)) for key, item in items.items()
        }

    def _too_large(self, wanted: Mapping[Key, Wanted]) -> Iterator[Problem]:
        limits = f"a name may have {MAX_KEY} characters, and a value {MAX_VALUE_BYTES >> 10} KiB"
        for key, (item, _) in wanted.items():
            text, _ = encode(item)
            if (len(key.name) > MAX_KEY or len(text.encode()) > MAX_VALUE_BYTES) and self.rules.covers(key.name):
                yield error("limit", f'"{key.name}" is too large for {self.id}: {limits}', item.value.where)

    def _deleted_outside(
        self, wanted: Mapping[Key, Wanted], remote: Mapping[Key, RemoteVariable], notes: Notes
    ) -> Iterator[Problem]:
        written = notes.get("written", {})
        if gone := sorted(key.name for key in wanted if note_name(key) in written and key not in remote):
            message = f"something has deleted {', '.join(gone)} from {self.id} since the last apply"
            hint = "If it keeps happening, as under HashiCorp's operator, use a variableSet target instead."
            yield warning("deleted-outside", message, hint=hint)

    def _environment_faults(self, comparison: Comparison, remote: Mapping[Key, RemoteVariable]) -> Iterator[Problem]:
        for key in (decision.key for decision in comparison.writes):
            if key.category != "env" or key not in comparison.wanted:
                continue
            value = comparison.wanted[key].item.value
            if key in remote and remote[key].value == value.text:
                continue  # a server that already holds this very text, as OTF can, is no obstacle
            if fault := self.entry.spec.environment_fault(key.name, value.text or "", value.where):
                yield fault

    def _was_trimmed(self, key: Key, there: RemoteVariable, wanted: Wanted, notes: Notes) -> bool:
        """Whether the server holds the value that we last wrote and still want, less the white space around it."""
        if there.value is None or notes.get("keeps_white_space"):
            return False
        text, hcl = encode(wanted.item)
        if hcl != there.hcl or there.value == text or there.value != values.trimmed(text):
            return False
        claim = self._claim(key, there, wanted, untagged(there.description)[1])
        return claim is not None and claim.digest == wanted.digest

    def _claim(self, key: Key, there: RemoteVariable, wanted: Wanted | None, stored: Claim | None) -> Claim | None:
        """The stored claim, under the current key. It may stand for the wanted value, or the one that is there."""

        def digests(keyring: Keyring) -> Iterator[str]:
            if wanted:
                yield values.digest(keyring, key, *encode(wanted.item), wanted.item.sensitive)
            if there.value is not None:
                yield values.digest(keyring, key, there.value, there.hcl, False)

        return self.under_current_key(stored, digests) if stored else None

    def _existing(
        self, key: Key, there: RemoteVariable, wanted: Wanted | None, was_trimmed: bool, notes: Notes
    ) -> Existing:
        description, stored = untagged(there.description)
        claim = self._claim(key, there, wanted, stored)
        existing = Existing(claim, readable=not there.sensitive, intact=None, under_previous_key=claim != stored)
        if claim is None or wanted is None:
            return existing
        item = wanted.item
        intact: bool | None
        if there.value is not None:
            held_digest = values.digest(self.tools.keyring, key, there.value, there.hcl, False)
            intact = claim.digest == held_digest or was_trimmed
        elif item.sensitive:
            intact = _secret_is_intact(key, there, claim, notes)
        else:
            intact = False
        shortened, _ = untagged(tagged(item.description, claim, MAX_DESCRIPTION))
        return existing._replace(intact=intact, mislabelled=bool(item.description) and description != shortened)

    def _item(self, there: RemoteVariable) -> Item | None:
        if there.value is None:
            return None
        value = remote = values.remote_value(there, NOWHERE)
        is_env = there.category == "env"
        name = there.key.removeprefix("TF_VAR_") if is_env else there.key
        resolved = None if is_env else self.delivery.evaluation.local.get(name)
        if isinstance(remote, Invalid):
            value = Value(there.value)
        elif resolved and resolved.variable.type:
            value = convert(remote, resolved.variable.type)[0] or remote
        return Item(value.as_sensitive(self.delivery.is_secret(name)), self.id, untagged(there.description)[0])


def _secret_is_intact(key: Key, there: RemoteVariable, claim: Claim, notes: Notes) -> bool | None:
    """Only the version-id that we noted for the write which made this claim can tell."""
    mark, version = notes.get("written", {}).get(note_name(key)) or (None, None)
    if mark != claim.write or not version or not there.version:
        return None
    return bool(version == there.version)


def _with_replacements(comparison: Comparison, remote: Mapping[Key, RemoteVariable]) -> Comparison:
    changes = dict(comparison.changes)
    for key, change in comparison.changes.items():
        if change.writes and must_replace(remote.get(key), change.after):
            reason = "a sensitive variable cannot change its kind in place"
            changes[key] = change._replace(action=Action.REPLACE, reason=reason)
    return comparison._replace(changes=changes)
