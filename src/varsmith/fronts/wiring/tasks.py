"""The parts that run a stack on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from varsmith.core.stacks.gatherer import Gatherer
from varsmith.core.tasks.listing import TaskLister
from varsmith.core.tasks.sites import Sites
from varsmith.fronts.wiring.reading import Readers
from varsmith.providers.catalog import LOGIN_VARIABLES

if TYPE_CHECKING:
    from varsmith.core.tasks.benches import Benches
    from varsmith.core.tasks.runner import TaskRunner


def build_lister(readers: Readers) -> TaskLister:
    return TaskLister(readers.setup.files, readers.objects, _gatherer(readers))


def build_sites(readers: Readers) -> Sites:
    return Sites(readers.setup.root, readers.setup.files, readers.modules, _gatherer(readers).neighbours)


def build_runner(readers: Readers, benches: Benches) -> TaskRunner:
    from varsmith.core.tasks.inits import Inits
    from varsmith.core.tasks.runner import TaskRunner

    setup = readers.setup
    lister, sites = build_lister(readers), build_sites(readers)
    return TaskRunner(setup.engine, setup.shell, _logins(setup.shell), lister, sites, Inits(setup.root), benches)


def _gatherer(readers: Readers) -> Gatherer:
    assert readers.manifests
    return readers.manifests.gatherer


def _logins(shell: Mapping[str, str]) -> list[str]:
    """The keys and tokens that Varsmith itself knows of."""
    globs = ("VARSMITH_KEY", *LOGIN_VARIABLES)
    logins = [text for name, text in shell.items() if any(fnmatchcase(name, glob) for glob in globs)]
    return logins + shell.get("VARSMITH_PREVIOUS_KEYS", "").split(",")
