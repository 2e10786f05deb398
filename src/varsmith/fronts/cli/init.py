"""`init`."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from varsmith.core.resolution.offers import Tier
from varsmith.core.stacks.evaluation import Evaluation, Request
from varsmith.fronts.cli.adopting import adopted_manifest
from varsmith.fronts.cli.discovering import with_stacks_discovered
from varsmith.fronts.cli.opening import machine_of
from varsmith.fronts.cli.output import printable, tell
from varsmith.fronts.wiring.machine import read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.language.formats.json import write_json
from varsmith.language.places import display_name, display_path, real_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import write_atomically
from varsmith.model.manifest.base import API_VERSION
from varsmith.model.manifest.discover import ROOT_FILE, find_root
from varsmith.model.manifest.project import Project
from varsmith.model.module.filenames import auto_var_files
from varsmith.providers.common.importing.draft import stack_name


def run(args: Namespace) -> int:
    folder = real_path(Path(args.module))
    name = stack_name(args.name or folder.name)
    if args.name and args.discover:
        raise failure("usage", "--name is for one stack, and --discover names each for its module and var file")
    with machine_of(args) as machine:
        readers = build_reading(machine.setup(None, None))
        root = find_root(machine.files, Path.cwd())
        output = args.output or (f"{name}.varsmith.yaml" if root else ROOT_FILE)
        if not args.name and machine.files.is_folder(folder):
            readers = with_stacks_discovered(readers, args, [args.module])
        if found := readers.setup.project and readers.setup.project.discovery:
            refuse_existing(output)
            write_manifest(adopted_manifest(found, readers, machine, manifest_path(output)), output)
            if output != "-":
                tell("Read it, then run: varsmith check")
            return 0
        evaluation = readers.evaluator.evaluate(folder, Request(shell=False, validate=False))
        if evaluation.module is None:
            raise VarsmithError(*evaluation.problems)
        if root:
            _refuse_taken_name(name, read_manifests(machine.files, [root]))
    write_manifest(_manifest(name, evaluation, Path(output).absolute().parent), output)
    if output != "-":
        tell(f"Fill in its values, then run: varsmith check {name}")
    return 0


def _refuse_taken_name(name: str, project: Project) -> None:
    if project.problems:
        raise VarsmithError(*project.problems)
    if stack := project.find(name):
        raise failure("usage", f'a stack "{name}" exists already', stack.spec.at(), "Choose another with --name.")


def refuse_existing(output: str) -> None:
    if output != "-" and os.path.lexists(output):
        raise failure("usage", f"{output} exists already", hint="Name another file with --output.")


def manifest_path(output: str) -> Path:
    """Standard output is taken for a file in the working folder."""
    return real_path(Path("standard output" if output == "-" else output))


def write_manifest(text: str, output: str) -> None:
    """To a new file, or for "-" to standard output."""
    if output == "-":
        print(text, end="")
    else:
        refuse_existing(output)
        write_atomically(Path(output), text)
        tell(f"Wrote {display_path(Path(output).absolute())}.")


def _manifest(name: str, evaluation: Evaluation, home: Path) -> str:
    """Values are suggested in comments: a made-up one could be delivered by mistake."""
    module = evaluation.module
    assert module
    assert module.folder

    def relative(path: Path) -> str:
        text = Path(os.path.relpath(path, home)).as_posix()
        if display_name(text) != text:
            raise failure("encoding", f"a manifest cannot name {display_name(text)}, as that name is not UTF-8")
        return write_json(text)

    lines = [f"apiVersion: {API_VERSION}", "kind: VarStack", "metadata:", f'  name: "{name}"', "spec:", "  module:"]
    lines += [f"    path: {relative(module.folder)}", "  vars:"]
    for resolved in sorted(evaluation.local.values(), key=lambda each: bool(each.offers)):
        variable, winner = resolved.variable, resolved.winner
        status = (
            "required" if not winner else "optional" if winner.tier is Tier.DEFAULT else f"set in {winner.where.file}"
        )
        about = " ".join(f"{variable.type.kind if variable.type else 'any'}, {status}. {variable.description}".split())
        given = f"value: {write_json(resolved.value or Value('...'))}"
        if resolved.sensitive:
            given = f"valueFrom: {{env: {write_json(variable.name.upper().replace('-', '_'))}}}, sensitive: true"
        lines += [f"    # {about}", f"    # - {{name: {write_json(variable.name)}, {given}}}"]
    unloaded = [
        each
        for each in module.names
        if each.endswith((".tfvars", ".tfvars.json")) and each not in auto_var_files(module.names)
    ]
    if unloaded:
        lines += [
            "  varsFrom:",
            *(f"    # - {{kind: File, path: {relative(module.folder / each)}}}" for each in unloaded),
        ]
    return "".join(printable(line).replace("\u2028", " ").replace("\u2029", " ") + "\n" for line in lines)
