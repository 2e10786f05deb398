"""The cluster that holds the ConfigMaps and Secrets which the project lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from varsmith.model.manifest.objects import DataObject


class ClusterObjects(Protocol):
    def is_configured(self) -> bool: ...

    def data_object(self, kind: str, name: str, namespace: str | None) -> DataObject:
        """Raises a code in `ABSENT` if there is no such object, or no cluster."""
