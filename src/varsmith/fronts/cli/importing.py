"""`import`."""

from __future__ import annotations

import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from varsmith.core.sources.modules import Modules
from varsmith.fronts.cli.init import manifest_path, refuse_existing, write_manifest
from varsmith.fronts.cli.opening import machine_of
from varsmith.fronts.cli.output import report, tell
from varsmith.fronts.cli.resources import import_resources
from varsmith.fronts.wiring.machine import read_manifests
from varsmith.fronts.wiring.reading import Readers, build_reading
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import Document, real_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.model.manifest.discover import find_root, manifest_files
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.schema import StackSpec
from varsmith.model.module.model import Module
from varsmith.providers.catalog import KINDS
from varsmith.providers.common.addresses import base_url
from varsmith.providers.common.importing.draft import Draft, stack_name
from varsmith.providers.hcp.schema import WorkspaceSpec

_USAGE = (
    "Name a FILE of resources, a --workspace, an --organization or a --terragrunt folder, "
    "or a --module that has a cloud or remote block."
)


def run(args: Namespace) -> int:
    if args.resource and args.workspace:
        raise failure("usage", "import takes a FILE or a --workspace, not both")
    output = args.output or "-"
    if args.organization is not None:
        return _from_organization(args, output)
    if args.tag:
        raise failure("usage", "--tag chooses among the workspaces of an --organization")
    if args.terragrunt:
        return _from_terragrunt(args, output)
    home = Path.cwd() if output == "-" else real_path(Path(output)).parent
    name = args.name and stack_name(args.name)
    passed_over: list[str] = []
    with machine_of(args) as machine:
        files, readers = machine.files, build_reading(machine.setup(None, None))
        module = readers.modules.in_folder(Path(args.module).absolute()) if args.module else None
        if args.resource:
            document, address = _read(files, args.resource), args.address and base_url(args.address)
            drafts, passed_over = import_resources(
                document, name=name, home=home, module=module, engine=machine.engine.name, address=address
            )
        else:
            workspaces = dict.fromkeys(args.workspace or [None])
            drafts = [_from_workspace(each, args.address, readers, name, home, module) for each in workspaces]
            _refuse_twins(drafts)
    for draft in drafts:
        draft.note_likely_secrets()
    _note_project(files, drafts, home)
    write_manifest("---\n".join(draft.text(KINDS) for draft in drafts), output)
    notes = [Problem("note", "import", note, stack=draft.id) for draft in drafts for note in draft.notes]
    if passed_over:
        notes.append(Problem("note", "import", f"Resources of these kinds are not copied: {', '.join(passed_over)}."))
    report(notes, name_stacks=len(drafts) > 1)
    if output != "-":
        names = [draft.name for draft in drafts]
        tell(f"Read it, then run: varsmith check {_naming(files, names, Path(output))}".rstrip())
    return 0


def _from_organization(args: Namespace, output: str) -> int:
    from varsmith.fronts.cli.organization import imported_manifest

    if any((args.resource, args.workspace, args.terragrunt, args.name)):
        raise failure("usage", "--organization goes with no other source, and no --name")
    refuse_existing(output)
    with machine_of(args) as machine:
        write_manifest(imported_manifest(args, machine, manifest_path(output)), output)
        if output != "-":
            tell(f"Read it, then run: varsmith plan {_naming(machine.files, [], Path(output))}".rstrip())
    return 0


def _from_terragrunt(args: Namespace, output: str) -> int:
    from varsmith.fronts.cli.terragrunt import imported_manifest

    if any((args.resource, args.workspace, args.address, args.module, args.name)):
        raise failure("usage", "--terragrunt goes with no other source, and no --module or --name")
    refuse_existing(output)
    with machine_of(args) as machine:
        write_manifest(imported_manifest(real_path(Path(args.terragrunt)), machine, manifest_path(output)), output)
    return 0


def _refuse_twins(drafts: list[Draft]) -> None:
    names = [draft.name for draft in drafts]
    if twin := next((each for each in names if names.count(each) > 1), None):
        hint = "Import them one at a time, each with its own --name."
        raise failure("usage", f'several of the workspaces would make a stack "{twin}"', hint=hint)


def _naming(files: Files, stacks: list[str], manifest: Path) -> str:
    """The arguments by which other commands find the new stacks."""
    root = find_root(files, Path.cwd())
    if root and real_path(manifest) in manifest_files(files, root):
        return stacks[0] if len(stacks) == 1 else ""
    return shlex.join(["-f", str(manifest)])


def _read(files: Files, name: str) -> Document:
    if name != "-":
        return read_document(files, Path(name).absolute())
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise failure("limit", f"standard input is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return Document(content.decode("utf-8-sig"), Path("standard input"))
    except UnicodeDecodeError:
        raise failure("encoding", "standard input is not UTF-8 text") from None


def _from_workspace(
    written: str | None, address: str | None, readers: Readers, name: str | None, home: Path, module: Module | None
) -> Draft:
    # These load an HTTP client, which importing a file does not need.
    from varsmith.providers.hcp.importer import import_workspace
    from varsmith.providers.hcp.provider import HcpProvider

    spec = WorkspaceSpec(address=address)
    if written is not None:
        if not re.fullmatch(r"[^/\s]+/[^/\s]+", written):
            raise failure("usage", "--workspace takes ORG/NAME, such as acme/prod-eu")
        organization, workspace_name = written.split("/")
        spec = WorkspaceSpec(address=address, organization=organization, name=workspace_name)
    else:
        module = module or _module_here(readers.modules)
        if not (module and module.remote_backend):
            raise failure("usage", "there is nothing to import from", hint=_USAGE)
    provider = readers.providers.named("hcp")
    assert isinstance(provider, HcpProvider)
    client, workspace = provider.open_workspace(spec, module)
    origin = f"workspace {workspace.organization}/{workspace.name}"
    draft = Draft(name or stack_name(workspace.name), origin, home, module)
    import_workspace(draft, client, workspace)
    return draft


def _module_here(modules: Modules) -> Module | None:
    try:
        return modules.in_folder(Path.cwd())
    except VarsmithError as cause:
        if cause.code == "no-module":
            return None
        raise


def _note_project(files: Files, drafts: list[Draft], home: Path) -> None:
    """A manifest inside a project is not alone: layers add values that the original never had."""
    root = find_root(files, home)
    if root is None:
        return
    try:
        project = read_manifests(files, [root])
    except VarsmithError:
        return  # every other command says what is wrong with it
    for draft in drafts:
        if draft.id in project.stacks:
            draft.note(f"The project has a stack {draft.name} already. Remove that, or import again with --name.")
        levels = project.levels(Stack(draft.name, draft.namespace, draft.labels, StackSpec()))
        if layers := [level.label for level in levels if level.is_layer]:
            draft.note(f"The project's {', '.join(layers)} will apply too, and may add values. Read the first plan.")
