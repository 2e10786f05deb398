"""The modules that stacks may have named whose manifests cannot be read. Their text is all that there is to go by."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.language.places import Document, Location
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Project

# A folder that is written out plainly, or else any other `module`, for which the group is empty.
_MODULE = lazy_regex(r"""\bmodule\W+path\W*?:\s*["']?([^\s"',}$]+)(?=[\s"',}]|\Z)|\bmodule["']?\s*:""")
_SEPARATOR = lazy_regex(r"(?m)^---")


class LostModule(NamedTuple):
    manifest: str
    folder: Path | None  # None if it is elsewhere, or cannot be told


def lost_modules(project: Project) -> list[LostModule]:
    return list(dict.fromkeys(_named(project))) if project.problems else []


def _named(project: Project) -> Iterator[LostModule]:
    layers = [layer.spec for group in (project.layers, project.cluster_layers) for layer in group.values()]
    parsed = {spec.at().document for spec in (*layers, *(stack.spec for stack in project.stacks.values()))}
    for at in (problem.location for problem in project.problems):
        if (file := at.document) is None:
            continue
        text = _document_around(file, at) if file in parsed else file.text
        for written in _MODULE.findall(text):
            yield LostModule(file.name, file.path.parent / written if written and file.path else None)
        if "varstack" in text.lower():
            for reference in filter(None, (spec.module for spec in layers)):
                yield LostModule(file.name, reference.local_path(reference.path) if reference.path else None)


def _document_around(file: Document, at: Location) -> str:
    """In a file that is sound YAML, the other documents are not lost."""
    before, after = _SEPARATOR.split(file.text[: at.start]), _SEPARATOR.split(file.text[at.start :])
    return before[-1] + after[0]
