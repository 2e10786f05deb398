"""Writing to the disk, so that a crash leaves no file half written."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from varsmith.language.places import display_path, real_path
from varsmith.language.problems import failure
from varsmith.model.files.port import SCRATCH_SUFFIX
from varsmith.model.files.reading import file_failure


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    """Leave either the old content or the new, whatever happens. A private file is never readable by others."""
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - false, where Path would raise
        raise failure("file", f"cannot write {display_path(path)}: it is a device or a pipe, and would be replaced")
    path = real_path(path)
    scratch = _scratch_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.unlink(missing_ok=True)
        with ExitStack() as cleanup:
            cleanup.callback(scratch.unlink, missing_ok=True)
            descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
            with os.fdopen(descriptor, "wb") as file:
                with suppress(OSError):  # a file system with no locks, where nothing is swept either
                    cleanup.enter_context(_locked(scratch))
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            scratch.replace(path)
    except OSError as cause:
        raise file_failure("write", path, cause) from None


def sweep_unfinished_write(path: Path) -> None:
    """Removes what a killed write of this file left beside it. A write that is under way is left alone."""
    scratch = _scratch_of(path)
    with suppress(OSError), _locked(scratch):
        scratch.unlink()


def _scratch_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{SCRATCH_SUFFIX}")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Raises OSError if another holds the lock. Windows needs none, as it never removes an open file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


def make_ignored_folder(path: Path) -> None:
    """Create a folder that git passes over, whatever the project's own ignore rules say."""
    ignore = path / ".gitignore"
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
    except OSError as cause:
        raise file_failure("create", path, cause) from None
