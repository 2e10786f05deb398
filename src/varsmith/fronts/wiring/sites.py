"""The part that finds where a stack runs on this machine."""

from __future__ import annotations

from varsmith.core.tasks.sites import Sites
from varsmith.fronts.wiring.reading import Readers


def build_sites(readers: Readers) -> Sites:
    assert readers.manifests
    return Sites(readers.setup.root, readers.setup.files, readers.modules, readers.manifests.gatherer.neighbours)
