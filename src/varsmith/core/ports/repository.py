"""Version control: the project's own repository, and those that modules come from."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.module.model import Checkout

if TYPE_CHECKING:
    from varsmith.model.files.overlay import OverlayFiles
    from varsmith.model.manifest.schema import GitModule


class Uncommitted(NamedTuple):
    """Resolved paths."""

    edited: frozenset[Path]  # tracked files that differ from the commit, or are gone
    untracked: frozenset[Path]  # and not ignored


class Repository(Protocol):
    def head(self) -> str | None:
        """None if the project is in no repository, or that has no commit."""

    def contains(self, commit: str, ancestor: str) -> bool: ...

    def is_shallow(self) -> bool: ...

    def uncommitted(self) -> Uncommitted: ...

    def files_at(self, ref: str, today: Files, likely: Collection[Path] | None = None) -> OverlayFiles:
        """The files as that commit has them. What is ignored, or outside the repository, is as it is today.

        Given the resolved paths that are `likely` to be read, it compares others only if they are, or are manifests.
        """


class ModuleFetcher(Protocol):
    def checkout(self, spec: GitModule, namespace: str | None) -> tuple[Checkout, Files]:
        """A tree that is never changed again, and the files through which to read it."""
