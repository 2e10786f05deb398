"""Finding a project's manifests on disk, without the cost of importing the schema."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from varsmith.files import file_failure

ROOT_FILE = "varsmith.yaml"


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / ROOT_FILE).is_file()), None)


def manifest_files(root: Path) -> Iterator[Path]:
    """Dot-folders are passed over, and so is a folder with a varsmith.yaml of its own: that is another project."""

    def refuse(cause: OSError) -> None:
        # A layer in an unreadable folder must not count as removed.
        raise file_failure("read", Path(cause.filename), cause)

    for folder, subfolders, names in os.walk(root, onerror=refuse):
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and not Path(folder, name, ROOT_FILE).exists()
        )
        for name in sorted(names):
            if name == ROOT_FILE or (name.endswith(".varsmith.yaml") and name[0] != "."):
                yield Path(folder, name)
