"""Reading through `Files`, with errors that name the file and the cause."""

from __future__ import annotations

from pathlib import Path

from varsmith.language.formats.encoding import Form, decode
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import NOWHERE, Document, Location, display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.files.port import Files


def file_failure(verb: str, path: Path, cause: OSError, at: Location = NOWHERE) -> VarsmithError:
    code = "not-found" if isinstance(cause, FileNotFoundError) and verb == "read" else "file"
    return failure(code, f"cannot {verb} {display_path(path)}: {cause.strerror or cause}", at)


def refuse_special(files: Files, path: Path, at: Location = NOWHERE) -> None:
    if files.is_special(path):
        raise failure("file", f"cannot read {display_path(path)}: it is a pipe or a device, and not a file", at)


def read_bytes(files: Files, path: Path, at: Location = NOWHERE) -> bytes:
    try:
        content = files.read(path, MAX_FILE_BYTES + 1)
    except OSError as cause:
        raise file_failure("read", path, cause, at) from None
    if len(content) > MAX_FILE_BYTES:
        raise failure("limit", f"{display_path(path)} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB", at)
    return content


def read_document(files: Files, path: Path, at: Location = NOWHERE, form: Form = "text") -> Document:
    return Document(decode(read_bytes(files, path, at), form, path, at), path)
