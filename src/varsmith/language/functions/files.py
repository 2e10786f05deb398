"""Paths, and files as the caller's reader gives them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from varsmith.language.functions import globs
from varsmith.language.functions.encodings import to_base64
from varsmith.language.functions.hashes import digest
from varsmith.language.functions.reader import FileReader, FilesError, NoFiles
from varsmith.language.functions.signature import CALL, TEXT, Call, CallError, Function, function
from varsmith.language.functions.unicode import text_of
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.convert import make_set
from varsmith.language.values.types import BOOL, STRING, Type
from varsmith.language.values.value import Value, composed

_SET_OF_STRINGS = Type("set", STRING)


def _tidy(path: str) -> str:
    tidied = posixpath.normpath(path)
    return tidied[1:] if tidied.startswith("//") else tidied


@contextmanager
def _reader(call: Call) -> Iterator[FileReader]:
    if isinstance(call.files, NoFiles):
        raise FilesError(failure("no-files", f"{call.node.name}() cannot be used here", hint=call.files.reason))
    call.spend(globs.VISIT_STEPS)
    try:
        yield call.files
    except VarsmithError as cause:
        raise FilesError(cause) from None


def _expanded(call: Call, path: str) -> str:
    if not path.startswith("~"):
        return path
    if path[1:2] not in ("", "/", "\\"):
        raise CallError("must not name another user's home", 0)
    with _reader(call) as reader:
        return _tidy(f"{reader.home}/{path[1:]}")


def _absolute(call: Call, reader: FileReader, path: str) -> str:
    call.spend(len(path) // 8)
    if "\0" in path:
        raise CallError("is not a path", 0)
    return _tidy(posixpath.join(reader.folder, path))


def read_bytes(call: Call, path: str) -> bytes:
    with _reader(call) as reader:
        path = _absolute(call, reader, _expanded(call, path))
        if reader.kind(path) != "file":
            raise CallError("is not the path of a file that exists", 0)
        raw = reader.read(path)
    call.spend(len(raw) // 256)
    return raw


def read_text(call: Call, path: str) -> str:
    try:
        return composed(read_bytes(call, path).decode())
    except UnicodeDecodeError:
        raise CallError("is the path of a file that is not UTF-8 text", 0) from None


@function(TEXT, returns=STRING)
def basename(path: str) -> str:
    return posixpath.basename(path.rstrip("/")) or ("/" if path else ".")


@function(TEXT, returns=STRING)
def dirname(path: str) -> str:
    return _tidy(posixpath.dirname(path))


@function(CALL, TEXT, returns=STRING)
def abspath(call: Call, path: str) -> str:
    if path.startswith("/"):
        return _tidy(path)
    with _reader(call) as reader:
        return _tidy(posixpath.join(reader.folder, path))


def _hash(algorithm: str, spell: Callable[[bytes], str]) -> Function:
    return function(CALL, TEXT, returns=STRING)(lambda call, path: spell(digest(algorithm, read_bytes(call, path))))


pathexpand = function(CALL, TEXT, returns=STRING)(_expanded)
file = function(CALL, TEXT, returns=STRING)(read_text)
filebase64 = function(CALL, TEXT, returns=STRING)(lambda call, path: to_base64(read_bytes(call, path)))
filemd5 = _hash("md5", bytes.hex)
filesha1 = _hash("sha1", bytes.hex)
filesha256 = _hash("sha256", bytes.hex)
filesha512 = _hash("sha512", bytes.hex)
filebase64sha256 = _hash("sha256", to_base64)
filebase64sha512 = _hash("sha512", to_base64)


@function(CALL, TEXT, returns=BOOL)
def fileexists(call: Call, path: str) -> bool:
    with _reader(call) as reader:
        kind = reader.kind(_absolute(call, reader, _expanded(call, path)))
    if kind not in ("file", None):
        raise CallError("is the path of something that is not a file", 0)
    return kind == "file"


@function(CALL, TEXT, TEXT, returns=_SET_OF_STRINGS)
def fileset(call: Call, folder: str, pattern: str) -> Value:
    with _reader(call) as reader:
        start = _absolute(call, reader, folder)
        paths = globs.find_files(call, reader, start, pattern)
    names = [Value(composed(text_of(os.fsencode(posixpath.relpath(path, start))))) for path in paths]
    return make_set(names, _SET_OF_STRINGS, call.where)
