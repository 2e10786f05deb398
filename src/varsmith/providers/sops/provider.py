"""The Sops source."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.value_files import dotenv_reading, file_reading
from varsmith.language.formats.encoding import decode
from varsmith.language.formats.varfile import has_source_format, source_form
from varsmith.language.places import Document, Location, display_path
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.reading import read_bytes, refuse_special
from varsmith.plugins import Ports, Provider, Reading, SourceSpec
from varsmith.providers.sops.program import EncryptedFile, Sops, dotenv_name, plain_name, store_of
from varsmith.providers.sops.schema import SopsSource

if TYPE_CHECKING:
    from varsmith.model.edits.holders import Holder


class SopsProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._readings: Cache[Path, Reading] = Cache()
        self._sops = Sops(ports.access, ports.clock)

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, SopsSource)
        path = spec.local_path(spec.path)
        return self._readings.get(self.ports.files.real(path), lambda: self._read(path, spec.at("path")))

    def holder_of(self, spec: SourceSpec) -> Holder:
        from varsmith.providers.sops.editing import SopsFile  # only the commands that edit need it

        assert isinstance(spec, SopsSource)
        path = spec.local_path(spec.path)
        return SopsFile(self.ports.files.real(path), path.name, self._sops, spec.at("path"))

    def _read(self, path: Path, at: Location) -> Reading:
        refuse_special(self.ports.files, path, at)
        content = read_bytes(self.ports.files, path, at)
        file = EncryptedFile(path, content, store_of(path.name, decode(content, "text", display_path(path), at)), at)
        return _reading(file, self._sops).as_sensitive()


def provide(ports: Ports) -> Provider:
    return SopsProvider(ports)


def _reading(file: EncryptedFile, sops: Sops) -> Reading:
    path, store, name = file.path, file.store, plain_name(file.path.name)
    label = f"Sops {display_path(path)}"
    if store == "binary" and has_source_format(name):
        text = decode(sops.decrypt(file), source_form(name), f"what {display_path(path)} decrypts to", file.at)
        return file_reading(Document(text, inside=Location(label=label)), name, label)
    values = sops.values(file)
    if store == "binary":
        return Reading(label, values, text=True, whole=values["data"])
    if store == "dotenv":
        return dotenv_reading(label, {dotenv_name(key): value for key, value in values.items()})
    if store == "ini":
        return Reading(label, _with_sectionless_keys(values), text=True)
    return Reading(label, values)


def _with_sectionless_keys(sections: dict[str, Value]) -> dict[str, Value]:
    """sops gives a map for each section, and puts the keys above the first under DEFAULT."""
    default = sections.get("DEFAULT")
    if default and isinstance(default.data, dict) and default.data:
        return default.data | sections
    return {name: section for name, section in sections.items() if name != "DEFAULT"}
