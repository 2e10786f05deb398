"""`import`."""

from __future__ import annotations

import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from varsmith.core.sources.modules import folder_module
from varsmith.core.stacks.session import Session
from varsmith.fronts.cli.init import stack_name, write_manifest
from varsmith.fronts.cli.opening import bare_session
from varsmith.fronts.cli.output import report, tell
from varsmith.fronts.cli.resources import import_resources
from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.places import Document, real_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.model.files.writing import read_document
from varsmith.model.manifest.discover import find_root, manifest_files
from varsmith.model.manifest.project import Stack, load_project
from varsmith.model.manifest.schema import StackSpec
from varsmith.model.manifest.targets import WorkspaceTarget
from varsmith.model.module.model import Module
from varsmith.providers.common.addresses import base_url
from varsmith.providers.common.importing.draft import Draft

_USAGE = "Name a FILE of resources or a --workspace, or a --module that has a cloud or remote block."


def run(args: Namespace) -> int:
    if args.resource and args.workspace:
        raise failure("usage", "import takes a FILE or a --workspace, not both")
    output = args.output or "-"
    home = Path.cwd() if output == "-" else real_path(Path(output)).parent
    name = args.name and stack_name(args.name)
    passed_over: list[str] = []
    with bare_session(args) as session:
        module = folder_module(Path(args.module).absolute(), session) if args.module else None
        if args.resource:
            address = args.address and base_url(args.address)
            drafts, passed_over = import_resources(
                _read(args.resource), name=name, home=home, module=module, engine=session.engine.name, address=address
            )
        else:
            workspaces = dict.fromkeys(args.workspace or [None])
            drafts = [_from_workspace(each, args.address, session, name, home, module) for each in workspaces]
            names = [draft.name for draft in drafts]
            if twin := next((each for each in names if names.count(each) > 1), None):
                hint = "Import them one at a time, each with its own --name."
                raise failure("usage", f'several of the workspaces would make a stack "{twin}"', hint=hint)
    for draft in drafts:
        draft.note_likely_secrets()
    _note_project(drafts, home)
    write_manifest("---\n".join(draft.text() for draft in drafts), output)
    notes = [Problem("note", "import", note, stack=draft.id) for draft in drafts for note in draft.notes]
    if passed_over:
        notes.append(Problem("note", "import", f"Resources of these kinds are not copied: {', '.join(passed_over)}."))
    report(notes, name_stacks=len(drafts) > 1)
    if output != "-":
        tell(f"Read it, then run: varsmith check {_naming(drafts, Path(output))}".rstrip())
    return 0


def _naming(drafts: list[Draft], manifest: Path) -> str:
    """The arguments by which other commands find the new stacks."""
    root = find_root(Path.cwd())
    if root and real_path(manifest) in manifest_files(root):
        return "" if drafts[1:] else drafts[0].name
    return shlex.join(["-f", str(manifest)])


def _read(name: str) -> Document:
    if name != "-":
        return read_document(Path(name).absolute())
    content = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise failure("limit", f"standard input is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    try:
        return Document(content.decode("utf-8-sig"), Path("standard input"))
    except UnicodeDecodeError:
        raise failure("encoding", "standard input is not UTF-8 text") from None


def _from_workspace(
    written: str | None, address: str | None, session: Session, name: str | None, home: Path, module: Module | None
) -> Draft:
    from varsmith.providers.hcp.importer import import_workspace
    from varsmith.providers.hcp.workspaces import open_workspace, remote_backend

    spec = WorkspaceTarget(address=address)
    if written is not None:
        if not re.fullmatch(r"[^/\s]+/[^/\s]+", written):
            raise failure("usage", "--workspace takes ORG/NAME, such as acme/prod-eu")
        spec.organization, spec.name = written.split("/")
    else:
        module = module or _module_here(session)
        if not remote_backend(module):
            raise failure("usage", "there is nothing to import from", hint=_USAGE)
    client, workspace = open_workspace(spec, session, module, None)
    origin = f"workspace {workspace.organization}/{workspace.name}"
    draft = Draft(name or stack_name(workspace.name), origin, home, module)
    import_workspace(draft, client, workspace)
    return draft


def _module_here(session: Session) -> Module | None:
    try:
        return folder_module(Path.cwd(), session)
    except VarsmithError as cause:
        if cause.code == "no-module":
            return None
        raise


def _note_project(drafts: list[Draft], home: Path) -> None:
    """A manifest inside a project is not alone: layers add values that the original never had."""
    root = find_root(home)
    try:
        project = load_project([root]) if root else None
    except VarsmithError:
        return  # every other command says what is wrong with it
    for draft in drafts:
        if project and draft.id in project.stacks:
            draft.note(f"The project has a stack {draft.name} already. Remove that, or import again with --name.")
        levels = project.levels(Stack(draft.name, draft.namespace, draft.labels, StackSpec())) if project else []
        if layers := [holder.label for holder in levels if holder.is_layer]:
            draft.note(f"The project's {', '.join(layers)} will apply too, and may add values. Read the first plan.")
