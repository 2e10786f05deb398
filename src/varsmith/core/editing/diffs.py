"""The lines that an edit changes, with every value hidden that is not known to be public."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

from varsmith.core.editing.trial import Trial
from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.places import Location, real_path
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value
from varsmith.model.edits.draft import text_of
from varsmith.model.edits.formats import syntax_of
from varsmith.model.edits.line_ends import plain
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.project import Project

_UNDECLARED = "(hidden)"  # under its right name, it might be sensitive


class Hunk(NamedTuple):
    line: int
    removed: Sequence[str]
    added: Sequence[str]


class FileDiff(NamedTuple):
    path: Path
    hunks: Sequence[Hunk]  # none for an encrypted file
    is_new: bool
    is_gone: bool


def file_diffs(start: Trial, end: Trial, renamed: Mapping[str, str]) -> list[FileDiff]:
    stacks = start.reached_by(end)
    before, after = ([each.shown for each in trial.evaluate(stacks)] for trial in (start, end))
    every = [*before, *after]
    secret = {name for each in every for name, resolved in each.local.items() if resolved.sensitive}
    secret |= {name for each in every for name in each.withheld}
    secret |= {offer.name for each in every for offer in each.offers if offer.value.holds_sensitive}
    secret |= {name for pair in renamed.items() if secret & set(pair) for name in pair}
    public = {name for each in every for name in (*each.local, *each.read_by_templates)} | set(renamed)
    old = _Masks(start.project, before, public - secret, secret)
    new = _Masks(end.project, after, public - secret, secret)
    diffs = []
    for path, old_content, new_content in end.draft.rewrites:
        is_encrypted = path in old.encrypted | new.encrypted
        hunks = [] if is_encrypted else _hunks(old.lines(path, old_content), new.lines(path, new_content))
        diffs.append(FileDiff(path, hunks, old_content is None, new_content is None))
    return diffs


class _Line(NamedTuple):
    written: str
    shown: str


def _hunks(old: Sequence[_Line], new: Sequence[_Line]) -> list[Hunk]:
    matcher = SequenceMatcher(None, [line.written for line in old], [line.written for line in new])
    return [
        Hunk(start + 1, [line.shown for line in old[old_start:old_end]], [line.shown for line in new[start:end]])
        for kind, old_start, old_end, start, end in matcher.get_opcodes()
        if kind != "equal"
    ]


class _Masks:
    def __init__(self, project: Project, evaluations: Sequence[Evaluation], public: Set[str], secret: Set[str]) -> None:
        self._hidden: dict[Path, list[tuple[Location, str]]] = {}
        self._judged: set[tuple[Path, int | None, int | None]] = set()
        self._manifests = set(project.files)
        self.encrypted: set[Path] = set()
        for offer in dict.fromkeys(offer for each in evaluations for offer in each.offers):
            self._note(offer, None if offer.name in public else MASKED if offer.name in secret else _UNDECLARED)
        for evaluation in evaluations:
            for entry in filter(evaluation.is_secret, evaluation.environment.values()):
                self._note(entry, MASKED)
        for where in (where for value in _shared_values(project) for where in _spans(value)):
            path = where.document.path if where.document else None
            if path and (path, where.line, where.column) not in self._judged:
                self._hidden.setdefault(path, []).append((where, _UNDECLARED))

    def lines(self, path: Path, content: bytes | None) -> list[_Line]:
        """From where a hidden value starts, the rest of its line is hidden too."""
        text = plain(text_of(content))
        cuts: dict[int, tuple[int, str]] = {}
        for where, mask in [*self._hidden.get(path, ()), *self._untaken(path, text)]:
            first, last = where.line or 1, where._replace(start=max(where.start, where.end - 1)).line or 1
            for line in range(first, last + 1):
                cut = ((where.column or 1) - 1 if line == first else 0, mask)
                cuts[line] = min(cuts.get(line, cut), cut)
        lines = text.removesuffix("\n").split("\n") if text else []
        return [
            _Line(line, line[: cuts[number][0]] + cuts[number][1] if number in cuts else line)
            for number, line in enumerate(lines, 1)
        ]

    def _note(self, offer: Offer, mask: str | None) -> None:
        if offer.file_key and offer.value.where.document is None:  # its text is not the file's
            self.encrypted.add(offer.file_key[0])
        for where in _spans(offer.value):
            if where.document and where.document.path:
                path = real_path(where.document.path)
                self._judged.add((path, where.line, where.column))
                if mask:
                    self._hidden.setdefault(path, []).append((where, mask))

    def _untaken(self, path: Path, text: str) -> Iterator[tuple[Location, str]]:
        """The keys of a var file that `varsKeys` leaves out."""
        syntax = None if path in self._manifests else syntax_of(path.name)
        with suppress(VarsmithError):
            for value in syntax.read(text).parts if syntax else ():
                if (path, value.where.line, value.where.column) not in self._judged:
                    yield value.where, _UNDECLARED


def _shared_values(project: Project) -> Iterator[Value]:
    """Those of layers, ConfigMaps and Secrets, which it may be that no stack takes."""
    for layer in project.layers.values():
        entries: list[Part] = [*layer.spec.vars, *(entry for group in layer.spec.variables for entry in group.env)]
        yield from filter(None, (entry.node.find(["value"]) for entry in entries))
        yield from layer.spec.values.values()
    for named in project.objects.values():
        yield from (value for found in named.values() for value in found.entries.values())


def _spans(value: Value) -> Iterator[Location]:
    """Through an alias, a part may be written elsewhere."""
    yield value.where
    for part in value.parts:
        yield from _spans(part)
