"""Schema: the coder target."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import Annotated, ClassVar

from varsmith.language.problems import Problem, error
from varsmith.language.values.value import Value
from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import Address, TokenFrom
from varsmith.model.manifest.targets import Capabilities, Organization
from varsmith.plugins import TargetSpec

MAX_VERSION_NAME = 64
_MAX_TEMPLATE_NAME = 32
_MAX_MESSAGE = 1_000_000  # Coder takes 2**20 characters, and our signature needs some
_VERSION_NAME = re.compile(r"[A-Za-z0-9]+([-_.][A-Za-z0-9]+)*")


class CoderSpec(TargetSpec):
    """A Coder template, created if need be."""

    capabilities: ClassVar = Capabilities(takes_module=True, values_held_by="Coder")
    template: Annotated[str, doc("The template's name.", r"^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$")]
    address: Address | None = None
    organization: Organization | None = None
    name: Annotated[str | None, doc("The version's name. Default: varsmith- and the start of its digest.")] = None
    message: Annotated[str, doc("The version's message.", r"^[^\x00]*$")] | None = None
    tags: Annotated[dict[str, str] | None, doc("Provisioner tags. Default: those of the active version.")] = None
    activate: Annotated[bool, doc("Make each new version the active one.")] = True
    timeout: Annotated[int, doc("Seconds to wait for the version's import to end.")] = 600
    token_from: TokenFrom = None

    def sole_place(self, waiting: Container[Value] = ()) -> str | None:
        if any(self.node.find([field]) in waiting for field in ("template", "organization", "address")):
            return None
        where = " at ".join(filter(None, [self.organization, self.address]))
        return f"the Coder template {self.template.lower()}" + (f" of {where}" if where else "")

    def faults(self) -> Iterator[Problem]:
        if len(self.template) > _MAX_TEMPLATE_NAME or self.template in ("new", "create"):
            message = f'a template has at most {_MAX_TEMPLATE_NAME} characters, and is not "new" or "create"'
            yield error("manifest", message, self.at("template"))
        if self.name is not None and (len(self.name) > MAX_VERSION_NAME or not _VERSION_NAME.fullmatch(self.name)):
            hint = f"It takes up to {MAX_VERSION_NAME} letters and digits, with a single - _ or . between them."
            yield error("manifest", f'Coder refuses "{self.name}" as the name of a version', self.at("name"), hint)
        if len(self.message or "") > _MAX_MESSAGE:
            yield error("limit", f"a version's message has at most {_MAX_MESSAGE:,} characters", self.at("message"))
