"""Changes to files that are not written yet."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path

from varsmith.language.places import Location, display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.overlay import OverlayFiles, Replacement
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_bytes, refuse_special
from varsmith.model.files.writing import Rewrite


class Draft(NamedTuple):
    """Paths have their links resolved."""

    base: Files
    changed: Mapping[Path, Rewrite] = {}

    def __repr__(self) -> str:
        return f"<Draft of {len(self.changed)} files>"  # they may hold secrets

    @property
    def rewrites(self) -> list[Rewrite]:
        return [each for _, each in sorted(self.changed.items()) if each.before != each.after]

    def files(self) -> Files:
        """The files as they would be."""
        return OverlayFiles(self.base, {each.path: _replacement(each.after) for each in self.rewrites})

    def content(self, path: Path) -> bytes | None:
        if path in self.changed:
            return self.changed[path].after
        refuse_special(self.base, path)
        return read_bytes(self.base, path) if self.base.kind(path) else None

    def text(self, path: Path) -> str:
        return text_of(self.content(path))

    def rewritten(self, path: Path, change: Callable[[bytes | None], bytes | None]) -> Draft:
        content = self.content(path)
        before = self.changed[path].before if path in self.changed else content
        return Draft(self.base, {**self.changed, path: Rewrite(path, before, change(content))})

    def edited(self, path: Path, change: Callable[[str], str]) -> Draft:
        try:
            return self.rewritten(path, lambda content: change(text_of(content)).encode(errors="surrogateescape"))
        except VarsmithError as cause:
            first = cause.problems[0]
            raise failure("edit", first.message, Location(label=display_path(path)), first.hint) from None


def text_of(content: bytes | None) -> str:
    """Bytes that are not UTF-8, as a comment may hold, come back as they were."""
    return (content or b"").decode(errors="surrogateescape")


def _replacement(content: bytes | None) -> Replacement | None:
    return None if content is None else Replacement(lambda: content)
