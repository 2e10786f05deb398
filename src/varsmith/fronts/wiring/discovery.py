"""Discovery on the readers that will evaluate its stacks, so that no file is parsed twice."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from varsmith.fronts.wiring.reading import Readers, with_project
from varsmith.language.formats.varfile import read_engine_file
from varsmith.language.values.value import Value
from varsmith.model.discovered import Discovery
from varsmith.model.discovery.pairing import Evidence, discover
from varsmith.model.discovery.project import as_project
from varsmith.model.discovery.survey import VALUE_SUFFIXES
from varsmith.model.files.reading import read_document
from varsmith.providers.catalog import KINDS
from varsmith.providers.local.schema import FileSource


def build_evidence(readers: Readers) -> Evidence:
    files = readers.setup.files

    def values_in(path: Path) -> Mapping[str, Value]:
        if path.name.endswith(VALUE_SUFFIXES):
            return readers.providers.read(FileSource(path=str(path)), None).values
        return read_engine_file(read_document(files, path, form="hcl"), path.name)

    @cache
    def tracked_in(checkout: Path) -> frozenset[Path]:
        from varsmith.providers.git.ignored import tracked_paths  # git is asked only once something is ignored

        return tracked_paths(checkout)

    return Evidence(files, readers.modules.in_folder, values_in, tracked_in)


def with_discovered(readers: Readers, found: Discovery) -> Readers:
    return with_project(readers, as_project(found, KINDS))


def rediscovered(readers: Readers, earlier: Discovery) -> Readers:
    """The same folders, as these readers' files have them."""
    found = discover(earlier.root, build_evidence(readers), earlier.title)
    return with_discovered(readers, found._replace(focus=earlier.focus))
