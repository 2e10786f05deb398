"""The one template that gives each of several stacks its own name and paths, if there is one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from varsmith.language.tuples import NamedTuple
from varsmith.model.discovery.words import Parts

Column = tuple[str, ...]  # one text for each stack


class Label(NamedTuple):
    name: str


Text = tuple[str | Label, ...]

_BOUNDARY = re.compile(r"([-_.])")
_SPARE_LABELS = ("group", "area", "variant")


class Row(NamedTuple):
    """A stack, with its paths relative to the manifest."""

    name: str
    labels: Mapping[str, str]
    module: Parts
    files: tuple[Parts, ...]
    backend_files: tuple[Parts, ...]

    @property
    def paths(self) -> tuple[Parts, ...]:
        return (self.module, *self.files, *self.backend_files)


class Shape(NamedTuple):
    columns: Mapping[str, Column]  # the labels that the texts use
    fixed: Mapping[str, str]  # those that all of the stacks have, and that no text uses
    name: Text
    module: Text
    files: tuple[Text, ...]
    backend_files: tuple[Text, ...]


def shape_of(rows: Sequence[Row]) -> Shape | None:
    """The rows must agree in their labels' names and in the number and depth of their paths."""
    given = {label: tuple(row.labels[label] for row in rows) for label in rows[0].labels}
    # A lone environment is captured too, so that the next one's file makes a stack.
    columns = {label: column for label, column in given.items() if len(set(column)) > 1 or label == "env"}
    paths = []
    for index in range(len(rows[0].paths)):
        pieces: list[str | Label] = []
        for segment in zip(*(row.paths[index] for row in rows), strict=True):
            text = _text_for(segment, columns)
            if text is None and index == 0:
                text = _with_new_label(segment, columns, given)
            if text is None:
                return None
            pieces += ["/", *text]
        paths.append(tuple(pieces[1:]) or (".",))
    name = _text_for(tuple(row.name for row in rows), columns)
    if name is None:
        return None
    fixed = {label: column[0] for label, column in given.items() if label not in columns}
    count = len(rows[0].files)
    return Shape(columns, fixed, name, paths[0], tuple(paths[1 : 1 + count]), tuple(paths[1 + count :]))


def labels_in(text: Text) -> tuple[str, ...]:
    return tuple(dict.fromkeys(piece.name for piece in text if isinstance(piece, Label)))


def _text_for(wanted: Column, columns: Mapping[str, Column]) -> Text | None:
    """Read the first stack's text in each way that its labels allow, until one holds for the others too."""
    first = {label: column[0] for label, column in columns.items()}
    for text in _readings(tuple(_BOUNDARY.split(wanted[0])), first):
        if all(_filled(text, columns, index) == each for index, each in enumerate(wanted)):
            return text
    return None


def _readings(tokens: Parts, labels: Mapping[str, str], budget: int = 4) -> Iterator[Text]:
    """Those with labels first. A label stands for whole words, and for at most `budget` places."""
    for start in range(len(tokens) if budget else 0):
        for label, value in labels.items():
            its_tokens = tuple(_BOUNDARY.split(value))
            end = start + len(its_tokens)
            if tokens[start:end] == its_tokens:
                for rest in _readings(tokens[end:], labels, budget - 1):
                    yield ("".join(tokens[:start]), Label(label), *rest)
    yield ("".join(tokens),)


def _filled(text: Text, columns: Mapping[str, Column], index: int) -> str:
    return "".join(columns[piece.name][index] if isinstance(piece, Label) else piece for piece in text)


def _with_new_label(segment: Column, columns: dict[str, Column], given: Mapping[str, Column]) -> Text | None:
    """A folder that differs among the modules, and that no label names yet, becomes one."""
    label = next((each for each in _SPARE_LABELS if each not in columns and each not in given), None)
    if label is None or not all(re.fullmatch(r"[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?", each, re.ASCII) for each in segment):
        return None
    columns[label] = segment
    return (Label(label),)
