"""How the file functions reach files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, Protocol

from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple


class FileReader(Protocol):
    """Each path given to it is absolute and tidy. It raises VarsmithError for what may not or cannot be read."""

    @property
    def folder(self) -> str:
        """The absolute path that relative ones start from."""

    @property
    def home(self) -> str:
        """The absolute path that "~" stands for."""

    def kind(self, path: str) -> Literal["file", "folder", "other"] | None:
        """What is at the end of any links, or None if nothing is."""

    def read(self, path: str) -> bytes:
        """Asked only of a "file"."""

    def entries(self, path: str) -> Iterable[str]:
        """The names in a "folder"."""


class NoFiles(NamedTuple):
    """Given in place of a reader. `reason` is a sentence that tells the user why."""

    reason: str


class FilesError(Exception):
    """Carries a reader's refusal, which may quote a sensitive path, to where the call's marks are known."""

    def __init__(self, cause: VarsmithError) -> None:
        super().__init__()
        self.cause = cause
