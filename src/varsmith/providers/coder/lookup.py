"""What Coder has of a template, and of the version of it that we want."""

from __future__ import annotations

from varsmith.core.targets.target import Notes
from varsmith.language.tuples import NamedTuple
from varsmith.providers.coder.connections import OpenOrganization
from varsmith.providers.coder.replies import Template, Version

FAILED = ("failed", "canceled")  # of an import's statuses


class Seen(NamedTuple):
    template: Template | None
    version: Version | None

    @property
    def is_imported(self) -> bool:
        return self.version is not None and self.version["job"]["status"] == "succeeded"

    @property
    def has_failed(self) -> bool:
        return self.version is not None and self.version["job"]["status"] in FAILED

    @property
    def is_active(self) -> bool:
        return bool(self.template and self.version and self.template["active_version_id"] == self.version["id"])


def look_up(organization: OpenOrganization, template_name: str, version_name: str, notes: Notes) -> Seen:
    client = organization.client
    if template := client.template(organization.id, template_name):
        return Seen(template, client.version_named(template, version_name))
    # Until the template exists, its first version can be found only by the id that we noted.
    first = client.version_if_any(notes["first"]) if notes.get("first") else None
    return Seen(None, first if first and first["name"] == version_name else None)
