"""`import --organization`: a stack for each workspace, and layers for its sets and for what workspaces repeat."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.discovery.naming import distinct
from varsmith.model.drafts import Draft as Document
from varsmith.model.drafts import write_drafts
from varsmith.model.manifest.project import Project
from varsmith.model.manifest.schema import Requirement, Selector
from varsmith.model.manifest.templates import refers_to_root
from varsmith.model.manifest.written import as_written
from varsmith.model.module.model import Module
from varsmith.providers.common.importing.draft import Draft, filled, stack_name
from varsmith.providers.hcp.entries import Entries, entries_of, fields_for
from varsmith.providers.hcp.importer import carry_variables
from varsmith.providers.hcp.objects import VariableSet, Workspace
from varsmith.providers.hcp.organization import Organization, ReadSet, ReadWorkspace
from varsmith.providers.hcp.repeats import SharedLayer, factor
from varsmith.providers.hcp.schema import VariableSetSpec, WorkspaceSpec
from varsmith.providers.hcp.set_order import SetLayer, effective_entries, layers_to_name, priority_of
from varsmith.providers.hcp.tags import label_text, labels_for

_ORGANIZATION_LABEL = "hcp/organization"  # on a workspace's stack, and on a set's layer
_PROJECT_LABEL = "hcp/project"
_SET_LABEL = "hcp/variable-set"  # on a set's stack
_TAKING_OVER = (
    "Sensitive variables cannot be read, and stay as they are. To take one over, add an entry with valueFrom and "
    "sensitive: true, remove its name from policy.exclude and run apply --adopt once. That overwrites its value."
)


class ImportedOrganization(NamedTuple):
    documents: Sequence[Document]
    notes: Sequence[Problem]  # none holds a value
    expected: Mapping[str, Entries]  # by stack, what a run gets of all that could be carried over
    workspaces: int
    set_layers: int
    shared_layers: int
    origin: str

    def text(self) -> str:
        general = (f"- {note.message}" for note in self.notes if not note.stack)
        return write_drafts(self.documents, [f"Imported from {self.origin}.", *general])


def delivered_workspaces(project: Project, organization: str) -> set[str]:
    """The names of those that the project has a stack for."""
    specs = (entry.spec for stack in project.stacks.values() for entry in stack.spec.targets)
    return {each.name or "" for each in specs if isinstance(each, WorkspaceSpec) and each.organization == organization}


class OrganizationImporter:
    """`project` is the one that the manifest joins, and `home` the manifest's folder."""

    def __init__(self, organization: Organization, project: Project, home: Path, module: Module | None) -> None:
        self._organization, self._project, self._home, self._module = organization, project, home, module
        self._label = {_ORGANIZATION_LABEL: label_text(organization.name) or "organization"}
        self._project_labels = _project_labels(organization)
        self._stack_names = {stack.name for stack in project.stacks.values()}
        self._layer_names = {name for _, name in project.layers} | project.cluster_layers.keys()
        self._notes = [Problem("note", "import", note) for note in organization.notes]
        self._has_secrets = False
        self._expected: dict[str, Entries] = {}

    def convert(self) -> ImportedOrganization:
        read = self._organization.workspaces
        drafts = [self._workspace_draft(each, name) for each, name in zip(read, self._workspace_names(), strict=True)]
        set_layers, set_documents = list[SetLayer](), list[Document]()
        for read_set in self._organization.sets:
            if layer := self._set_layer(read_set, set_documents):
                set_layers.append(layer)

        labels, entries = [draft.labels for draft in drafts], list(map(entries_of, drafts))
        base = self._base(labels)
        shared, own = factor(labels, entries, base, [stack.labels for stack in self._project.stacks.values()])
        shared_documents = [self._shared_layer(layer, base) for layer in shared]
        named: list[list[str]] = [[] for _ in drafts]
        for each, document in zip(shared, shared_documents, strict=True):
            for index in each.members if each.selector is None else ():
                named[index].append(document.name)

        stacks = []
        for index, (draft, (workspace, _, _)) in enumerate(zip(drafts, read, strict=True)):
            self._expected[draft.name] = effective = effective_entries(workspace, entries[index], set_layers)
            if hidden := [key.name for key, entry in entries[index].items() if effective[key] is not entry]:
                draft.note(f"A priority set hides {', '.join(hidden)}. The workspace's own stay as they are meanwhile.")
            layers = [*layers_to_name(workspace, draft.labels, set_layers), *named[index]]
            stacks.append(self._stack(draft, layers, own[index], {"workspace": self._place(workspace.name)}))
        if self._has_secrets:
            self._notes.append(Problem("note", "import", _TAKING_OVER))
        return ImportedOrganization(
            [*set_documents, *shared_documents, *stacks],
            self._notes,
            self._expected,
            workspaces=len(stacks),
            set_layers=sum(each.kind == "VarLayer" for each in set_documents),
            shared_layers=len(shared),
            origin=f"organization {self._organization.name}",
        )

    def _workspace_names(self) -> list[str]:
        """A workspace whose name is valid as it stands has the first claim to it."""
        names = [each.workspace.name for each in self._organization.workspaces]
        by_claim = sorted(names, key=lambda name: stack_name(name) != name)
        taken = sorted(self._stack_names)
        given = dict(zip(by_claim, distinct([*taken, *map(stack_name, by_claim)])[len(taken) :], strict=True))
        self._stack_names.update(given.values())
        return [given[name] for name in names]

    def _workspace_draft(self, read: ReadWorkspace, name: str) -> Draft:
        workspace = read.workspace
        draft = Draft(name, f"workspace {workspace.name}", self._home, self._module)
        from_tags = labels_for(read.tags)
        draft.labels = self._label | self._project_label(workspace) | from_tags.labels
        for note in from_tags.notes:
            draft.note(note)
        self._has_secrets |= carry_variables(draft, read.variables, briefly=True)
        if workspace.executes_locally:
            draft.note("The workspace executes locally, so its variables and sets have no effect on its runs.")
        draft.note_likely_secrets()
        return draft

    def _project_label(self, workspace: Workspace) -> dict[str, str]:
        return {_PROJECT_LABEL: self._project_labels[workspace.project]} if workspace.project else {}

    def _set_layer(self, read: ReadSet, documents: list[Document]) -> SetLayer | None:
        """Adds the layer to `documents`, with the stack that delivers it, unless the project has the layer."""
        variable_set = read.variable_set
        title = stack_name(f"set-{variable_set.name}")
        draft = Draft(_unused(title, self._stack_names), f"variable set {variable_set.name}", self._home, self._module)
        self._has_secrets |= carry_variables(draft, read.variables, briefly=True, serves_any_module=True)
        draft.note_likely_secrets()
        entries = entries_of(draft)
        for (_, name), known in self._project.layers.items():
            is_ours = self._label.items() <= known.metadata.labels.items()
            if is_ours and known.spec.variable_set == variable_set.name:
                return SetLayer(name, variable_set, known.spec.selector, entries)
        if not entries:
            if read.variables:
                message = f"Variable set {variable_set.name} has no layer: none of its variables can be carried over."
                self._notes.append(Problem("note", "import", message))
            return None

        layer = SetLayer(_unused(title, self._layer_names), variable_set, self._selector(variable_set), entries)
        spec = {"variableSet": variable_set.name, **filled(selector=layer.selector and as_written(layer.selector))}
        spec |= {"priority": priority_of(variable_set), **fields_for(entries)}
        documents.append(Document("VarLayer", layer.name, spec, self._label))
        if why := self._why_not_taken_over(read):
            message = f"Layer {layer.name} only mirrors variable set {variable_set.name}, and does not write it: {why}"
            texts = [message, *(f"In layer {layer.name}: {note}" for note in draft.notes)]
            self._notes += [Problem("note", "import", text) for text in texts]
            return layer
        draft.labels = {_SET_LABEL: label_text(variable_set.name) or title}
        draft.spec.pop("module", None)
        documents.append(self._stack(draft, [layer.name], {}, {"variableSet": self._place(variable_set.name)}))
        self._expected[draft.name] = entries
        return layer

    def _selector(self, variable_set: VariableSet) -> Selector | None:
        """A workspace that has the set attached to itself names the layer."""
        if variable_set.is_global:
            return Selector(match_labels=self._label)
        inside = (id for id in variable_set.projects if variable_set.owning_project in (None, id))
        projects = sorted(self._project_labels[id] for id in inside)
        if len(projects) > 1:
            within = Requirement(key=_PROJECT_LABEL, operator="In", values=projects)
            return Selector(match_labels=self._label, match_expressions=[within])
        return Selector(match_labels=self._label | {_PROJECT_LABEL: projects[0]}) if projects else None

    def _why_not_taken_over(self, read: ReadSet) -> str:
        name = read.variable_set.name
        if read.serves_others:
            return "it may also serve workspaces that are not imported."
        if sum(each.variable_set.name == name for each in self._organization.sets) > 1:
            return "another set has the same name."
        if refers_to_root(Value(name)):
            return "a target would read its name as a template."
        specs = (entry.spec for stack in self._project.stacks.values() for entry in stack.spec.targets)
        if any(isinstance(each, VariableSetSpec) and each.name == name for each in specs):
            return "a stack of the project delivers to the set already, and can take the layer."
        return ""

    def _base(self, labels: Sequence[Mapping[str, str]]) -> dict[str, str]:
        """After `--tag`, a shared layer must not take the stacks of a later import."""
        if self._organization.is_whole:
            return self._label
        return {key: value for key, value in labels[0].items() if all(each.get(key) == value for each in labels)}

    def _shared_layer(self, layer: SharedLayer, base: Mapping[str, str]) -> Document:
        spec: dict[str, Any] = {}
        if layer.selector is None:
            words = ["shared", next(iter(layer.entries)).name]
        else:
            spec["selector"] = {"matchLabels": {**base, **dict(layer.selector)}}
            words = list(_words(layer.selector)) or ["shared"]
        spec |= filled(priority=layer.priority) | fields_for(layer.entries)
        return Document("VarLayer", _unused(stack_name("-".join(words)), self._layer_names), spec)

    def _stack(self, draft: Draft, layers: list[str], entries: Entries, target: Mapping[str, object]) -> Document:
        spec = filled(module=draft.spec.get("module"), layers=layers) | fields_for(entries)
        spec |= {"policy": draft.spec["policy"], "targets": [target]}
        self._notes += [Problem("note", "import", note, stack=draft.name) for note in draft.notes]
        return Document("VarStack", draft.name, spec, draft.labels, tuple(draft.notes))

    def _place(self, name: str) -> dict[str, str]:
        return {"address": self._organization.address, "organization": self._organization.name, "name": name}


def _project_labels(organization: Organization) -> dict[str, str]:
    """By the project's id, which stands in for a name that the token may not see."""
    ids = {each.workspace.project for each in organization.workspaces if each.workspace.project}
    ids |= {id for each in organization.sets for id in each.variable_set.projects}
    names = {id: label_text(organization.projects.get(id, "")) for id in ids | organization.projects.keys()}
    uses = Counter(names.values())
    return {id: name if name and uses[name] == 1 else label_text(id) for id, name in names.items()}


def _words(selector: Sequence[tuple[str, str]]) -> Iterator[str]:
    for key, value in selector:
        yield key.rpartition("/")[2]
        if value != "true":
            yield value


def _unused(name: str, taken: set[str]) -> str:
    """The name, with a number if need be. It is taken from then on."""
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}-{number}"
    taken.add(found)
    return found
