"""Finding a project's manifests on disk, without the cost of importing the schema."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from varsmith.model.files.writing import SCRATCH_SUFFIX, file_failure, refuse_special, sweep_unfinished_write
from varsmith.providers.git.ignored import is_git_ignored

ROOT_FILE = "varsmith.yaml"


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ROOT_FILE).is_file()), None)


def manifest_files(root: Path) -> Iterator[Path]:
    """Dot-folders are passed over, and so is a folder with a varsmith.yaml of its own: that is another project."""

    def refuse(cause: OSError) -> None:
        # A layer in an unreadable folder must not count as removed.
        if not is_git_ignored(Path(cause.filename)):
            raise file_failure("read", Path(cause.filename), cause)

    for folder, subfolders, names in os.walk(root, onerror=refuse):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and not _is_project(Path(folder, name)))
        for name in sorted(names):
            if name == ROOT_FILE or (name.endswith(".varsmith.yaml") and name[0] != "."):
                refuse_special(Path(folder, name))
                yield Path(folder, name)
            elif name[0] == "." and (written := name.removesuffix(SCRATCH_SUFFIX)) not in (name, ""):
                # Every command walks the project, so the next one tidies up after a killed one.
                sweep_unfinished_write(Path(folder, written[1:]))


def _is_project(folder: Path) -> bool:
    return os.path.exists(folder / ROOT_FILE)  # noqa: PTH110 - false, where Path would raise
