"""The same ports over other files, so that an edit can be resolved before it is written."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from varsmith.core.editing.places import SourceFiles
from varsmith.core.editing.trial import Trial, View
from varsmith.fronts.wiring.machine import read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.language.tuples import NamedTuple
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.holders import Holder
from varsmith.model.files.port import Files
from varsmith.model.manifest.sources import SourceSpec
from varsmith.providers import catalog
from varsmith.providers.registry import Providers


class _ProvidedFiles(NamedTuple):
    providers: Providers

    def holder_of(self, spec: SourceSpec) -> Holder | None:
        provider = self.providers.named(catalog.folder_of(catalog.SOURCES[spec.kind]))
        return provider.holder_of(spec) if isinstance(provider, SourceFiles) else None


def build_trial(readers: Readers, manifests: Sequence[Path]) -> Trial:
    """The project as it is. With no manifests, its stacks stay the ones that were discovered."""
    setup = readers.setup

    def open_view(files: Files) -> View:
        project = read_manifests(files, manifests) if manifests else setup.project
        return _view(build_reading(setup._replace(project=project, files=files)))

    return Trial(_view(readers), Draft(setup.files), open_view)


def _view(readers: Readers) -> View:
    assert readers.setup.project
    return View(readers.setup.project, readers.evaluator, readers.modules, _ProvidedFiles(readers.providers))
