"""What a layer or stack refers to, known without reading any of it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.model.manifest.base import Part

_HOLDERS = (Part, list)


def parts(root: Part | list[object]) -> Iterator[Part]:
    """It, and every part within it at any depth."""
    if isinstance(root, Part):
        yield root
    for child in root.given() if isinstance(root, Part) else root:
        if child and isinstance(child, _HOLDERS):
            yield from parts(child)


def object_references(spec: Part) -> Iterator[tuple[str, str]]:
    """The kind and name of each ConfigMap and Secret that it reads."""
    for part in parts(spec):
        yield from part.objects()


def value_files(spec: Part) -> Iterator[Path]:
    """The files that it reads values from or writes them to, resolved."""
    for part in parts(spec):
        if part.file_field and (path := part.value_file()):
            yield path


def local_references(spec: Part) -> Iterator[tuple[Part, str]]:
    """Each part and field that needs this machine's files or environment."""
    for part in parts(spec):
        yield from ((part, field) for field in part.local_fields if getattr(part, field) is not None)
