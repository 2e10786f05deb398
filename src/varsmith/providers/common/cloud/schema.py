"""Schema: what every source in a cloud takes."""

from __future__ import annotations

from typing import ClassVar

from varsmith.model.manifest.fields import fields_of
from varsmith.model.manifest.sources import NameRef, SourceSpec


class CloudSource(SourceSpec):
    object_fields: ClassVar = {"credentials_from": "Secret"}
    credentials_from: NameRef | None = None  # each cloud describes its own

    @property
    def label(self) -> str:
        raise NotImplementedError

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two sources that read the same thing."""
        own = (field for name, field in fields_of(type(self)).items() if name not in fields_of(CloudSource))
        return (self.kind, *(getattr(self, field.attribute) for field in own))
