"""Opening the parts that use the store, for the commands that do."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from varsmith.fronts.cli.opening import Acts, open_setup
from varsmith.fronts.cli.subjects import no_project
from varsmith.fronts.wiring.actor import actor_of
from varsmith.fronts.wiring.delivery import Deliverers, build_delivery
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project

_NO_PROJECT = Project(None)  # a store alone is enough for a stack's history, or to release an owner


class OpenedProject(NamedTuple):
    readers: Readers
    deliverers: Deliverers

    def project(self) -> Project:
        if self.deliverers.project is _NO_PROJECT:
            raise no_project()
        return self.deliverers.project

    def owner_named(self, name: str) -> str:
        """The owner of a stack, even of one that has left the manifests and that only the store remembers."""
        if stack := self.deliverers.project.find(name):
            return stack.owner
        return name if "/" in name or self.deliverers.history.store.numbers(name, limit=1) else f"default/{name}"


def deliverers_of(readers: Readers) -> Deliverers:
    return build_delivery(readers, actor_of(readers.setup.shell))


def opened_project(setup: Setup) -> OpenedProject:
    readers = build_reading(setup._replace(project=setup.project or _NO_PROJECT))
    return OpenedProject(readers, deliverers_of(readers))


@contextmanager
def open_delivery(args: Namespace, named: Sequence[str | None] = (), *, acts: Acts) -> Iterator[OpenedProject]:
    with open_setup(args, named, acts=acts) as setup:
        yield opened_project(setup)
