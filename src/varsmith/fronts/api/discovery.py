"""`discover`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from varsmith.fronts.api.projects import Project, open_readers
from varsmith.fronts.wiring.discovery import build_evidence, with_discovered
from varsmith.language.places import real_path
from varsmith.language.problems import failure
from varsmith.model.discovery.focus import discover_around


@dataclass(frozen=True)
class Pairing:
    """A root module with its var files. Paths are absolute."""

    name: str
    labels: dict[str, str]
    module: Path
    files: list[Path]  # what a pipeline would give to -var-file, weakest first
    backend_files: list[Path]  # and to -backend-config


@dataclass(frozen=True)
class Unpaired:
    file: Path
    reason: str  # as in `list --format json`
    why: str


@dataclass(frozen=True)
class Discovery(Project):
    """A project that no manifest describes."""

    pairings: list[Pairing]
    unpaired: list[Unpaired]


def discover(path: str | os.PathLike[str] = ".", *, environ: Mapping[str, str] | None = None) -> Discovery:
    """The stacks that a folder's modules and var files make, as `varsmith list --discover` finds them there."""
    folder, environ = real_path(Path(path)), dict(os.environ if environ is None else environ)
    if not folder.is_dir():
        raise failure("usage", f"there is no folder {folder}")
    with open_readers(None, environ) as readers:
        found = discover_around([folder], folder, build_evidence(readers))
        loaded = with_discovered(readers, found).setup.project
    assert loaded
    pairings = [
        Pairing(each.name, dict(each.labels), each.module, list(each.files), list(each.backend_files))
        for each in sorted(found.in_focus, key=lambda each: each.name)
    ]
    unpaired = [Unpaired(each.path, each.reason.word, each.reason.value) for each in found.unpaired_in_focus]
    return Discovery(found.root, [each.name for each in pairings], loaded, environ, True, pairings, unpaired)
