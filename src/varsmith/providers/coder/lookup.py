"""What Coder has of a template, and of the version of it that we want."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.targets.target import Notes
from varsmith.language.tuples import NamedTuple
from varsmith.providers.coder.captions import caption_of
from varsmith.providers.coder.connections import OpenOrganization
from varsmith.providers.coder.replies import Template, Version

FAILED = ("failed", "canceled")  # of an import's statuses


class Seen(NamedTuple):
    template: Template | None
    version: Version | None
    versions: Sequence[Version] = ()  # all of the template's, oldest first

    @property
    def is_imported(self) -> bool:
        return self.version is not None and self.version["job"]["status"] == "succeeded"

    @property
    def has_failed(self) -> bool:
        return self.version is not None and has_failed(self.version)

    @property
    def is_active(self) -> bool:
        return bool(self.template and self.version and self.template["active_version_id"] == self.version["id"])

    @property
    def last_signed(self) -> Version | None:
        """Whoever signed it holds the template, whatever people have pushed or promoted since."""
        return next((each for each in reversed(self.versions) if caption_of(each).owner), None)


def has_failed(version: Version) -> bool:
    return version["job"]["status"] in FAILED


def is_signed_failure(version: Version) -> bool:
    """Such a version gives its name up to the next try."""
    return has_failed(version) and caption_of(version).owner is not None


def look_up(organization: OpenOrganization, template: Template | None, mark: str, notes: Notes) -> Seen:
    client = organization.client
    if template is None:
        # Until the template exists, its first version can be found only by the id that we noted.
        first = client.version_if_any(notes["first"]) if notes.get("first") else None
        return Seen(None, first if first and caption_of(first).mark == mark else None)
    versions = client.versions(template)
    ours = [each for each in reversed(versions) if caption_of(each).mark == mark]
    ours.sort(key=lambda each: (each["id"] != template["active_version_id"], has_failed(each)))
    return Seen(template, ours[0] if ours else None, versions)
