"""What goes into a version. Every part that makes or compares a digest must leave the same files out."""

from __future__ import annotations

from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.contents import Contents
from varsmith.fronts.wiring.setup import Setup


def build_contents(setup: Setup, modules: Modules) -> Contents:
    project = setup.project
    assert project
    return Contents(modules, lambda: project.value_files() | setup.storage().store.own_files())
