"""The part that lists a stack's tasks, which targets need too."""

from __future__ import annotations

from varsmith.core.tasks.listing import TaskLister
from varsmith.fronts.wiring.reading import Readers


def build_lister(readers: Readers) -> TaskLister:
    assert readers.manifests
    return TaskLister(readers.setup.files, readers.objects, readers.manifests.gatherer)
