"""The patterns of a set's `paths`, such as `environments/{component}/{env}.tfvars`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from varsmith.language.limits import MAX_STACKS
from varsmith.language.places import NOWHERE, Location, display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import FileKind, Files

_MAX_LISTED = 40 * MAX_STACKS  # entries looked at for one pattern, since links can make a small tree endless
_MAX_WILDCARDS = 4  # in one segment; each multiplies the ways to split a name

_PIECE = re.compile(r"\{([A-Za-z_][-A-Za-z0-9_]*)\}|(\*+)|([{}])|[^{}*]+")


class Wildcard(NamedTuple):
    label: str | None  # None for `*`


Segment = tuple[str | Wildcard, ...]


class Match(NamedTuple):
    path: Path
    labels: Mapping[str, str]  # in the order written


class Pattern(NamedTuple):
    text: str
    segments: tuple[Segment, ...]
    where: Location

    @property
    def labels(self) -> tuple[str, ...]:
        pieces = (piece for segment in self.segments for piece in segment if isinstance(piece, Wildcard))
        return tuple(dict.fromkeys(piece.label for piece in pieces if piece.label))


def parse_pattern(text: str, where: Location = NOWHERE) -> Pattern:
    if not text or "\0" in text:
        raise failure("manifest", "a pattern is a path, and this is none", where)
    segments = tuple(_parse_segment(segment, text, where) for segment in text.split("/") if segment not in ("", "."))
    return Pattern(text, segments, where)


def find_matches(pattern: Pattern, home: Path, files: Files) -> list[Match]:
    """Sorted by path. A final `/` asks for folders.

    A capture takes at least one character, and the same text wherever it is repeated. As in a shell, a wildcard
    passes over names that start with a dot. A folder that cannot be listed is an error, lest its stacks seem removed.
    """
    matches = [Match(Path("/") if pattern.text.startswith("/") else home, {})]
    listed = 0
    for index, segment in enumerate(pattern.segments):
        needs_folder = index < len(pattern.segments) - 1 or pattern.text.endswith("/")
        deeper: list[Match] = []
        for match in matches:
            pieces = tuple(_filled(piece, match.labels) for piece in segment)
            candidates = _candidates(match.path, pieces, files, pattern.where)
            listed += len(candidates)
            deeper += [
                Match(match.path / name, {**match.labels, **captured})
                for name, kind in candidates
                if kind is FileKind.FOLDER or (kind is FileKind.FILE and not needs_folder)
                if (captured := next(_splits(pieces, name, {}), None)) is not None
            ]
            if len(deeper) > MAX_STACKS or listed > _MAX_LISTED:
                raise failure("limit", f'"{pattern.text}" matches more than {MAX_STACKS:,} paths', pattern.where)
        matches = deeper
    return matches


def _parse_segment(segment: str, text: str, where: Location) -> Segment:
    pieces: list[str | Wildcard] = []
    for found in _PIECE.finditer(segment):
        label, stars, stray = found.groups()
        if stray:
            raise failure("manifest", f'"{text}" has a brace that is no capture', where, "A capture reads {env}.")
        if stars and len(stars) > 1:
            hint = "A wildcard stays within one folder's name. Give a pattern for each depth."
            raise failure("manifest", f'"{text}" holds **', where, hint)
        if (label or stars) and pieces and isinstance(pieces[-1], Wildcard):
            raise failure("manifest", f'"{text}" has two wildcards with no text between them', where)
        pieces.append(Wildcard(label) if label or stars else found[0])
    if sum(isinstance(piece, Wildcard) for piece in pieces) > _MAX_WILDCARDS:
        raise failure("limit", f'"{text}" has more than {_MAX_WILDCARDS} wildcards in one name', where)
    return tuple(pieces)


def _filled(piece: str | Wildcard, labels: Mapping[str, str]) -> str | Wildcard:
    if isinstance(piece, Wildcard) and piece.label and piece.label in labels:
        return labels[piece.label]
    return piece


def _candidates(folder: Path, pieces: Segment, files: Files, where: Location) -> list[tuple[str, FileKind | None]]:
    texts = [piece for piece in pieces if isinstance(piece, str)]
    try:
        if len(texts) == len(pieces):
            name = "".join(texts)
            return [(name, files.status(folder / name).kind)]
        entries = files.entries(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as cause:
        raise failure("file", f"cannot read {display_path(folder)}: {cause.strerror or cause}", where) from None
    hides_dots = isinstance(pieces[0], Wildcard)
    return [(each.name, each.kind) for each in entries if not (hides_dots and each.name.startswith("."))]


def _splits(pieces: Segment, name: str, captured: dict[str, str]) -> Iterator[dict[str, str]]:
    """Each way to read the name, those with the longest first capture first: `{app}-{env}` reads `a-b-dev` as a-b."""
    if not pieces:
        if not name:
            yield captured
        return
    first, rest = _filled(pieces[0], captured), pieces[1:]
    if isinstance(first, str):
        if name.startswith(first):
            yield from _splits(rest, name[len(first) :], captured)
        return
    if not _may_end(name, rest):
        return
    for end in range(len(name), 0 if first.label else -1, -1):
        more = {**captured, first.label: name[:end]} if first.label else captured
        yield from _splits(rest, name[end:], more)


def _may_end(name: str, pieces: Segment) -> bool:
    """Whether the fixed texts occur in order. Without this, a name that cannot match would be split every way."""
    position = 0
    for piece in pieces:
        if isinstance(piece, str):
            position = name.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
    return not pieces or not isinstance(pieces[-1], str) or name.endswith(pieces[-1])
