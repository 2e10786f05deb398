"""Schema: what every source in a cloud takes."""

from __future__ import annotations

from typing import ClassVar

from varsmith.model.manifest.sources import NameRef, SourceSpec


class CloudSource(SourceSpec, kw_only=True):
    object_fields: ClassVar = {"credentials_from": "Secret"}
    credentials_from: NameRef | None = None  # each cloud describes its own

    @property
    def label(self) -> str:
        raise NotImplementedError

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two sources that read the same thing."""
        own = (name for name in self.__struct_fields__ if name not in CloudSource.__struct_fields__)
        return (self.kind, *(getattr(self, name) for name in own))
