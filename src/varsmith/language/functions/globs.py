"""The patterns of `fileset`: *, **, ?, [a-z], {one,other} and backslash escapes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from varsmith.language.functions.reader import FileReader
from varsmith.language.functions.signature import Call, CallError

VISIT_STEPS = 40  # for each question to the reader

_CLASS = r"\[[!^]?+(?:\\.|[^]\\])++\]"
_TOKEN = re.compile(rf"\\.|{_CLASS}|.", re.DOTALL)
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)


def find_files(call: Call, reader: FileReader, start: str, pattern: str) -> set[str]:
    call.spend(len(pattern))
    found = set()
    for alternative in _alternatives(call, _TOKEN.findall(pattern)):
        segments = posixpath.normpath(f"./{alternative}").split("/")
        if segments[-1] == "**":
            segments.append("*")  # it stands for folders, and then for the files in them
        paths = {start}
        for segment in segments:
            paths = {matched for path in paths for matched in _step(call, reader, path, segment)}
        call.spend(VISIT_STEPS * len(paths))
        found |= {path for path in paths if reader.kind(path) == "file"}
    return found


def _alternatives(call: Call, tokens: list[str]) -> Iterator[str]:
    """The pattern once for each choice among its braces."""
    call.spend(len(tokens))
    if "[" in tokens or "\\" in tokens or "\0" in tokens:
        raise CallError("is not a pattern of files", 1)
    if "{" not in tokens:
        if "}" in tokens:
            raise CallError("closes a brace that is not open", 1)
        yield "".join(tokens)
        return
    cuts, depth = [tokens.index("{")], 0
    for index in range(cuts[0], len(tokens)):
        depth += {"{": 1, "}": -1}.get(tokens[index], 0)
        if depth == 0 or (depth == 1 and tokens[index] == ","):
            cuts.append(index)
        if depth == 0:
            for left, right in pairwise(cuts):
                yield from _alternatives(call, tokens[: cuts[0]] + tokens[left + 1 : right] + tokens[index + 1 :])
            return
    raise CallError("has a brace that is never closed", 1)


def _step(call: Call, reader: FileReader, path: str, segment: str) -> Iterator[str]:
    """The paths that one more segment of the pattern leads to."""
    call.spend(VISIT_STEPS + len(segment))
    tokens = _TOKEN.findall(segment)
    if not any(token[0] in "*?[" for token in tokens):
        yield posixpath.normpath(posixpath.join(path, _ESCAPED.sub(r"\1", segment)))
        return
    if reader.kind(path) != "folder":
        return
    if segment == "**":
        yield path
    shell_pattern = "".join(map(_for_fnmatch, tokens))
    for name in reader.entries(path):
        call.spend(2 + len(segment))
        if segment == "**":
            yield from _step(call, reader, posixpath.join(path, name), segment)
        elif fnmatchcase(name, shell_pattern):
            yield posixpath.join(path, name)


def _for_fnmatch(token: str) -> str:
    if token.startswith("\\"):
        return f"[{token[1]}]" if token[1] in "*?[" else token[1]
    return _ESCAPED.sub(r"\1", "[!" + token[2:] if token.startswith("[^") else token)
