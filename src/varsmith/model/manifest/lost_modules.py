"""The modules that stacks may have named whose manifests are faulty or unread, going by their text alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from varsmith.language.places import Document, Location
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.base import beside
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.unread import DOCUMENT_SEPARATOR

# A folder that is written out plainly, or else any other `module`, for which the groups are empty.
_FOLDER = r"""["']([^"'$%\\\n]+)["']|([^\s"',}$%]+)(?= *(?:[,}#\r\n]|\Z))"""
_MODULE = lazy_regex(rf"""\bmodule\W+path\W*?:\s*(?:{_FOLDER})|\bmodule["']?\s*:""")


class LostModule(NamedTuple):
    manifest: str
    folder: Path | None  # None if it is elsewhere, or cannot be told


def lost_modules(project: Project, unread: Sequence[Document] = ()) -> list[LostModule]:
    """Each with the first manifest that may name it."""
    references = list(filter(None, (spec.module for spec in project.layer_specs())))
    of_layers = [reference.local_path(reference.path) if reference.path else None for reference in references]
    first: dict[Path | None, Document] = {}
    for file, text in (*_faulty_texts(project), *((file, file.text) for file in unread)):
        for written in map("".join, _MODULE.findall(text)):
            first.setdefault(beside(file, written) if written and file.path else None, file)
        for folder in of_layers if of_layers and "varstack" in text.lower() else ():
            first.setdefault(folder, file)
    return [LostModule(file.name, folder) for folder, file in first.items()]


def _faulty_texts(project: Project) -> Iterator[tuple[Document, str]]:
    if not project.problems:
        return
    specs = (*project.layer_specs(), *(stack.spec for stack in project.stacks.values()))
    parsed = {spec.at().document for spec in specs}
    for at in (problem.location for problem in project.problems):
        if file := at.document:
            yield file, _document_around(file, at) if file in parsed else file.text


def _document_around(file: Document, at: Location) -> str:
    """In a file that is sound YAML, the other documents are not lost."""
    before, after = map(DOCUMENT_SEPARATOR.split, (file.text[: at.start], file.text[at.start :]))
    return before[-1] + after[0]
