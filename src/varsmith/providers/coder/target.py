"""The `coder` target. A Coder version is named by our digest, so Coder itself says what has been delivered."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from varsmith.core.targets.changes import ITSELF
from varsmith.core.targets.target import Notes, token_locator
from varsmith.core.versions.content import SHORT
from varsmith.language.problems import failure
from varsmith.plugins import Action, Assignment, Change, Journal, Mode, Proposal, Target, TargetTools
from varsmith.providers.coder.archive import module_archive
from varsmith.providers.coder.client import CoderClient
from varsmith.providers.coder.connections import Connections
from varsmith.providers.coder.lookup import Seen, look_up
from varsmith.providers.coder.publisher import Publication, Publisher
from varsmith.providers.coder.replies import Version
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.coder.values import coder_values
from varsmith.providers.common.addresses import host_of
from varsmith.providers.common.retry import Retrier

_MAX_NAME = 32


class CoderTarget(Target[Publication | None]):
    """Its basis is None where there is nothing to do. It holds no claims, so a release or a rekey never has any."""

    def __init__(
        self, spec: CoderSpec, connections: Connections, retrier: Retrier, assignment: Assignment, tools: TargetTools
    ) -> None:
        self._spec, self._connections, self._retrier = spec, connections, retrier
        self._url = connections.url(spec)
        id = "/".join(filter(None, [f"coder {host_of(self._url)}", spec.organization, spec.template]))
        super().__init__(id, assignment, tools)
        self._version_name = f"varsmith-{self.delivery.digest[:SHORT]}"
        if spec.tags is not None:  # a version's tags cannot change, so other tags make another version
            self._version_name += "-" + hashlib.sha256(json.dumps(spec.tags, sort_keys=True).encode()).hexdigest()[:6]

    def locator(self) -> dict[str, Any]:
        place = {"address": self._url, "organization": self._spec.organization, "template": self._spec.template}
        return {"coder": place | token_locator(self._spec.token_from)}

    def propose(self, notes: Notes, *, fresh: bool) -> Proposal[Publication | None]:
        """Every look is fresh: the client remembers no template or version."""
        spec = self._spec
        if self.mode is not Mode.DELIVER:
            return Proposal(None, notes)
        if len(spec.template) > _MAX_NAME or spec.template in ("new", "create"):
            message = f'a template has at most {_MAX_NAME} characters, and is not "new" or "create"'
            raise failure("manifest", message, spec.at("template"))
        organization = self._connections.open(spec, self.delivery.stack.namespace)
        seen = look_up(organization, spec.template, self._version_name, notes)
        if seen.is_active or (seen.template and seen.is_imported and not spec.activate):
            return Proposal(None, notes)
        if seen.has_failed and not self.delivery.intent.retry:
            raise failure("import", f"the import of version {self._version_name} into {self.id} failed")
        return self._propose_publication(organization.client, seen, notes)

    def _propose_publication(self, client: CoderClient, seen: Seen, notes: Notes) -> Proposal[Publication | None]:
        name = self._version_name
        active = client.version(seen.template["active_version_id"]) if seen.template else None
        values = coder_values(self.delivery, client.variables(active["id"]) if active else [])
        changes, problems, archive = [], list(values.problems), b""
        if seen.template is None:
            changes.append(Change(Action.CREATE, f"template {self._spec.template}", ITSELF))
        if not seen.is_imported:
            archive = self._archive()
            changes.append(Change(Action.CREATE, f"version {name}", ITSELF))
        elif seen.version and active:
            problems += values.turned_back(client.variables(seen.version["id"]), name)
        if active and self._spec.activate:
            changes.append(Change(Action.ACTIVATE, f"version {name}", ITSELF, reason=f"{active['name']} is active"))
        changes += values.changes
        return Proposal(Publication(name, seen, values, self._tags(active), archive), notes, changes, problems)

    def _tags(self, active: Version | None) -> dict[str, str]:
        if self._spec.tags is not None:
            return self._spec.tags
        inherited = active["job"].get("tags") if active else None
        return inherited or {}

    def _archive(self) -> bytes:
        module = self.delivery.evaluation.module
        files = self.tools.contents.files_of(module) if module else []
        return module_archive(files, module.children if module else (), self._spec.at())

    def apply(self, proposal: Proposal[Publication | None], journal: Journal) -> None:
        if proposal.basis:
            organization = self._connections.open(self._spec, self.delivery.stack.namespace)
            Publisher(self, self._spec, organization, self._retrier, proposal.basis, journal).publish()
