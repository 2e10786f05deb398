"""Reading and writing files, with errors that name the file and the cause."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from varsmith.language.formats.encoding import Form, decode
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import NOWHERE, Document, Location, display_path, real_path
from varsmith.language.problems import VarsmithError, failure

SCRATCH_SUFFIX = ".varsmith-tmp"


def file_failure(verb: str, path: Path, cause: OSError, at: Location = NOWHERE) -> VarsmithError:
    code = "not-found" if isinstance(cause, FileNotFoundError) and verb == "read" else "file"
    return failure(code, f"cannot {verb} {display_path(path)}: {cause.strerror or cause}", at)


def is_special(path: Path) -> bool:
    """Whether it is a pipe, a socket or a device, which may block a reader and cannot be read twice."""
    try:
        mode = path.stat().st_mode
    except OSError:  # left for whoever opens it to report
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def refuse_special(path: Path, at: Location = NOWHERE) -> None:
    if is_special(path):
        raise failure("file", f"cannot read {display_path(path)}: it is a pipe or a device, and not a file", at)


def read_bytes(path: Path, at: Location = NOWHERE) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as cause:
        raise file_failure("read", path, cause, at) from None
    if len(content) > MAX_FILE_BYTES:
        raise failure("limit", f"{display_path(path)} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", at)
    return content


def read_document(path: Path, at: Location = NOWHERE, form: Form = "text") -> Document:
    return Document(decode(read_bytes(path, at), form, display_path(path), at), path)


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    """Leave either the old content or the new, whatever happens. A private file is never readable by others."""
    if is_special(path):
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
