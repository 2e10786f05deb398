"""The ports of an editor. Whoever opens a folder has not vouched for it, so it may run nothing and reach nothing."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from varsmith.core.ports.access import Access, FetchRules
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.fronts.wiring.discovery import build_evidence
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.discovery.pairing import Evidence
from varsmith.model.discovery.survey import VALUE_SUFFIXES
from varsmith.model.files.port import Files
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.targets import TargetEntry
from varsmith.model.module.engine import Engine

# The codes of what this caller did not ask or run. They are no faults of the project.
WITHHELD = ("offline", "missing-program")


def _not_read(what: str, at: Location = NOWHERE) -> VarsmithError:
    return failure("offline", f"{what} is not read in the editor", at)


class _UnreadEnvironment(Mapping[str, str]):
    """An editor's environment is not a pipeline's. A variable is not absent from it, but unknown."""

    def __getitem__(self, name: str) -> str:
        raise _not_read("the environment")

    def __iter__(self) -> Iterator[str]:
        raise _not_read("the environment")

    def __len__(self) -> int:
        return 0


class EditorAccess(Access):
    def __init__(self, checkouts: str | None) -> None:
        """A commit that a command has fetched into `checkouts`, or for None into the user's cache, can be read."""
        self._checkouts = checkouts

    @property
    def environ(self) -> Mapping[str, str]:
        return _UnreadEnvironment()

    @property
    def is_offline(self) -> bool:
        return True

    def permit_stack(self, stack: Stack, levels: Sequence[Level]) -> None:
        pass

    def permit_target(self, entry: TargetEntry) -> None:
        raise _not_read("a target")

    def permit_local_run(self) -> None:
        raise failure("refused", "the editor runs nothing")

    def permit_host(self, host: str, at: Location) -> None:
        raise _not_read(host, at)

    def permit_command(self, program: str, at: Location) -> None:
        raise _not_read(program, at)

    def permit_machine_login(self, service: str, at: Location) -> None:
        raise _not_read(service, at)

    def permit_plugin(self, name: str, at: Location) -> None:
        """It is the user's own installed code, and being offline, it only checks its settings."""

    def find_program(self, name: str) -> str | None:
        return None

    def fetch_rules(self, namespace: str | None) -> FetchRules:
        return FetchRules({}, self._checkouts, "", is_isolated=False, follows_redirects=False)

    def recorded_namespace(self, stack: Stack, recorded: str | None) -> str | None:
        return recorded

    def remedy(self, *, anywhere: str, in_manifest: str) -> str:
        return anywhere


class _UnreadCluster:
    def is_configured(self) -> bool:
        return False

    def data_object(self, kind: str, name: str, namespace: str | None) -> NoReturn:
        raise _not_read("the cluster")

    def client(self, at: Location = NOWHERE) -> NoReturn:
        raise _not_read("the cluster", at)


def _unread_store() -> NoReturn:
    raise _not_read("the store")


class _VarFiles(Container[Path]):
    def __contains__(self, path: object) -> bool:
        return isinstance(path, Path) and path.name.endswith(VALUE_SUFFIXES)


def editor_evidence(readers: Readers) -> Evidence:
    """Git is not asked what it tracks. A var file counts even if it is ignored, since it is edited all the same."""
    return build_evidence(readers)._replace(tracked_in=lambda checkout: _VarFiles())


def editor_readers(files: Files, project: Project | None, engine: str, checkouts: str | None) -> Readers:
    access, workers = EditorAccess(checkouts), Workers(Clock(), Progress())
    unrunnable = Engine(engine, None)
    return build_reading(
        Setup(project, files, access, _UnreadCluster(), unrunnable, {}, workers, _unread_store, ExitStack())
    )
