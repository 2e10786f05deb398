"""One folder of the disk, for a caller that may read nothing else."""

from __future__ import annotations

import errno
from pathlib import Path

from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.port import ANY, Endings, Entry, Status


class FilesWithin(DiskFiles):
    def __init__(self, root: Path, reason: str) -> None:
        """`reason` is given for a path that leads out of `root`, by a link or otherwise."""
        super().__init__()
        self._root, self._reason = self.real(root), reason

    def read(self, path: Path, limit: int) -> bytes:
        return super().read(self._permitted(path), limit)

    def status(self, path: Path) -> Status:
        return super().status(self._permitted(path))

    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        return super().entries(self._permitted(folder), endings)

    def _permitted(self, path: Path) -> Path:
        if not self.real(path).is_relative_to(self._root):
            raise PermissionError(errno.EACCES, self._reason)
        return path
