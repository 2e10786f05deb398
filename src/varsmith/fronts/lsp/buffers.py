"""The files as the editor sees them: its open texts, laid over the disk."""

from __future__ import annotations

from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from varsmith.fronts.lsp.text import Text
from varsmith.language.places import Location, real_path
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.files.watched import Change, WatchedFiles


def path_of(uri: str) -> Path | None:
    """None for what is no file of this machine, such as a text that has no name yet."""
    name = to_fs_path(uri)
    return real_path(Path(name)) if name and "\0" not in name else None


def file_of(where: Location) -> Path | None:
    return real_path(where.document.path) if where.document and where.document.path else None


class Buffers:
    """A change reaches `files` only at `flush`, so that several keystrokes can cost one check."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._disk = WatchedFiles()
        self.files = OverlayFiles(self._disk, {})
        self.open: dict[Path, Text] = {}
        self._edited: set[Path] = set()
        self._changes: list[Change] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._edited or self._changes)

    def put(self, uri: str, written: str) -> None:
        if path := path_of(uri):
            self.open[path] = Text(path, uri, written, self._encoding)
            self._edited.add(path)

    def close(self, uri: str) -> None:
        if (path := path_of(uri)) and self.open.pop(path, None):
            self._edited.add(path)

    def look_at_disk(self) -> None:
        self._changes += [each for each in self._disk.changes(self.files.is_needed) if each.path not in self.open]

    def flush(self) -> None:
        changes, self._changes = self._changes, []
        edited, self._edited = self._edited, set()
        for change in changes:
            self.files.notice(change.path, contents_only=change.contents_only)
        for path in edited:
            if text := self.open.get(path):
                self.files.replace(path, _replacement(text.written))
            else:
                self.files.restore(path)

    def text_at(self, where: Location) -> Text | None:
        """The file that a place is in, if it is in one."""
        path = file_of(where)
        if path is None or where.document is None:
            return None
        return self.open.get(path) or self.unopened(path, where.document.text)

    def unopened(self, path: Path, written: str) -> Text:
        return Text(path, path.as_uri(), written, self._encoding)

    def location(self, where: Location) -> types.Location | None:
        text = self.text_at(where)
        return types.Location(text.uri, text.range(*text.span(where))) if text else None


def _replacement(written: str) -> Replacement:
    content = written.encode(errors="replace")
    return Replacement(lambda: content)
