"""Finding the files in which other programs keep their logins."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from varsmith.model.files.port import Entry, Files
from varsmith.model.files.reading import read_document


def home_folder(environ: Mapping[str, str]) -> Path:
    # Path.home() would raise for a user with no account, as in many containers.
    return Path(environ.get("HOME") or os.path.expanduser("~")).absolute()  # noqa: PTH111


def saved_text(files: Files, path: Path) -> str:
    """Without the white space around it. Empty if there is no such file."""
    path = path.absolute()
    return read_document(files, path).text.strip() if files.is_file(path) else ""


def entries_if_any(files: Files, folder: Path) -> list[Entry]:
    """Empty for a folder that is absent or out of reach."""
    try:
        return files.entries(folder)
    except OSError:
        return []
