"""`import --terragrunt`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.cli.output import count, report, tell
from varsmith.fronts.cli.proving import evaluations_of, readers_with
from varsmith.fronts.wiring.machine import Machine
from varsmith.fronts.wiring.reading import build_reading
from varsmith.language.places import display_path
from varsmith.language.problems import Problem, failure
from varsmith.language.values.value import from_plain
from varsmith.model.drafts import write_drafts
from varsmith.model.files.reading import read_document
from varsmith.model.files.scratch import scratch_folder
from varsmith.model.module.engine import find_program
from varsmith.providers.terragrunt.importer import Imported, ImportedStack, convert, read_units
from varsmith.providers.terragrunt.mirror import top_of
from varsmith.providers.terragrunt.rendering import Programs

# What a manifest is tried without, so that nothing is fetched or decrypted. Terragrunt's inputs hold none of it.
_NOT_TRIED = ("module", "varsFrom")


def imported_manifest(folder: Path, machine: Machine, path: Path) -> str:
    files = machine.files
    if not files.is_folder(folder):
        raise failure("usage", f"there is no folder {display_path(folder)}")
    programs = Programs(_program("terragrunt", machine), _program(machine.engine.name, machine), machine.environ)
    read = partial(read_document, files, form="hcl")
    with scratch_folder() as scratch:
        units = read_units(folder, top_of(folder, Path.cwd(), files), scratch.folder, programs, read)
    imported = convert(units, path.parent, build_reading(machine.setup(None, None)).modules.in_folder)
    readers_with(imported.text(), path, machine)
    _verify(imported, machine, path)
    report(Problem("note", "import", note) for note in imported.notes)
    compared = sum(len(stack.expected) for stack in imported.stacks)
    tell(f"Imported {count(len(imported.stacks), 'unit')}, and held {count(compared, 'value')} against Terragrunt's.")
    return imported.text()


def _program(name: str, machine: Machine) -> str:
    program = find_program(name, machine.environ)
    if program is None:
        raise failure("missing-program", f"{name} is not on PATH", hint="`terragrunt render` evaluates the units.")
    return program


def _verify(imported: Imported, machine: Machine, path: Path) -> None:
    """Both sides have the same environment: nothing but stand-ins for the variables that have no default."""
    drafts = [
        draft._replace(spec={field: value for field, value in draft.spec.items() if field not in _NOT_TRIED})
        for draft in imported.drafts
    ]
    readers = readers_with(write_drafts(drafts), path, machine._replace(environ=imported.stand_ins, offline=True))
    evaluations = evaluations_of(readers, [stack.name for stack in imported.stacks])
    for stack in imported.stacks:
        if differences := list(_differences(stack, evaluations[stack.name])):
            unit = display_path(stack.unit.folder)
            message = f"nothing is written, as {unit} would differ from Terragrunt's in {', '.join(differences)}"
            raise failure("import", message, hint="A layer of the project may select it.")


def _differences(stack: ImportedStack, evaluation: Evaluation) -> Iterator[str]:
    assert evaluation.stack
    values = {name: each.value for name, each in evaluation.local.items()}
    for ours, theirs in ((values, stack.expected), (evaluation.stack.spec.backend_config, stack.expected_backend)):
        for name, data in theirs.items():
            value = ours.get(name)
            if value is None or not value.same(from_plain(data)):
                yield name
