"""Schema: the File source and the file target."""

from __future__ import annotations

from typing import Annotated, ClassVar

from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import FilePath
from varsmith.model.manifest.targets import Capabilities
from varsmith.plugins import SourceSpec, TargetSpec


class FileSource(SourceSpec, tag="File"):
    """A .tfvars, .json, .yaml or .env file."""

    file_field: ClassVar = "path"
    local_fields: ClassVar = ("path",)
    path: FilePath


class FileSpec(TargetSpec):
    """A var file."""

    capabilities: ClassVar = Capabilities(marks_owner=True, feeds_remote_runs=True)
    file_field: ClassVar = "path"
    local_fields: ClassVar = ("path",)
    path: Annotated[str, doc("A path that ends in .tfvars or .tfvars.json.", r"^[^\x00]*\.tfvars(\.json)?$")]
