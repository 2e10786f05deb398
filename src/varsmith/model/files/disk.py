"""This machine's disk."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.model.files.port import Entry, FileKind, Files, Status


class DiskFiles(Files):
    def read(self, path: Path, limit: int) -> bytes:
        with path.open("rb") as file:
            # Asking for the limit at once would set that much memory aside for every small file.
            expected = min(os.fstat(file.fileno()).st_size + 1, limit)
            content = file.read(expected)
            return content if len(content) < expected else content + file.read(limit - expected)

    def status(self, path: Path) -> Status:
        found = path.stat()
        if stat.S_ISREG(found.st_mode):
            return Status(FileKind.FILE, found.st_size, bool(found.st_mode & stat.S_IXUSR))
        return Status(FileKind.FOLDER if stat.S_ISDIR(found.st_mode) else FileKind.SPECIAL)

    def entries(self, folder: Path) -> list[Entry]:
        with os.scandir(folder) as listing:
            return sorted(Entry(each.name, self._kind_of(each), each.is_symlink()) for each in listing)

    def real(self, path: Path) -> Path:
        return real_path(path)

    def _kind_of(self, entry: os.DirEntry[str]) -> FileKind | None:
        if entry.is_file(follow_symlinks=False):
            return FileKind.FILE
        return FileKind.FOLDER if entry.is_dir(follow_symlinks=False) else self.kind(Path(entry.path))
