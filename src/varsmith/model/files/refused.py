"""No files at all, for a caller that may read none."""

from __future__ import annotations

import errno
from pathlib import Path
from typing import NoReturn

from varsmith.model.files.port import ANY, Endings, Entry, Files, Status


class RefusedFiles(Files):
    def __init__(self, reason: str) -> None:
        self.refusal = reason

    def read(self, path: Path, limit: int) -> bytes:
        self._refuse()

    def status(self, path: Path) -> Status:
        self._refuse()

    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        self._refuse()

    def real(self, path: Path) -> Path:
        return path

    def link_target(self, path: Path) -> Path | None:
        return None

    def _refuse(self) -> NoReturn:
        raise PermissionError(errno.EACCES, self.refusal)
