"""Reading and writing files, with errors that name the file and the cause."""

from __future__ import annotations

import os
from pathlib import Path

from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import NOWHERE, Document, Location, display_path, real_path
from varsmith.language.problems import VarsmithError, failure


def file_failure(verb: str, path: Path, cause: OSError, at: Location = NOWHERE) -> VarsmithError:
    code = "not-found" if isinstance(cause, FileNotFoundError) and verb == "read" else "file"
    return failure(code, f"cannot {verb} {display_path(path)}: {cause.strerror or cause}", at)


def read_document(path: Path, at: Location = NOWHERE) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as cause:
        raise file_failure("read", path, cause, at) from None
    if len(content) > MAX_FILE_BYTES:
        raise failure("limit", f"{display_path(path)} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", at)
    hint = "Save it as UTF-8; it may be UTF-16 or a Windows code page."
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        line = content.count(b"\n", 0, cause.start) + 1
        raise failure("encoding", f"{display_path(path)} is not UTF-8 text (line {line})", at, hint) from None
    if "\0" in text:
        raise failure("encoding", f"{display_path(path)} is not UTF-8 text: it holds NUL bytes", at, hint)
    return Document(text, path)


def write_atomically(path: Path, text: str, *, private: bool = False) -> None:
    """Leave either the old content or the new, whatever happens. A private file is never readable by others."""
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 - false, where Path would raise
        raise failure("file", f"cannot write {display_path(path)}: it is a device or a pipe, and would be replaced")
    path = real_path(path)
    scratch = path.with_name(f".{path.name}.varsmith-tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.unlink(missing_ok=True)
        try:
            descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
            with os.fdopen(descriptor, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as cause:
        raise file_failure("write", path, cause) from None


def make_ignored_folder(path: Path) -> None:
    """Create a folder that git passes over, whatever the project's own ignore rules say."""
    ignore = path / ".gitignore"
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
    except OSError as cause:
        raise file_failure("create", path, cause) from None
