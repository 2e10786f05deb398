"""Other contents laid over some files: an editor's unsaved text, or what a commit held."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path

from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.files.port import ANY, Endings, Entry, FileKind, Files, Status

_MAX_LINKS = 40


class Replacement(NamedTuple):
    content: Callable[[], bytes]  # of a link, the path that it leads to. It is called only when it is needed
    executable: bool = False
    is_link: bool = False


class Deferred(NamedTuple):
    """Folders that are there with and without the overlay, and whose replacements are slow to find."""

    folders: Set[Path] = frozenset()
    replacements: Callable[[], Mapping[Path, Replacement | None]] = dict  # called when one of them is first entered


class OverlayFiles(Files):
    """`replacements` is by path, with its folder resolved, and has None for what is to be absent.

    A replaced path hides all that the base has at it and below it. As in git, a folder comes with the first file in it
    and goes with the last. Whatever is cached from a read of these files is dropped when `replace` changes what it saw.
    """

    def __init__(
        self, base: Files, replacements: Mapping[Path, Replacement | None], deferred: Deferred | None = None
    ) -> None:
        self._base, self._deferred = base, deferred or Deferred()
        self._replacements: dict[Path, Replacement | None] = {}
        self._touched: dict[Path, set[str]] = {}  # by folder, the names that are replaced or lead to one that is
        # These hold nothing. Asking for an entry makes whatever is being computed depend on it.
        self._visits: Cache[Path, None] = Cache()
        self._contents: Cache[Path, None] = Cache()
        self._listings: Cache[Path, None] = Cache()
        self._deferred_laid: Cache[None, None] = Cache()
        self._lay_all(replacements)
        for folder in self._deferred.folders:  # now, so that no listing changes under a thread that reads it
            self._touch(folder)

    def replace(self, path: Path, replacement: Replacement | None) -> None:
        with self._changing(path):
            self._lay(path, replacement)
            self._clear_below(path)

    def restore(self, path: Path) -> None:
        """Shows the base at this path again."""
        if path not in self._replacements:
            return
        with self._changing(path):
            del self._replacements[path]
            for step in (path, *path.parents[:-1]):
                if step in self._touched or step in self._replacements:
                    break
                self._touched[step.parent].discard(step.name)
                if not self._touched[step.parent]:
                    del self._touched[step.parent]

    def notice(self, path: Path, *, contents_only: bool) -> None:
        """Drops what was cached from a file or a folder's listing that has changed in the base."""
        self._contents.drop(path)
        self._listings.drop(path)
        if not contents_only:
            self._visits.drop(path)

    @property
    def replaced(self) -> Collection[Path]:
        """Without what is still deferred."""
        return [*self._replacements]

    def is_needed(self, path: Path) -> bool:
        """Whether anything that is cached may have looked at this resolved path."""
        return path in self._visits

    def read(self, path: Path, limit: int) -> bytes:
        path = self._resolve(path)
        self._contents.get(path, lambda: None)
        if replacement := self._replacements.get(path):
            return replacement.content()[:limit]
        if not self._is_as_in_base(path):
            raise _os_error(errno.EISDIR if self._holds_anything(path) else errno.ENOENT)
        return self._base.read(path, limit)

    def status(self, path: Path) -> Status:
        path = self._resolve(path)
        self._contents.get(path, lambda: None)
        if replacement := self._replacements.get(path):
            return Status(FileKind.FILE, len(replacement.content()), replacement.executable)
        if self._is_as_in_base(path):
            return self._base.status(path)
        if self._holds_anything(path):
            return Status(FileKind.FOLDER)
        raise _os_error(errno.ENOENT)

    def kind(self, path: Path) -> FileKind | None:
        """Unlike `status`, it depends on no file's content."""
        try:
            path = self._resolve(path)
        except OSError:
            return None
        if self._replacements.get(path):
            return FileKind.FILE
        if self._is_as_in_base(path):
            return self._base.kind(path)
        return FileKind.FOLDER if self._holds_anything(path) else None

    def entries(self, folder: Path, endings: Endings = ANY) -> list[Entry]:
        folder = self._resolve(folder)
        self._listings.get(folder, lambda: None)
        if self._replacements.get(folder):
            raise _os_error(errno.ENOTDIR)
        if self._is_as_in_base(folder):
            return [self._followed(folder, entry) for entry in self._base.entries(folder, endings)]
        if not self._holds_anything(folder):
            raise _os_error(errno.ENOENT)
        touched = filter(None, (self._entry(folder / name) for name in self._touched[folder]))
        return sorted(self._followed(folder, entry) for entry in (*self._untouched(folder), *touched))

    def real(self, path: Path) -> Path:
        try:
            return self._resolve(path)
        except OSError:
            return path

    def link_target(self, path: Path) -> Path | None:
        return self._link_at(self.real(path.parent) / path.name)

    def is_ignored(self, path: Path) -> bool:
        return self._base.is_ignored(path)

    def is_our_output(self, path: Path) -> bool:
        path = self.real(path)
        return self._is_as_in_base(path) and self._base.is_our_output(path)

    @contextmanager
    def _changing(self, path: Path) -> Iterator[None]:
        """New text in a file that was there already leaves alone whatever only looked for that file."""
        steps = [path, *path.parents[:-1]]
        before = [self._entry(step) for step in steps]
        yield
        self._contents.drop(path)
        if before[0] != Entry(path.name, FileKind.FILE):
            self._visits.drop(path)
        for step, earlier in zip(steps, before, strict=True):
            if self._entry(step) != earlier:
                self._visits.drop(step)
                self._listings.drop(step.parent)

    def _lay_all(self, replacements: Mapping[Path, Replacement | None]) -> None:
        for path, replacement in replacements.items():
            self._lay(path, replacement)

    def _lay(self, path: Path, replacement: Replacement | None) -> None:
        self._replacements[path] = replacement
        self._touch(path)

    def _touch(self, path: Path) -> None:
        for step in (path, *path.parents[:-1]):
            self._touched.setdefault(step.parent, set()).add(step.name)

    def _clear_below(self, folder: Path) -> None:
        for name in self._touched.pop(folder, ()):
            self._replacements.pop(folder / name, None)
            self._clear_below(folder / name)

    def _resolve(self, path: Path) -> Path:
        """Step by step, since any step may be replaced."""
        resolved, pending, links = Path(path.anchor), list(reversed(path.parts[1:])), 0
        while pending:
            name = pending.pop()
            if name == "..":
                resolved = resolved.parent
            elif (target := self._link_at(resolved / name)) is None:
                resolved /= name
            elif (links := links + 1) > _MAX_LINKS:
                raise _os_error(errno.ELOOP)
            else:
                if target.is_absolute():
                    resolved, target = Path(target.anchor), target.relative_to(target.anchor)
                pending += reversed(target.parts)
        return resolved

    # The rest take paths whose folder is resolved.

    def _link_at(self, path: Path) -> Path | None:
        self._visits.get(path, lambda: None)
        if path in self._deferred.folders:
            self._deferred_laid.get(None, lambda: self._lay_all(self._deferred.replacements()))
        if replacement := self._replacements.get(path):
            return Path(os.fsdecode(replacement.content())) if replacement.is_link else None
        return self._base.link_target(path) if self._is_as_in_base(path) else None

    def _is_as_in_base(self, path: Path) -> bool:
        return path not in self._touched and not self._is_hidden(path)

    def _is_hidden(self, path: Path) -> bool:
        return path in self._replacements or any(parent in self._replacements for parent in path.parents)

    def _holds_anything(self, folder: Path) -> bool:
        if folder not in self._touched:
            return False
        return any(self._entry(folder / name) for name in self._touched[folder]) or bool(self._untouched(folder))

    def _untouched(self, folder: Path) -> list[Entry]:
        if self._is_hidden(folder) or not self._base.is_folder(folder):
            return []
        return [entry for entry in self._base.entries(folder) if entry.name not in self._touched[folder]]

    def _entry(self, path: Path) -> Entry | None:
        """None if it is absent. A link is not followed, and so has no kind yet."""
        if replacement := self._replacements.get(path):
            return Entry(path.name, None if replacement.is_link else FileKind.FILE, replacement.is_link)
        if not self._is_as_in_base(path):
            return Entry(path.name, FileKind.FOLDER) if self._holds_anything(path) else None
        if self._base.link_target(path):
            return Entry(path.name, None, is_link=True)
        kind = self._base.kind(path)
        return Entry(path.name, kind) if kind else None

    def _followed(self, folder: Path, entry: Entry) -> Entry:
        """Even a link that is untouched may lead to something that is replaced."""
        return entry._replace(kind=self.kind(folder / entry.name)) if entry.is_link else entry


def _os_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
