"""Discovery on the readers that will evaluate its stacks, so that no file is parsed twice."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from varsmith.fronts.wiring.reading import Readers, with_project
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.discovered import Discovery
from varsmith.model.discovery.pairing import Evidence, discover
from varsmith.model.discovery.project import as_project
from varsmith.model.discovery.survey import VALUE_SUFFIXES
from varsmith.model.module.backends import read_backend_file
from varsmith.providers.catalog import KINDS
from varsmith.providers.local.schema import FileSource


def build_evidence(readers: Readers) -> Evidence:
    files = readers.setup.files

    def values_in(path: Path) -> Mapping[str, Value]:
        if path.name.endswith(VALUE_SUFFIXES):
            return readers.providers.read(FileSource(path=str(path)), None).values
        return read_backend_file(files, path)

    @cache
    def tracked_in(checkout: Path) -> frozenset[Path]:
        from varsmith.providers.git.ignored import tracked_paths  # git is asked only once something is ignored

        return tracked_paths(checkout)

    return Evidence(files, readers.modules.in_folder, values_in, tracked_in)


def with_discovered(readers: Readers, found: Discovery) -> Readers:
    values_in = build_evidence(readers).values_in

    def read_backend(path: Path, at: Location) -> Mapping[str, Value]:
        try:
            return values_in(path)
        except VarsmithError:  # such as one that a pipeline fills in first; the values do not depend on it
            return {}

    return with_project(readers, as_project(found, KINDS, read_backend))


def rediscovered(readers: Readers, earlier: Discovery) -> Readers:
    """The same folders, as these readers' files have them."""
    found = discover(earlier.root, build_evidence(readers), earlier.title)
    return with_discovered(readers, found._replace(focus=earlier.focus))
