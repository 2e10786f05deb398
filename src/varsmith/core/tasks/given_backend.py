"""`backendType`: a backend for a module that has none, with nothing written into the module's folder."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from varsmith.language.formats.json import write_json
from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import write_atomically
from varsmith.model.module.model import Backend, Module

BLOCK_FILE = "varsmith_backend.tf.json"

_LOCK_FILE = ".terraform.lock.hcl"
_NOT_LINKED = (".varsmith", ".terraform", _LOCK_FILE, BLOCK_FILE)


def backend_block(backend: Backend) -> str:
    return write_json({"terraform": {"backend": {backend.kind: backend.settings}}})


def stand_in_top(module: Module, root: Path) -> Path:
    """The highest folder that a stand-in mirrors: one that holds the project, the module and those that it calls."""
    assert module.folder
    called = [os.path.normpath(module.folder / source) for source in module.children]
    return Path(os.path.commonpath([root, module.folder, *called]))


def refresh_stand_in(module: Module, stand_in: Path, copy_of_top: Path) -> None:
    """A folder of links to the module's files, in folders of links to its neighbours, so relative paths hold."""
    assert module.folder
    depth = len(stand_in.relative_to(copy_of_top).parts)
    originals, copies = ([folder, *folder.parents][: depth + 1] for folder in (module.folder, stand_in))
    try:
        for index in reversed(range(depth + 1)):  # from the top down
            _link_entries(originals[index], copies[index], copies[index - 1].name if index else None)
        if (module.folder / _LOCK_FILE).is_file():  # the engine may rewrite it, so it gets a copy
            shutil.copyfile(module.folder / _LOCK_FILE, stand_in / _LOCK_FILE)
    except OSError as cause:
        raise file_failure("write", stand_in, cause) from None


def place_block(folder: Path, backend: Backend | None) -> None:
    """In a working copy or a stand-in."""
    if backend and backend.is_given:
        write_atomically(folder / BLOCK_FILE, backend_block(backend))
    else:
        with suppress(FileNotFoundError):
            (folder / BLOCK_FILE).unlink()


def _link_entries(original: Path, copy: Path, own_folder: str | None) -> None:
    """What the engine itself made in the copy stays."""
    copy.mkdir(parents=True, exist_ok=True)
    wanted = {path.name: path for path in original.iterdir() if path.name not in (*_NOT_LINKED, own_folder)}
    for path in copy.iterdir():
        if path.is_symlink() and path.readlink() != wanted.get(path.name):
            path.unlink()
    for name, path in wanted.items():
        if not os.path.lexists(copy / name):
            (copy / name).symlink_to(path)
