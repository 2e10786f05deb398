"""The disk, for a process that lives long: it can tell which of the paths that it looked at have changed since."""

from __future__ import annotations

import errno
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from varsmith.language.tuples import NamedTuple
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.port import ANY, Endings, Entry, FileKind, Status


class Change(NamedTuple):
    path: Path
    contents_only: bool  # it is still the same kind of thing, and no link


class _Stamp(NamedTuple):
    kind: int
    version: tuple[int, ...]


class WatchedFiles(DiskFiles):
    """For use under `OverlayFiles`, which asks `link_target` about each step of every path."""

    def __init__(self) -> None:
        super().__init__()
        self._stamps: dict[Path, _Stamp | None] = {}
        self._listings: dict[Path, list[Entry]] = {}

    def read(self, path: Path, limit: int) -> bytes:
        if self.kind(path) is FileKind.SPECIAL:  # it could block for ever, or be our own input
            raise OSError(errno.EINVAL, "it is a pipe or a device, and not a file")
        return super().read(path, limit)

    def status(self, path: Path) -> Status:
        self._watch(path)
        return super().status(path)

    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        self._watch(folder)
        entries = super().entries(folder)
        self._listings.setdefault(folder, entries)
        return entries

    def link_target(self, path: Path) -> Path | None:
        stamp = self._watch(path)
        return super().link_target(path) if stamp and stamp.kind == stat.S_IFLNK else None

    def is_our_output(self, path: Path) -> bool:
        return False

    def changes(self, is_needed: Callable[[Path], bool]) -> Iterator[Change]:
        """Since the last call. A path that is no longer needed is no longer watched."""
        for path, before in list(self._stamps.items()):
            if not is_needed(path):
                del self._stamps[path]
                self._listings.pop(path, None)
            elif (now := _stamp_of(path)) != before:
                self._stamps[path] = now
                kind = before.kind if before and now and before.kind == now.kind else None
                if kind != stat.S_IFDIR or self._listing_changed(path):
                    self._listings.pop(path, None)
                    yield Change(path, contents_only=kind in (stat.S_IFREG, stat.S_IFDIR))

    def _listing_changed(self, folder: Path) -> bool:
        """Many editors save by renaming, which touches the folder and leaves its names as they were."""
        try:
            return super().entries(folder) != self._listings.get(folder)
        except OSError:
            return True

    def _watch(self, path: Path) -> _Stamp | None:
        if path not in self._stamps:
            self._stamps[path] = _stamp_of(path)
        return self._stamps[path]


def _stamp_of(path: Path) -> _Stamp | None:
    try:
        found = path.lstat()
    except OSError:
        return None
    return _Stamp(stat.S_IFMT(found.st_mode), (found.st_ino, found.st_ctime_ns, found.st_mtime_ns, found.st_size))
