"""This machine's disk."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.model.files.port import ANY, Endings, Entry, FileKind, Files, Status

_CHUNK = 2**16


class DiskFiles(Files):
    def __init__(self, ask_git: Callable[[Path], bool] = lambda path: False) -> None:
        self._ask_git = ask_git

    def read(self, path: Path, limit: int) -> bytes:
        chunks = []
        with path.open("rb", buffering=0) as file:
            # Asking for the limit would set that much memory aside, and joining many chunks would take it twice.
            size = os.fstat(file.fileno()).st_size or _CHUNK
            while limit and (chunk := file.read(min(limit, size))):
                chunks.append(chunk)
                limit, size = limit - len(chunk), _CHUNK
        return b"".join(chunks)

    def status(self, path: Path) -> Status:
        found = path.stat()
        if stat.S_ISREG(found.st_mode):
            return Status(FileKind.FILE, found.st_size, bool(found.st_mode & stat.S_IXUSR))
        return Status(FileKind.FOLDER if stat.S_ISDIR(found.st_mode) else FileKind.SPECIAL)

    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        with os.scandir(folder) as listing:
            wanted = [
                Entry(each.name, self._kind_of(each), each.is_symlink())
                for each in listing
                if not each.is_file(follow_symlinks=False) or each.name.endswith(endings)
            ]
        wanted.sort()
        return wanted

    def real(self, path: Path) -> Path:
        return real_path(path)

    def link_target(self, path: Path) -> Path | None:
        try:
            return path.readlink()
        except OSError:
            return None

    def is_ignored(self, path: Path) -> bool:
        return self._ask_git(path)

    def is_our_output(self, path: Path) -> bool:
        return any(os.path.samestat(path.stat(), each) for each in self._outputs)

    def sweep_unfinished_write(self, path: Path) -> None:
        from varsmith.model.files.writing import sweep_unfinished_write

        sweep_unfinished_write(path)

    @cached_property
    def _outputs(self) -> list[os.stat_result]:
        return list(_files_of_our_pipeline())

    def _kind_of(self, entry: os.DirEntry[str]) -> FileKind | None:
        if entry.is_file(follow_symlinks=False):
            return FileKind.FILE
        return FileKind.FOLDER if entry.is_dir(follow_symlinks=False) else self.kind(Path(entry.path))


def _files_of_our_pipeline() -> Iterator[os.stat_result]:
    """Where our output goes: by `>`, or on Linux through a program such as `tee`, which is in our process group."""
    for descriptor in (1, 2):
        with suppress(OSError):
            yield os.fstat(descriptor)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(process.name)) == os.getpgrp():
                for link in (process / "fd").iterdir():
                    with suppress(OSError):
                        if link.lstat().st_mode & 0o200:  # open for writing
                            yield link.stat()
