"""`import --organization`."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from varsmith.core.resolution.offers import Tier
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.cli.output import count, report, tell
from varsmith.fronts.cli.proving import evaluations_of, readers_with
from varsmith.fronts.wiring.machine import Machine, read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.value import from_plain
from varsmith.model.manifest.discover import find_root
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.schema import LayerSpec
from varsmith.providers.hcp.entries import Entries
from varsmith.providers.hcp.organization import read_organization
from varsmith.providers.hcp.organization_importer import (
    ImportedOrganization,
    OrganizationImporter,
    delivered_workspaces,
)
from varsmith.providers.hcp.provider import HcpProvider
from varsmith.providers.hcp.schema import WorkspaceSpec

_NOTES_SHOWN = 12  # of those on single stacks, which the manifest holds too


def imported_manifest(args: Namespace, machine: Machine, path: Path) -> str:
    name = args.organization
    if not re.fullmatch(r"[-\w.]+", name):
        raise failure("usage", "--organization takes an organization's name, such as acme")
    readers = build_reading(machine.setup(None, None))
    module = readers.modules.in_folder(Path(args.module).absolute()) if args.module else None
    project = _project_around(path, machine)
    provider = readers.providers.named("hcp")
    assert isinstance(provider, HcpProvider)
    client = provider.open_organization(WorkspaceSpec(address=args.address, organization=name), module)
    known = delivered_workspaces(project, name)
    organization = read_organization(client, name, args.tag or (), known, machine.workers)
    imported = OrganizationImporter(organization, project, path.parent, module).convert()
    text = imported.text()
    additions = list(_verify(imported, text, project, machine, path))
    _tell_of(imported.notes)
    report(additions)
    layers = f"{count(imported.set_layers, 'variable set')} and {count(imported.shared_layers, 'shared layer')}"
    tell(f"Imported {count(imported.workspaces, 'workspace')}, with {layers}.")
    return text


def _project_around(path: Path, machine: Machine) -> Project:
    root = find_root(machine.files, path.parent)
    project = read_manifests(machine.files, [root]) if root else Project(None)
    if project.problems:
        raise VarsmithError(*project.problems)
    return project


def _verify(
    imported: ImportedOrganization, text: str, before: Project, machine: Machine, path: Path
) -> Iterator[Problem]:
    """Each stack must resolve to what its runs get today. One that the project's layers reach gets a warning."""
    readers = readers_with(text, path, machine._replace(offline=True))
    project = readers.setup.project
    assert project
    earlier = {name for _, name in before.layers} | before.cluster_layers.keys()
    alone = []
    for name in imported.expected:
        joining = [each for each in project.levels(project.stack(name)) if each.is_layer and each.name in earlier]
        if not joining:
            alone.append(name)
        for level in joining:
            if not (isinstance(level.spec, LayerSpec) and level.spec.variable_set):
                message = f"the project's {level.label} will apply too, and may add values"
                yield Problem("warning", "import", message, hint="Read the first plan.", stack=name)
    for name, evaluation in evaluations_of(readers, alone).items():
        if differences := list(_differences(imported.expected[name], evaluation)):
            raise failure("import", f"nothing is written, as stack {name} would differ in {', '.join(differences)}")


def _differences(expected: Entries, evaluation: Evaluation) -> Iterator[str]:
    got = {("env", name): offer.value for name, offer in evaluation.environment.items()}
    for name, resolved in evaluation.local.items():
        if resolved.winner and resolved.winner.tier is Tier.MANIFEST:
            got["terraform", name] = resolved.winner.value
    module = evaluation.module
    wanted: Mapping[tuple[str, str], object] = {
        (category, name): entry["value"]
        for (category, name), entry in expected.items()
        if category == "env" or module is None or name in module.variables
    }
    for key in sorted(got.keys() | wanted.keys()):
        if key not in got or key not in wanted or not got[key].same(from_plain(wanted[key])):
            yield key[1]


def _tell_of(notes: Sequence[Problem]) -> None:
    on_stacks = list(dict.fromkeys(note.message for note in notes if note.stack))
    shown = set(on_stacks[:_NOTES_SHOWN])
    report(note for note in notes if not note.stack or note.message in shown)
    if more := len(on_stacks) - len(shown):
        tell(f"The manifest has {count(more, 'more note')}, each above its stack.")
