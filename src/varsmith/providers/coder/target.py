"""The `coder` target. A Coder version bears our digest and owner, so Coder itself says what has been delivered."""

from __future__ import annotations

from typing import Any

from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.target import Notes, token_locator
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, Target, TargetTools
from varsmith.providers.coder.archive import module_archive
from varsmith.providers.coder.captions import Caption, caption_of, free_name, mark_of
from varsmith.providers.coder.client import CoderClient
from varsmith.providers.coder.connections import Connections, OpenOrganization
from varsmith.providers.coder.lookup import Seen, is_signed_failure, look_up
from varsmith.providers.coder.publisher import Publication, Publisher
from varsmith.providers.coder.replies import Version
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.coder.values import coder_values
from varsmith.providers.common.addresses import host_of
from varsmith.providers.common.retry import Retrier, Trouble


class Recaption(NamedTuple):
    version_id: str
    caption: Caption
    change: Change


class CoderBasis(NamedTuple):
    publication: Publication | None = None
    recaption: Recaption | None = None


class CoderTarget(Target[CoderBasis]):
    """A signature depends on no key and outlasts its stack, so a release or a rekey has nothing to do."""

    def __init__(
        self, spec: CoderSpec, connections: Connections, retrier: Retrier, assignment: Assignment, tools: TargetTools
    ) -> None:
        self._spec, self._connections, self._retrier = spec, connections, retrier
        self._url = connections.url(spec)
        id = "/".join(filter(None, [f"coder {host_of(self._url)}", spec.organization, spec.template]))
        super().__init__(id, assignment, tools)
        self._owner, self._mark = self.delivery.stack.owner, mark_of(self.delivery.digest, spec)

    def locator(self) -> dict[str, Any]:
        place = {"address": self._url, "organization": self._spec.organization, "template": self._spec.template}
        return {"coder": place | token_locator(self._spec.token_from)}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[CoderBasis]:
        """Every look is fresh: the client remembers no template or version."""
        if self.mode is not Mode.DELIVER:
            return Proposal(CoderBasis(), notes)
        organization = self._connections.open(self._spec, self.delivery.stack.namespace)
        place = f"{self._url} {organization.id} {self._spec.template.lower()}"
        return self._propose_in(organization, notes)._replace(sole_place=place)

    def _propose_in(self, organization: OpenOrganization, notes: Notes) -> Proposal[CoderBasis]:
        client = organization.client
        template = client.template(organization.id, self._spec.template)
        active = client.version(template["active_version_id"]) if template else None
        if active and self._is_as_wanted(caption_of(active)):
            return Proposal(CoderBasis(), notes)  # without reading the list of versions, which only grows
        seen = look_up(organization, template, self._mark, notes)
        rival = self._rival(seen)
        recaption = self._recaption(seen, rival)
        changes = [recaption.change] if recaption else []
        if seen.is_active or (seen.template and seen.is_imported and not self._spec.activate):
            return Proposal(CoderBasis(None, recaption), notes, changes)
        if seen.version and seen.has_failed and not self.delivery.intent.retry:
            raise failure("import", f"the import of version {seen.version['name']} into {self.id} failed")
        if seen.version and not seen.has_failed:
            is_recaptioned = recaption and recaption.version_id == seen.version["id"]
            caption = recaption.caption if recaption and is_recaptioned else caption_of(seen.version)
        else:
            caption = self._new_caption(seen)
        publication, published = self._publication(client, seen, active, caption)
        return Proposal(CoderBasis(publication, recaption), notes, [*changes, *published], publication.problems)

    def _is_as_wanted(self, caption: Caption) -> bool:
        return (caption.owner, caption.mark) == (self._owner, self._mark) and self._as_set(caption) == caption

    def _as_set(self, caption: Caption) -> Caption:
        """A setting that is left out leaves what is there."""
        name, message = self._spec.name, self._spec.message
        return caption._replace(name=name or caption.name, text=caption.text if message is None else message.strip())

    def _rival(self, seen: Seen) -> str | None:
        """The stack that the template is being taken from."""
        holder = caption_of(seen.last_signed).owner if seen.last_signed else None
        if holder in (None, self._owner):
            return None
        intent = self.delivery.intent
        if not intent.adopt:
            hint = f"Give each stack a template of its own, or take this one with {intent.remedies.adopt}."
            raise failure("conflict", f"{self.id} belongs to {holder}", self._spec.at("template"), hint)
        return holder

    def _recaption(self, seen: Seen, rival: str | None) -> Recaption | None:
        """Only the last signed version is edited. One that the stack goes back to keeps its name and message."""
        last = seen.last_signed
        if last is None:
            return None
        before = caption_of(last)
        after = before._replace(owner=self._owner)
        if last is seen.version and not seen.has_failed:
            after = self._as_set(after)
            if any(each["name"] == after.name for each in seen.versions):
                after = after._replace(name=before.name)
        if rival:
            change = Change(Action.ADOPT, f"template {self._spec.template}", ITSELF, reason=f"taken from {rival}")
        elif after.name != before.name:
            change = Change(Action.UPDATE, f"version {before.name}", ITSELF, reason=f"renamed to {after.name}")
        elif after.text != before.text:
            change = Change(Action.UPDATE, f"version {before.name}", ITSELF, reason="its message")
        else:
            return None
        return Recaption(last["id"], after, change)

    def _new_caption(self, seen: Seen) -> Caption:
        taken = {each["name"] for each in seen.versions if not is_signed_failure(each)}
        name = free_name(self._spec.name, self._mark, taken)
        return Caption(name, (self._spec.message or "").strip(), self._owner, self._mark)

    def _publication(
        self, client: CoderClient, seen: Seen, active: Version | None, caption: Caption
    ) -> tuple[Publication, list[Change]]:
        name, wanted = caption.name, self._spec.name
        values = coder_values(self.delivery, client.variables(active["id"]) if active else [])
        changes, problems, archive = [], list(values.problems), b""
        if seen.template is None:
            changes.append(Change(Action.CREATE, f"template {self._spec.template}", ITSELF))
        if not seen.is_imported:
            archive = self._archive()
            is_taken = wanted != name and any(each["name"] == wanted for each in seen.versions)
            reason = f"another version is named {wanted}" if is_taken else ""
            changes.append(Change(Action.CREATE, f"version {name}", ITSELF, reason=reason))
        elif seen.version and active:
            problems += values.turned_back(client.variables(seen.version["id"]), name)
        if active and self._spec.activate:
            reason, is_theirs = f"{active['name']} is active", not caption_of(active).mark
            changes.append(Change(Action.ACTIVATE, f"version {name}", ITSELF, reason=reason, is_edited=is_theirs))
        return Publication(caption, seen, values, self._tags(active), archive, problems), [*changes, *values.changes]

    def _tags(self, active: Version | None) -> dict[str, str]:
        if self._spec.tags is not None:
            return self._spec.tags
        inherited = active["job"].get("tags") if active else None
        return inherited or {}

    def _archive(self) -> bytes:
        module = self.delivery.evaluation.module
        files = self.tools.contents.files_of(module) if module else []
        return module_archive(files, module.children if module else (), self._spec.at())

    def apply(self, proposal: Proposal[CoderBasis], journal: Journal) -> None:
        publication, recaption = proposal.basis
        if not (publication or recaption):
            return
        organization = self._connections.open(self._spec, self.delivery.stack.namespace)
        if recaption:
            id, caption, change = recaption
            self._retrier.repeat(
                lambda: organization.client.edit_version(id, caption.name, caption.message), Trouble.UNCERTAIN_WRITE
            )
            journal.wrote(change)
        if publication:
            Publisher(self, self._spec, organization, self._retrier, publication, journal).publish()
