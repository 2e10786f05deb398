"""`init` for a whole repository."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.cli.output import count, report, tell
from varsmith.fronts.cli.pairing_summary import describe_pairing, some_names
from varsmith.fronts.cli.proving import evaluations_of, readers_with
from varsmith.fronts.wiring.discovery import build_evidence
from varsmith.fronts.wiring.machine import Machine
from varsmith.fronts.wiring.reading import Readers
from varsmith.language.places import display_name
from varsmith.language.problems import Problem, failure
from varsmith.language.values.value import Value
from varsmith.model.adoption.drafting import adopt
from varsmith.model.discovered import Discovery
from varsmith.model.manifest.project import Project


def adopted_manifest(found: Discovery, readers: Readers, machine: Machine, path: Path) -> str:
    """`readers` hold the discovered stacks. The text is sure to make the same ones, with the same values."""
    stacks = found.in_focus
    for name in (str(each) for stack in stacks for each in (stack.module, *stack.files, *stack.backend_files)):
        if display_name(name) != name:
            raise failure("encoding", f"a manifest cannot name {display_name(name)}, as that name is not UTF-8")
    adoption = adopt(stacks, path.parent, build_evidence(readers))
    text, names = adoption.text(), [stack.name for stack in stacks]
    written = readers_with(text, path, machine)
    assert written.setup.project
    _refuse_others(written.setup.project, path, found, written)
    before, after = evaluations_of(readers, names), evaluations_of(written, names)
    for name in names:
        if differences := list(_differences(before[name], after[name])):
            message = f"nothing is written, as stack {name} would differ in {', '.join(differences)}"
            raise failure("init", message, hint="A layer of the project may select it.")

    tell(describe_pairing(found))
    notes = []
    if unsupplied := sorted({name for stack in stacks for name in stack.unsupplied}):
        message = f"no var file sets {some_names(unsupplied)}"
        notes.append(
            Problem("note", "unsupplied", message, hint="`check` calls these missing until a layer gives them.")
        )
    if unplaced := adoption.without_state:
        message = f"no file says where the state is for {count(len(unplaced), 'stack')}: {some_names(unplaced)}"
        hint = "`run` refuses until each has the backendConfig or workspace that your pipeline gives it."
        notes.append(Problem("note", "state", message, hint=hint))
    report(notes)
    return text


def _refuse_others(project: Project, path: Path, found: Discovery, readers: Readers) -> None:
    """The manifest must make the discovered stacks and no other, and for modules that have none yet."""
    expected = {stack.name for stack in found.in_focus}
    for module in {stack.module for stack in found.in_focus}:
        for stack in project.stacks_using(module, readers.setup.files):
            document = stack.spec.at().document
            if not (document and document.path == path):
                message = f"nothing is written, as stack {stack.title} has that module already"
                raise failure("init", message, stack.spec.at(), "Name a folder that has no stacks yet.")
    for stack in project.stacks.values():
        document = stack.spec.at().document
        if document and document.path == path and stack.name not in expected:
            raise failure("init", f"nothing is written, as the manifest would also make a stack {stack.name}")


def _differences(before: Evaluation, after: Evaluation) -> Iterator[str]:
    assert before.stack
    assert after.stack
    if (before.module and before.module.folder) != (after.module and after.module.folder):
        yield "its module"
    has_backend = before.module and before.module.backend
    if has_backend and not Value(before.stack.spec.backend_config).same(Value(after.stack.spec.backend_config)):
        yield "its backend"
    for name, resolved in before.local.items():
        ours, theirs = resolved.winner, after.local[name].winner if name in after.local else None
        if (ours and ours.value.identity()) != (theirs and theirs.value.identity()) or bool(ours) != bool(theirs):
            yield name
