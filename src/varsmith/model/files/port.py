"""The port through which all reading goes, so that a git commit or unsaved text can stand in for the disk."""

from __future__ import annotations

from abc import ABC, abstractmethod
from enum import Enum
from pathlib import Path

from varsmith.language.tuples import NamedTuple

SCRATCH_SUFFIX = ".varsmith-tmp"  # of the dot-file that is written before it takes another's place

Endings = tuple[str, ...]
ANY: Endings = ("",)


class FileKind(Enum):
    FILE = "file"
    FOLDER = "folder"
    SPECIAL = "special"  # a pipe, a socket or a device, which may block a reader and cannot be read twice


class Status(NamedTuple):
    kind: FileKind
    size: int = 0
    executable: bool = False


class Entry(NamedTuple):
    name: str
    kind: FileKind | None  # of what a link leads to; None if it leads nowhere
    is_link: bool = False


class Files(ABC):
    """Paths are absolute, and links are followed. A failure is an OSError, as from the disk."""

    refusal = ""  # why, if this caller may read no file at all

    @abstractmethod
    def read(self, path: Path, limit: int) -> bytes:
        """At most `limit` bytes."""

    @abstractmethod
    def status(self, path: Path) -> Status: ...

    @abstractmethod
    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        """Sorted by name. Plain files with none of the `endings` may be left out, which makes a long walk cheaper."""

    @abstractmethod
    def real(self, path: Path) -> Path:
        """The path with its links resolved. A loop is left for whoever opens it to report."""

    @abstractmethod
    def link_target(self, path: Path) -> Path | None:
        """As the link spells it. None if this is no link."""

    def kind(self, path: Path) -> FileKind | None:
        """None if it is absent or out of reach."""
        try:
            return self.status(path).kind
        except OSError:
            return None

    def is_file(self, path: Path) -> bool:
        return self.kind(path) is FileKind.FILE

    def is_folder(self, path: Path) -> bool:
        return self.kind(path) is FileKind.FOLDER

    def is_special(self, path: Path) -> bool:
        return self.kind(path) is FileKind.SPECIAL

    def is_ignored(self, path: Path) -> bool:
        """Whether git ignores it. Then it is no part of a project, and need not be readable."""
        return False

    def is_our_output(self, path: Path) -> bool:
        """Whether this command's own output is going there."""
        return False

    def sweep_unfinished_write(self, path: Path) -> None:  # noqa: B027 - only the disk has any
        """Removes what a killed write of this file has left beside it."""
