"""Writing to the disk, so that a crash leaves no file half written."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from varsmith.language.places import display_path, real_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import SCRATCH_SUFFIX
from varsmith.model.files.reading import file_failure


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    """Leave either the old content or the new, whatever happens. A private file is never readable by others."""
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - false, where Path would raise
        raise failure("file", f"cannot write {display_path(path)}: it is a device or a pipe, and would be replaced")
    path = real_path(path)
    try:
        with _staged(path, text.encode(), 0o600 if private else 0o666) as scratch:
            scratch.replace(path)
    except OSError as cause:
        raise file_failure("write", path, cause) from None


class Rewrite(NamedTuple):
    """A change to a user's file. None stands for its absence."""

    path: Path  # with its links resolved
    before: bytes | None
    after: bytes | None


def write_together(rewrites: Sequence[Rewrite], root: Path) -> None:
    """Makes all the changes or none, and none if a file no longer holds `before`. A file keeps its permissions.

    Commands that write to the project at `root` take turns, so that the second sees the first one's change.
    """
    with ExitStack() as held:
        with suppress(OSError):  # a file system with no locks
            held.enter_context(_locked(root, wait=True))
        try:
            staged = {}
            for path, _, after in rewrites:
                if after is not None:
                    staged[path] = held.enter_context(_staged_like(path, after))
            for path, before, _ in rewrites:
                if _content(path) != before:
                    message = f"{display_path(path)} was changed meanwhile, so nothing was written"
                    raise failure("changed", message, hint="Run the command again.")
            with ExitStack() as undo:
                for rewrite in rewrites:
                    path = rewrite.path
                    undo.callback(_restore, rewrite)
                    if path in staged:
                        staged[path].replace(path)
                    else:
                        path.unlink()
                undo.pop_all()
        except OSError as cause:
            raise file_failure("write", path, cause) from None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _restore(rewrite: Rewrite) -> None:
    path, before, after = rewrite
    try:
        if _content(path) != after:
            return
        if before is None:
            path.unlink()
        else:
            with _staged_like(path, before) as scratch:
                scratch.replace(path)
    except OSError as cause:
        raise file_failure("undo the change to", path, cause) from None


@contextmanager
def _staged_like(path: Path, content: bytes) -> Iterator[Path]:
    """With the owner and permissions of the file that it is to replace."""
    old = path.stat() if path.exists() else None
    if old and not (stat.S_ISREG(old.st_mode) and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only, or no ordinary file")
    # With no lock, since a thousand of them would be more open files than a process may have.
    with _staged(path, content, 0o600 if old else 0o666, locks=False) as scratch:
        if old:
            if sys.platform != "win32":
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(scratch, old.st_uid, old.st_gid)
            scratch.chmod(stat.S_IMODE(old.st_mode))
        yield scratch


@contextmanager
def _staged(path: Path, content: bytes, mode: int, *, locks: bool = True) -> Iterator[Path]:
    """A whole copy on the disk beside the file, which is gone afterwards unless it has taken the file's place."""
    scratch = _scratch_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch.unlink(missing_ok=True)
    with ExitStack() as cleanup:
        cleanup.callback(scratch.unlink, missing_ok=True)
        descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        with os.fdopen(descriptor, "wb") as file:
            if locks:
                with suppress(OSError):  # a file system with no locks, where nothing is swept either
                    cleanup.enter_context(_locked(scratch))
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        yield scratch


def sweep_unfinished_write(path: Path) -> None:
    """Removes what a killed write of this file left beside it. A write that is under way is left alone."""
    scratch = _scratch_of(path)
    with suppress(OSError), _locked(scratch):
        scratch.unlink()


def _scratch_of(path: Path) -> Path:
    return path.with_name(f".{path.name}{SCRATCH_SUFFIX}")


@contextmanager
def _locked(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Raises OSError if another holds the lock. Windows needs none, as it never removes an open file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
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
