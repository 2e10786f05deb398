"""From discovered stacks to the fewest documents that make the same stacks."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path

from varsmith.language.limits import MAX_STACKS
from varsmith.language.tuples import NamedTuple
from varsmith.model.adoption.shapes import Label, Row, Shape, Text, labels_in, shape_of
from varsmith.model.adoption.states import State, states_of
from varsmith.model.discovered import DiscoveredStack
from varsmith.model.discovery.naming import distinct, plain_name
from varsmith.model.discovery.pairing import Evidence
from varsmith.model.discovery.words import Parts
from varsmith.model.drafts import Draft, as_template, label_template, write_drafts
from varsmith.model.files.port import Files
from varsmith.model.sets.combinations import every_combination, exclusions
from varsmith.model.sets.patterns import find_matches, parse_pattern

_STATE_NOTE = (
    "stateFromPipeline: no file here says where that state is, so `run` refuses until the stack has the "
    "backendConfig or workspace that your pipeline gives it."
)


class Adoption(NamedTuple):
    drafts: tuple[Draft, ...]
    without_state: tuple[str, ...]  # the stacks whose state's place comes from a pipeline

    def text(self) -> str:
        return write_drafts(self.drafts, [_STATE_NOTE] if self.without_state else [])


class _Item(NamedTuple):
    row: Row
    state: State
    unsupplied: tuple[str, ...]


# Stacks that make no one set are split by each of these in turn.
_SPLITS: tuple[Callable[[Row], Hashable], ...] = (
    lambda row: row.module[:-1],
    lambda row: tuple(row.module[-1:] == path[-2:-1] for path in row.files),  # in a folder named as the module is
    lambda row: row.module,
    lambda row: tuple(path[:-1] for path in row.files),
    lambda row: row.name,
)


def adopt(stacks: Sequence[DiscoveredStack], home: Path, evidence: Evidence) -> Adoption:
    """`home` is the folder of the manifest."""
    states = states_of(stacks, evidence)
    alike: dict[Hashable, list[_Item]] = defaultdict(list)
    for stack, state in zip(stacks, states, strict=True):
        item = _Item(_row(stack, state, home), state, stack.unsupplied)
        alike[_outline(item)].append(item)
    drafts = [draft for items in alike.values() for draft in _drafts(items, _SPLITS, home, evidence.files)]
    set_names = iter(distinct([draft.name for draft in drafts if draft.kind == "VarStackSet"]))
    named = [draft._replace(name=next(set_names)) if draft.kind == "VarStackSet" else draft for draft in drafts]
    without_state = [stack.name for stack, state in zip(stacks, states, strict=True) if not state.is_known]
    return Adoption(tuple(named), tuple(without_state))


def _row(stack: DiscoveredStack, state: State, home: Path) -> Row:
    def relative(path: Path) -> Parts:
        return Path(os.path.relpath(path, home)).parts

    backend_files = stack.backend_files if state.has_backend else ()
    files = tuple(map(relative, stack.files))
    return Row(stack.name, stack.labels, relative(stack.module), files, tuple(map(relative, backend_files)))


def _outline(item: _Item) -> Hashable:
    """What the stacks of one set must have in common."""
    row = item.row
    component = row.labels.get("component")
    position = row.module.index(component) if component in row.module else None
    depths = tuple(map(len, row.paths))
    suffixes = tuple(path[-1].rpartition(".")[2] for path in row.paths[1:])
    return tuple(row.labels), position, len(row.files), depths, suffixes, item.state.is_known, item.state.in_workspace


def _drafts(
    items: list[_Item], splits: Sequence[Callable[[Row], Hashable]], home: Path, files: Files
) -> Iterator[Draft]:
    if len(items) == 1:
        yield _stack(items[0])
        return
    shape = shape_of([item.row for item in items])
    choice = _choice(shape, len(items), home, files) if shape else None
    if shape and choice is not None:
        spec = choice | {"name": _template(shape.name), "template": _spec(shape, items[0].state)}
        yield Draft("VarStackSet", _set_name(shape), spec, shape.fixed, _comments(items))
        return
    groups: dict[Hashable, list[_Item]] = defaultdict(list)
    for item in items:
        groups[splits[0](item.row)].append(item)
    for group in groups.values():
        yield from _drafts(group, splits[1:], home, files)


def _stack(item: _Item) -> Draft:
    row = item.row
    module, *paths = [("/".join(path) or ".",) for path in row.paths]
    shape = Shape({}, row.labels, (row.name,), module, tuple(paths[: len(row.files)]), tuple(paths[len(row.files) :]))
    return Draft("VarStack", row.name, _spec(shape, item.state), row.labels, _comments([item]))


def _choice(shape: Shape, count: int, home: Path, files: Files) -> dict[str, object] | None:
    """The `paths`, `matrix` and `exclude` that give just these stacks' labels."""
    wanted = [{label: column[index] for label, column in shape.columns.items()} for index in range(count)]
    if len({tuple(labels.values()) for labels in wanted}) < count:
        return None
    source = max([*reversed(shape.files), *reversed(shape.backend_files)], key=_label_count, default=())
    # A folder is no sign of a stack, as a var file is, so modules are listed by name.
    if labels_in(source) and not any(set("{}*") & set(piece) for piece in source if isinstance(piece, str)):
        pattern = "".join(f"{{{piece.name}}}" if isinstance(piece, Label) else piece for piece in source)
        captured = [dict(match.labels) for match in find_matches(parse_pattern(pattern), home, files)]
        if captured and (rest := _matrix_over(captured, shape, wanted)) is not None:
            return {"paths": pattern} | rest
    return _matrix_over([{}], shape, wanted)


def _matrix_over(
    captured: list[dict[str, str]], shape: Shape, wanted: list[dict[str, str]]
) -> dict[str, object] | None:
    """The `matrix` and `exclude` that turn the labels of a pattern's matches into those that are wanted."""
    matrix = {label: sorted(set(column)) for label, column in shape.columns.items() if label not in captured[0]}
    if len(captured) * math.prod(map(len, matrix.values())) > MAX_STACKS:
        return None
    offered = [{**labels, **combination} for labels in captured for combination in every_combination(matrix)]
    if not {frozenset(each.items()) for each in wanted} <= {frozenset(each.items()) for each in offered}:
        return None  # the pattern splits a name elsewhere than discovery did
    excluded = exclusions(wanted, offered)
    if len(excluded) > len(wanted):
        return None
    return {field: value for field, value in (("matrix", matrix), ("exclude", excluded)) if value}


def _label_count(text: Text) -> int:
    return len(labels_in(text))


def _spec(shape: Shape, state: State) -> dict[str, object]:
    spec: dict[str, object] = {"module": {"path": _template(shape.module)}}
    if shape.files:
        spec["varsFrom"] = [{"kind": "File", "path": _template(path)} for path in shape.files]
    if shape.backend_files:
        spec["backendFiles"] = [_template(path) for path in shape.backend_files]
    if not state.is_known:
        spec["stateFromPipeline"] = True
    elif state.in_workspace:
        spec["workspace"] = label_template("env")
    return spec


def _template(text: Text) -> str:
    """A setting that uses no label is plain text as it stands."""
    if not labels_in(text):
        return "".join(piece for piece in text if isinstance(piece, str))
    return "".join(label_template(piece.name) if isinstance(piece, Label) else as_template(piece) for piece in text)


def _set_name(shape: Shape) -> str:
    folders = [piece for piece in shape.module if isinstance(piece, str) and plain_name((piece,))]
    return plain_name(tuple(shape.fixed.values()) or tuple(folders[-1:])) or "stacks"


def _comments(items: Sequence[_Item]) -> tuple[str, ...]:
    unsupplied = sorted({name for item in items for name in item.unsupplied})
    lacking = list(dict.fromkeys(name for item in items for name in item.state.lacking))
    notes = []
    if unsupplied:
        notes.append(f"Unsupplied, so probably set by a pipeline: {', '.join(unsupplied)}.")
    if lacking:
        notes.append(f"The backend lacks {', '.join(lacking)}.")
    return (" ".join(notes),) if notes else ()
