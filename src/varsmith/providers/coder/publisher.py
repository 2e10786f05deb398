"""Creating a version, seeing it imported and making it active, such that a lost reply repeats nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from varsmith.core.ownership.actions import Action
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.target import Journal, Target
from varsmith.language.problems import Problem, failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.coder.captions import Caption, caption_of, with_suffix
from varsmith.providers.coder.client import Json
from varsmith.providers.coder.connections import OpenOrganization
from varsmith.providers.coder.import_log import ImportFollower
from varsmith.providers.coder.lookup import Seen, is_signed_failure, look_up
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.coder.values import CoderValues
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.retry import Retrier, Trouble


class Publication(NamedTuple):
    """A version that is to be made or activated."""

    caption: Caption
    seen: Seen
    values: CoderValues
    tags: Mapping[str, str]
    archive: bytes  # empty if the version is imported already
    problems: Sequence[Problem]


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
        name, values, journal = self._publication.caption.name, self._publication.values, self._journal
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
        template = self._client.template(self._organization.id, self._spec.template)
        mark = self._publication.caption.mark
        assert mark
        self._seen = look_up(self._organization, template, mark, self._journal.notes)
        last = self._seen.last_signed
        if last and (holder := caption_of(last).owner) != self._target.delivery.stack.owner:
            raise failure("conflict", f"{holder} has taken {self._target.id} during the apply")

    def _create_version(self) -> None:
        if self._seen.version and not self._seen.has_failed:
            return
        self._free_name()
        request, confidential = self._version_request(), bool(self._publication.values.secrets)
        try:
            version = self._client.create_version(self._organization.id, request, confidential=confidential)
            self._seen = self._seen._replace(version=version)
        except ApiError as cause:
            if cause.status != 409:
                raise
            self._look_again()  # another runner may have made the same version
            if self._seen.version is None or self._seen.has_failed:
                raise
        if self._seen.version and not self._seen.template:
            self._journal.notes["first"] = self._seen.version["id"]
            self._journal.save()

    def _free_name(self) -> None:
        """A failed version keeps its name for ever, unless it is given another."""
        name = self._publication.caption.name
        for version in self._seen.versions:
            if version["name"] == name and is_signed_failure(version):
                aside = caption_of(version)._replace(name=with_suffix(name, f"failed-{version['id'][:8]}"))
                self._client.edit_version(version["id"], aside.name, aside.message)

    def _version_request(self) -> Json:
        """Uploads the module, which the request names by its id."""
        publication = self._publication
        request: Json = {
            "name": publication.caption.name,
            "message": publication.caption.message,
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
        template, version = self._seen.template, self._seen.version
        if version is None:
            message = f"{self._target.id} was changed by someone else during the apply"
            raise failure("stale-plan", message, hint="Apply again.")
        if template is None:
            self._client.create_template(self._organization.id, self._spec.template, version["id"])
        elif self._spec.activate and not self._seen.is_active:
            self._client.activate(template, version)
