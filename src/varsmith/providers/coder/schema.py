"""Schema: the coder target."""

from __future__ import annotations

from typing import Annotated, ClassVar

from varsmith.model.manifest.base import doc
from varsmith.model.manifest.sources import Address, TokenFrom
from varsmith.model.manifest.targets import Capabilities, Organization, Timeout
from varsmith.plugins import TargetSpec


class CoderSpec(TargetSpec):
    """A Coder template, created if need be."""

    capabilities: ClassVar = Capabilities(takes_module=True, values_held_by="Coder")
    template: Annotated[str, doc("The template's name.", r"^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$")]
    address: Address | None = None
    organization: Organization | None = None
    tags: Annotated[dict[str, str] | None, doc("Provisioner tags. Default: those of the active version.")] = None
    activate: Annotated[bool, doc("Make each new version the active one.")] = True
    timeout: Timeout = 600
    token_from: TokenFrom = None
