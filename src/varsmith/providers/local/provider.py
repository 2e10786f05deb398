"""The File source, and the way to the file target."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from varsmith.core.sources.value_files import file_reading
from varsmith.language.formats.generated import read_header
from varsmith.language.formats.varfile import source_form
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.plugins import Ports, Provider, Reading, SourceSpec
from varsmith.providers.local.schema import FileSource

if TYPE_CHECKING:
    from varsmith.model.edits.holders import Holder
    from varsmith.plugins import Assignment, Target, TargetTools


class LocalProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._readings: Cache[Path, Reading] = Cache()

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, FileSource)
        files, path = self.ports.files, spec.local_path(spec.path)
        return self._readings.get(files.real(path), lambda: _read_values(files, path, spec.at("path")))

    def holder_of(self, spec: SourceSpec) -> Holder:
        from varsmith.model.edits.holders import VarFile  # only the commands that edit need it

        assert isinstance(spec, FileSource)
        path = spec.local_path(spec.path)
        return VarFile(self.ports.files.real(path), path.name)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        from varsmith.providers.local.file_target import FileTarget  # spares the commands that only read values

        return FileTarget(assignment, tools, self.ports.files, self.ports.root)


def provide(ports: Ports) -> Provider:
    return LocalProvider(ports)


def _read_values(files: Files, path: Path, at: Location) -> Reading:
    document = read_document(files, path, at, source_form(path.name))
    if read_header(document.text):
        raise failure("source", f"{document.name} is Varsmith's own output, and no source", at)
    return file_reading(document, path.name, document.name)
