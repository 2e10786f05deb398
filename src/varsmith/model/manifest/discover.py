"""Finding a project's manifests, without the cost of importing the schema."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.model.files.port import SCRATCH_SUFFIX, FileKind, Files
from varsmith.model.files.reading import file_failure, refuse_special

ROOT_FILE = "varsmith.yaml"


def find_root(files: Files, start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if files.is_file(folder / ROOT_FILE)), None)


def manifest_files(files: Files, folder: Path) -> Iterator[Path]:
    """Dot-folders are passed over, and so is a folder with a varsmith.yaml of its own: that is another project."""
    try:
        entries = files.entries(folder)
    except OSError as cause:
        if files.is_ignored(folder):
            return
        raise file_failure("read", folder, cause) from None  # a layer in there must not count as removed
    subfolders = []
    for name, kind, is_link in entries:
        if name.startswith("."):
            if name.endswith(SCRATCH_SUFFIX) and name != SCRATCH_SUFFIX:
                # Every command walks the project, so the next one tidies up after a killed one.
                files.sweep_unfinished_write(folder / name[1:].removesuffix(SCRATCH_SUFFIX))
        elif kind is FileKind.FOLDER:
            if not is_link and files.kind(folder / name / ROOT_FILE) is None:
                subfolders.append(folder / name)
        elif name == ROOT_FILE or name.endswith(".varsmith.yaml"):
            if kind is FileKind.SPECIAL:
                refuse_special(files, folder / name)
            yield folder / name
    for subfolder in subfolders:
        yield from manifest_files(files, subfolder)
