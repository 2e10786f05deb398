"""Creating a version, seeing it imported and making it active, such that a lost reply repeats nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from varsmith.core.ownership.actions import Action
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Journal, Target
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.coder.client import Json
from varsmith.providers.coder.connections import OpenOrganization
from varsmith.providers.coder.import_log import ImportFollower
from varsmith.providers.coder.lookup import Seen, look_up
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.coder.values import CoderValues
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Retrier, Trouble


class Publication(NamedTuple):
    """A version that is to be made or activated."""

    name: str
    seen: Seen
    values: CoderValues
    tags: Mapping[str, str]
    archive: bytes  # empty if the version is imported already


class Publisher:
    """The working state of one apply."""

    def __init__(
        self,
        target: Target[Any],
        spec: CoderSpec,
        organization: OpenOrganization,
        retrier: Retrier,
        publication: Publication,
        journal: Journal,
    ) -> None:
        self._target, self._spec, self._retrier = target, spec, retrier
        self._organization, self._client = organization, organization.client
        self._publication, self._journal = publication, journal
        self._seen = publication.seen

    def publish(self) -> None:
        name, values, journal = self._publication.name, self._publication.values, self._journal
        if self._seen.version is None or self._seen.has_failed:
            self._retrier.repeat(self._create_version, Trouble.UNCERTAIN_WRITE, look_again=self._look_again)
            journal.wrote(Change(Action.CREATE, f"version {name}", ITSELF))
        assert self._seen.version
        if not self._seen.is_imported:
            follower = ImportFollower(
                self._target, self._client, self._seen.version, values.secrets, self._spec.timeout
            )
            follower.wait_for_success()
        if self._seen.template is None:
            made = [Change(Action.CREATE, f"template {self._spec.template}", ITSELF), *values.changes]
        elif self._spec.activate:
            made = [Change(Action.ACTIVATE, f"version {name}", ITSELF), *values.changes]
        else:
            made = []
        self._retrier.repeat(self._activate, Trouble.UNCERTAIN_WRITE, look_again=self._look_again)
        for change in made:
            journal.wrote(change)
        journal.notes.clear()

    def _look_again(self) -> None:
        self._seen = look_up(self._organization, self._spec.template, self._publication.name, self._journal.notes)

    def _create_version(self) -> None:
        if earlier := self._seen.version:
            if not self._seen.has_failed:
                return
            # A failed version keeps its name for ever, unless it is given another.
            self._client.rename_version(earlier["id"], f"{self._publication.name}-failed-{earlier['id'][:8]}")
        request, confidential = self._version_request(), bool(self._publication.values.secrets)
        try:
            version = self._client.create_version(self._organization.id, request, confidential=confidential)
            self._seen = self._seen._replace(version=version)
        except ApiError as cause:
            if cause.status != 409:
                raise
            self._look_again()  # another runner may have made the same version
            if self._seen.version is None:
                raise
        if self._seen.version and not self._seen.template:
            self._journal.notes["first"] = self._seen.version["id"]
            self._journal.save()

    def _version_request(self) -> Json:
        """Uploads the module, which the request names by its id."""
        publication = self._publication
        request: Json = {
            "name": publication.name,
            "message": f"Varsmith: {self._target.delivery.stack.owner}",
            "storage_method": "file",
            "file_id": self._client.upload(publication.archive),
            "provisioner": "terraform",
            "tags": dict(publication.tags),
            "user_variable_values": [
                {"name": name, "value": sent.text} for name, sent in publication.values.sent.items()
            ],
        }
        if self._seen.template:
            request["template_id"] = self._seen.template["id"]
        return request

    def _activate(self) -> None:
        template, version = self._seen
        if version is None:
            message = f"{self._target.id} was changed by someone else during the apply"
            raise failure("stale-plan", message, hint="Apply again.")
        if template is None:
            self._client.create_template(self._organization.id, self._spec.template, version["id"])
        elif self._spec.activate and not self._seen.is_active:
            self._client.activate(template, version)
