"""The stacks of a VarStackSet."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.reader import NoFiles
from varsmith.language.functions.templates import compile_template
from varsmith.language.limits import MAX_STACKS
from varsmith.language.places import display_name
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.files.port import Files
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.levels import decode_level
from varsmith.model.manifest.project import Origin, Stack
from varsmith.model.manifest.schema import StackSetSpec, VarStack, VarStackSet
from varsmith.model.manifest.sources import OBJECT_NAME
from varsmith.model.sets.combinations import Labels, every_combination
from varsmith.model.sets.patterns import find_matches, parse_pattern

_MAX_COMBINATIONS = 10 * MAX_STACKS  # before any is excluded
TOO_MANY = f"more than {MAX_STACKS:,} stacks would be generated"


class _Row(NamedTuple):
    labels: Labels  # in the order written
    path: str | None  # what a pattern matched

    def describe(self) -> str:
        labels = ", ".join(f"{key}={value}" for key, value in self.labels.items())
        return display_name(f"{self.path} ({labels})" if self.path and labels else self.path or labels)


def stacks_of_set(document: Value, kinds: Kinds, files: Files) -> list[Stack]:
    """They share one spec, whose settings are rendered for each later."""
    manifest = decode(_with_paths_listed(document), VarStackSet, kinds)
    spec, metadata = manifest.spec, manifest.metadata
    template = decode_level(_as_stack(document, spec), VarStack, kinds).spec
    name_of = _namer(manifest)
    stacks = []
    for row in _rows(manifest, files):
        labels = {**metadata.labels, **row.labels}
        origin = Origin(metadata.name, spec.at(), row.describe())
        try:
            stacks.append(Stack(name_of(row, labels), metadata.namespace, labels, template, origin=origin))
        except VarsmithError as cause:
            raise VarsmithError(*map(origin.told_in, cause.problems)) from None
    return stacks


def _with_paths_listed(document: Value) -> Value:
    spec, paths = document.find(["spec"]), document.find(["spec", "paths"])
    if not (spec and paths and isinstance(paths.data, str)):
        return document
    return _with_field(document, "spec", _with_field(spec, "paths", Value([paths], paths.where, key=paths.key)))


def _as_stack(document: Value, spec: StackSetSpec) -> Value:
    template = Value({}, spec.at()) if spec.template.null else spec.template
    return _with_field(_with_field(document, "kind", Value("VarStack")), "spec", template)


def _with_field(holder: Value, name: str, value: Value) -> Value:
    assert isinstance(holder.data, dict)
    return Value(holder.data | {name: value}, holder.where, key=holder.key)


def _rows(manifest: VarStackSet, files: Files) -> list[_Row]:
    spec = manifest.spec
    if not (spec.paths or spec.matrix):
        raise failure("manifest", "a VarStackSet needs paths or a matrix", spec.at())
    for label in (label for label, values in spec.matrix.items() if not values):
        raise failure("manifest", f'the matrix has no value for "{label}"', spec.at("matrix"))
    matrix = {label: list(dict.fromkeys(values)) for label, values in spec.matrix.items()}
    matches = list(_matches(spec, files)) if spec.paths else [_Row({}, None)]
    captured = {label for match in matches for label in match.labels}
    for label in (*captured.intersection(matrix), *manifest.metadata.labels.keys() & {*captured, *matrix}):
        raise failure("manifest", f'the set gives the label "{label}" twice', spec.at(), "Keep one of the two.")
    if len(matches) * math.prod(map(len, matrix.values())) > (_MAX_COMBINATIONS if spec.exclude else MAX_STACKS):
        raise failure("limit", TOO_MANY, spec.at())

    is_excluded = _excluder(spec, {*captured, *matrix})
    is_matrix_first = spec.at("matrix").start < spec.at("paths").start
    rows: dict[frozenset[tuple[str, str]], _Row] = {}
    for match in matches:
        for combination in every_combination(matrix):
            labels = {**combination, **match.labels} if is_matrix_first else {**match.labels, **combination}
            if not is_excluded(labels):
                rows.setdefault(frozenset(labels.items()), _Row(labels, match.path))
            if len(rows) > MAX_STACKS:
                raise failure("limit", TOO_MANY, spec.at())
    if not rows:
        raise failure("manifest", "`exclude` leaves the set no stack", spec.at("exclude"))
    return list(rows.values())


def _matches(spec: StackSetSpec, files: Files) -> Iterator[_Row]:
    home = spec.local_path(".")
    for index, text in enumerate(spec.paths):
        where = (spec.node.find(["paths", index]) or spec.node).where
        found = find_matches(parse_pattern(text, where), home, files)
        if not found:
            hint = "It is relative to this file. Correct it, or remove it if its stacks are meant to go."
            raise failure("no-match", f'"{text}" matches nothing', where, hint)
        yield from (_Row(match.labels, _relative(match.path, home)) for match in found)


def _relative(path: Path, home: Path) -> str:
    return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()


def _excluder(spec: StackSetSpec, known: set[str]) -> Callable[[Labels], bool]:
    """A misspelt label would leave in a stack that was meant to stay out."""
    by_labels: dict[tuple[str, ...], set[tuple[str | None, ...]]] = defaultdict(set)
    for index, entry in enumerate(spec.exclude):
        where = (spec.node.find(["exclude", index]) or spec.node).where
        for label in entry.keys() - known:
            raise failure("manifest", f'neither paths nor matrix gives "{label}"', where, did_you_mean(label, known))
        by_labels[tuple(entry)].add(tuple(entry.values()))
    return lambda labels: any(tuple(map(labels.get, names)) in values for names, values in by_labels.items())


def _namer(manifest: VarStackSet) -> Callable[[_Row, Mapping[str, str]], str]:
    written = manifest.spec.node.find(["name"])
    template = compile_template(written) if written and manifest.spec.name else None

    def name_of(row: _Row, labels: Mapping[str, str]) -> str:
        if template:
            scope = {"label": Value({key: Value(text) for key, text in labels.items()})}
            name = Interpreter("tofu", NoFiles("A name is made of labels.")).render(template, scope).text or ""
        else:
            name = "-".join([manifest.metadata.name, *row.labels.values()])
        if not re.fullmatch(OBJECT_NAME, name):
            hint = "A name holds letters, digits, dots, hyphens and underscores. Change `name`, or exclude the match."
            raise failure("manifest", f'"{display_name(name)}" cannot name a stack', manifest.spec.at("name"), hint)
        return name

    return name_of
