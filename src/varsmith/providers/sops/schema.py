"""Schema: the Sops source."""

from __future__ import annotations

from typing import ClassVar

from varsmith.model.manifest.sources import FilePath
from varsmith.plugins import SourceSpec


class SopsSource(SourceSpec, tag="Sops"):
    """A file that the sops program decrypts."""

    file_field: ClassVar = "path"
    local_fields: ClassVar = ("path",)
    path: FilePath
