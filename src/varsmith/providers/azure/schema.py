"""Schema: the AzureSecret source."""

from __future__ import annotations

from typing import Annotated

from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import NameRef
from varsmith.providers.common.cloud.schema import CloudSource


class AzureSecretSource(CloudSource, tag="AzureSecret"):
    """A secret in Azure Key Vault."""

    vault: Annotated[str, doc("The vault's name, or its URL.", r"^[^\s@]+$")]
    name: Annotated[str, doc("The secret's name.", r"^[-A-Za-z0-9]{1,127}$")]
    version: Annotated[str, doc("A version's id. Default: the latest.", r"^[A-Za-z0-9]{1,64}$")] | None = None
    credentials_from: Annotated[
        NameRef | None,
        doc("A Secret with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET. The operator needs one."),
    ] = None

    @property
    def label(self) -> str:
        label = f"Azure secret {self.vault.removeprefix('https://').rstrip('/')}/{self.name}"
        return f"{label}, version {self.version}" if self.version else label
