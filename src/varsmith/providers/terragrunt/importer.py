"""`import --terragrunt`, from a folder of units to the documents of a manifest."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from varsmith.language.places import Document, display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.discovery.naming import plain_name
from varsmith.model.drafts import Draft, write_drafts
from varsmith.model.module.model import Module
from varsmith.providers.terragrunt.ciphertexts import Ciphertexts
from varsmith.providers.terragrunt.documents import layer_drafts, stack_drafts, stack_names
from varsmith.providers.terragrunt.labels import labels_of
from varsmith.providers.terragrunt.layering import layers_for
from varsmith.providers.terragrunt.marks import FromEnv, marks_in
from varsmith.providers.terragrunt.mirror import UNIT_FILE, Mirror, make_mirror
from varsmith.providers.terragrunt.rendering import Programs, Renderer
from varsmith.providers.terragrunt.settings import translate
from varsmith.providers.terragrunt.units import Unit, read_unit

_NAMED_IN_A_NOTE = 3


class Units(NamedTuple):
    folder: Path
    units: tuple[Unit, ...]
    notes: tuple[str, ...]  # on files, whichever units use them


class ImportedStack(NamedTuple):
    name: str
    labels: Mapping[str, str]
    unit: Unit
    expected: Mapping[str, Any]  # the inputs as Terragrunt gives them while the environment is empty
    expected_backend: Mapping[str, Any]


class Imported(NamedTuple):
    stacks: tuple[ImportedStack, ...]
    drafts: tuple[Draft, ...]
    notes: tuple[str, ...]  # what does not carry over; none holds a value

    @property
    def stand_ins(self) -> dict[str, str]:
        """What each environment variable that has no default stood for in the expected values."""
        return {name: f"unset-{name}" for name in _required_variables([each.unit for each in self.stacks])}

    def text(self) -> str:
        return write_drafts(self.drafts, ["Imported from Terragrunt.", *(f"- {note}" for note in self.notes)])


def read_units(folder: Path, top: Path, scratch: Path, programs: Programs, read: Callable[[Path], Document]) -> Units:
    """The units in `folder`. They may read any file in `top`, which holds it. `scratch` is an empty folder.

    If one cannot be rendered, none is imported: a manifest that lacked it would look whole.
    """
    mirror = make_mirror(top, scratch, read)
    folders = _unit_folders(folder, mirror)
    if not folders:
        hint = "For terragrunt.stack.hcl, run `terragrunt stack generate` first."
        raise failure("import", f"{display_path(folder)} holds no {UNIT_FILE} of a unit", hint=hint)
    renderer, ciphertexts = Renderer(mirror, programs), Ciphertexts(mirror.others, read)

    def attempt(unit: Path) -> Unit | VarsmithError:
        if unit / UNIT_FILE in mirror.unreadable:
            return VarsmithError(mirror.unreadable[unit / UNIT_FILE])
        try:
            return read_unit(unit, renderer.render(unit), ciphertexts)
        except VarsmithError as cause:
            return cause

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(attempt, folders))
    if problems := [problem for each in results if isinstance(each, VarsmithError) for problem in each.problems]:
        raise VarsmithError(*dict.fromkeys([*mirror.unreadable.values(), *problems]))
    units = tuple(each for each in results if isinstance(each, Unit))
    return Units(folder, units, tuple(_file_notes(folder, mirror)))


def convert(found: Units, home: Path, module_in: Callable[[Path], Module]) -> Imported:
    """`home` is the folder of the manifest."""
    by_unit = labels_of([unit.folder for unit in found.units], found.folder)
    labels = list(by_unit.values())
    _refuse_twins(by_unit)
    names = stack_names(labels)
    required = _required_variables(found.units)
    by_folder = dict(zip(by_unit, names, strict=True))
    translations = [translate(unit, home, module_in, required, by_folder) for unit in found.units]
    title = plain_name((found.folder.name,)) or "units"
    layers = layers_for(labels, [each.entries for each in translations])
    stacks = [
        ImportedStack(name, own, unit, translation.expected, translation.expected_backend)
        for name, own, unit, translation in zip(names, labels, found.units, translations, strict=True)
    ]
    notes = [each.notes for each in translations]
    drafts = (*stack_drafts(labels, names, title), *layer_drafts(layers, title))
    return Imported(tuple(stacks), drafts, (*found.notes, *_gathered(names, notes)))


def _required_variables(units: Sequence[Unit]) -> set[str]:
    settings = [[unit.inputs.marked, unit.backend.marked, unit.environment.marked] for unit in units]
    return {mark.name for mark in marks_in(settings) if isinstance(mark, FromEnv) and mark.default is None}


def _unit_folders(folder: Path, mirror: Mirror) -> list[Path]:
    """A terragrunt.hcl that only lies above units, for them to include, is none itself."""
    files = [path for path in (*mirror.rewritten, *mirror.unreadable) if path.name == UNIT_FILE]
    above = {parent for path in files for parent in path.parent.parents}
    units = []
    for path in files:
        includes = path in mirror.rewritten and mirror.rewritten[path].includes
        if path.is_relative_to(folder) and (path.parent not in above or includes or any(path.parent.glob("*.tf"))):
            units.append(path.parent)
    return sorted(units)


def _refuse_twins(labels: Mapping[Path, Mapping[str, str]]) -> None:
    seen: dict[tuple[tuple[str, str], ...], Path] = {}
    for unit, own in labels.items():
        twin = seen.setdefault(tuple(own.items()), unit)
        if twin != unit:
            message = f"{display_path(twin)} and {display_path(unit)} would have the same labels"
            raise failure("import", message, hint="Rename one of the folders, or import them one at a time.")


def _file_notes(folder: Path, mirror: Mirror) -> Iterator[str]:
    for path, rewritten in mirror.rewritten.items():
        for note in dict.fromkeys(rewritten.notes):
            yield f"In {path.relative_to(mirror.top).as_posix()}, {note}."
    for path in mirror.others:
        if path.name == f"{UNIT_FILE}.json" and path.is_relative_to(folder):
            yield f"{path.relative_to(mirror.top).as_posix()} is not imported: only the native syntax is."


def _gathered(names: Sequence[str], notes: Sequence[Sequence[str]]) -> Iterator[str]:
    """Each note once, with the stacks that it is about."""
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for name, own in zip(names, notes, strict=True):
        for note in own:
            about[note][name] = None
    for note, stacks in about.items():
        named = ", ".join(list(stacks)[:_NAMED_IN_A_NOTE])
        if len(stacks) == len(names) > 1:
            named = "every stack"
        elif len(stacks) > _NAMED_IN_A_NOTE:
            named += f" and {len(stacks) - _NAMED_IN_A_NOTE} more"
        yield f"In {named}, {note}."
