"""`Files`, as the file functions read them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import FileKind, Files
from varsmith.model.files.reading import file_failure, read_bytes

_KINDS: dict[FileKind, Literal["file", "folder"]] = {FileKind.FILE: "file", FileKind.FOLDER: "folder"}


class FolderReader(NamedTuple):
    files: Files
    start: Path
    user_home: str | None
    confine_to: Path | None = None  # someone else's module has no business with this machine's other files

    @property
    def folder(self) -> str:
        return str(self.start)

    @property
    def home(self) -> str:
        if not self.user_home or self.confine_to:
            raise failure("no-files", 'there is no home for "~" to stand for')
        return self.user_home

    def kind(self, path: str) -> Literal["file", "folder", "other"] | None:
        try:
            return _KINDS.get(self.files.status(self._permitted(path)).kind, "other")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as cause:
            raise file_failure("read", Path(path), cause) from None

    def read(self, path: str) -> bytes:
        return read_bytes(self.files, self._permitted(path))

    def entries(self, path: str) -> Iterable[str]:
        try:
            return [entry.name for entry in self.files.entries(self._permitted(path))]
        except OSError as cause:
            raise file_failure("read", Path(path), cause) from None

    def _permitted(self, path: str) -> Path:
        if self.confine_to and not self.files.real(Path(path)).is_relative_to(self.confine_to):
            raise failure("no-files", "a file function's path leads out of the module's repository")
        return Path(path)
