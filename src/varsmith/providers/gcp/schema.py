"""Schema: the GcpSecret source."""

from __future__ import annotations

from typing import Annotated

from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import NameRef
from varsmith.providers.common.cloud.schema import CloudSource


class GcpSecretSource(CloudSource, tag="GcpSecret"):
    """A secret in Google Cloud's Secret Manager."""

    project: Annotated[str, doc("The project's id or number.", r"^[a-z0-9][-a-z0-9.:]{0,127}$")]
    name: Annotated[str, doc("The secret's own name.", r"^[-A-Za-z0-9_]{1,255}$")]
    version: Annotated[str, doc("A version's number or alias.", r"^[-A-Za-z0-9_]{1,63}$")] = "latest"
    location: Annotated[str, doc("The location of a regional secret.", r"^[a-z][-a-z0-9]{0,62}$")] | None = None
    credentials_from: Annotated[
        NameRef | None, doc("A Secret with GOOGLE_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN. The operator needs one.")
    ] = None

    @property
    def label(self) -> str:
        label = "Google secret " + "/".join(filter(None, [self.project, self.location, self.name]))
        return label if self.version == "latest" else f"{label}, version {self.version}"
