"""One manifest within a file of them, as something to edit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step, Value
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.editor import Editor
from varsmith.model.edits.formats import MANIFEST

_DOCUMENT_START = re.compile(r"(?<=\n)(?=---\s)")
_EDITOR = Editor(MANIFEST)


class Manifest(NamedTuple):
    """Only its own section of the file is read, so a file of a thousand manifests is as quick as one."""

    file: Path
    section: int
    root: tuple[Step, ...]

    def within(self, *steps: Step) -> Manifest:
        return self._replace(root=(*self.root, *steps))

    def find(self, draft: Draft, path: Sequence[Step] = ()) -> Value | None:
        return _EDITOR.read(_sections(draft.text(self.file))[self.section]).find([*self.root, *path])

    def put(self, draft: Draft, path: Sequence[Step], value: Value) -> Draft:
        return self._edited(draft, lambda text: _EDITOR.put(text, [*self.root, *path], value))

    def remove(self, draft: Draft, path: Sequence[Step]) -> Draft:
        return self._edited(draft, lambda text: _EDITOR.remove(text, [*self.root, *path]))

    def rename(self, draft: Draft, path: Sequence[Step], name: str) -> Draft:
        return self._edited(draft, lambda text: _EDITOR.rename(text, [*self.root, *path], name))

    def _edited(self, draft: Draft, change: Callable[[str], str]) -> Draft:
        def change_section(text: str) -> str:
            sections = _sections(text)
            sections[self.section] = change(sections[self.section])
            return "".join(sections)

        return draft.edited(self.file, change_section)


def manifest_at(where: Location, name: str) -> Manifest | None:
    """The one that is written around this place. Where aliases let several share it, the one of this name."""
    document = where.document
    if document is None or document.path is None or not document.text:
        return None
    sections = _sections(document.text)
    index = len(_sections(document.text[: where.start] + " ")) - 1 if len(sections) > 1 else 0
    line = document.text.count("\n", sum(map(len, sections[:index])), where.start) + 1
    found = list(_manifests(_EDITOR.read(sections[index]), ()))
    started = [each for each in found if (each[1].where.line or 0) <= line]
    named = [each for each in found if _text(each[1], "metadata", "name") == name]
    root, _ = named[0] if len(named) == 1 else ([each for each in started if each in named] or started)[-1]
    return Manifest(document.path, index, root)


def _sections(text: str) -> list[str]:
    has_directives = text.startswith(("%", "\ufeff%")) or "\n%" in text
    return [text] if has_directives else _DOCUMENT_START.split(text)


def _manifests(documents: Value, root: tuple[Step, ...]) -> Iterator[tuple[tuple[Step, ...], Value]]:
    for index, document in enumerate(documents.parts):
        if _text(document, "kind").endswith("List") and (items := document.find(["items"])):
            yield from _manifests(items, (*root, index, "items"))
        else:
            yield (*root, index), document


def _text(document: Value, *path: str) -> str:
    found = document.find(path)
    return (found and found.text) or ""
