"""Schema: the Vault source."""

from __future__ import annotations

from typing import Annotated

from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import Address, TokenFrom
from varsmith.plugins import SourceSpec


class VaultSource(SourceSpec, tag="Vault"):
    """A KV secret in Vault or OpenBao."""

    path: Annotated[str, doc("The secret's path, without the mount and without data/.", r"^[^\x00]+$")]
    mount: Annotated[str, doc("Where the KV engine is mounted. A Vault namespace can lead it.")] = "secret"
    version: Annotated[int | None, doc("The secret's version, in KV version 2. Default: the latest.")] = None
    address: Address | None = None
    token_from: TokenFrom = None
