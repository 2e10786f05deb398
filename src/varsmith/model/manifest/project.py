"""A project: its stacks, its layers, and which layers each stack takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import structs

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.places import Document, real_path
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import is_special, read_document
from varsmith.model.manifest import objects
from varsmith.model.manifest.base import API_VERSION, GROUP, Part
from varsmith.model.manifest.decode import decode
from varsmith.model.manifest.discover import find_root, manifest_files
from varsmith.model.manifest.schema import StackSpec, Values, VarLayer, VarStack
from varsmith.model.manifest.selectors import matches, parse_selector

STACK_PRIORITY = 100
_KINDS = {kind.lower(): kind for kind in ("VarStack", "VarLayer", *objects.KINDS)}
_P = TypeVar("_P", bound=Part)


class Level(NamedTuple):
    """A layer or a stack, in its place in one stack's order."""

    label: str
    spec: Values
    priority: int
    is_layer: bool = False
    by_selector: bool = False


class Stack(NamedTuple):
    name: str
    namespace: str | None
    labels: dict[str, str]
    spec: StackSpec

    @property
    def id(self) -> str:
        return f"{self.namespace or 'default'}/{self.name}"

    @property
    def title(self) -> str:
        return self.name if self.namespace in (None, "default") else self.id

    @property
    def owner(self) -> str:
        return self.spec.owner or self.id


class Project:
    def __init__(self, root: Path | None, files: Sequence[Path] = ()) -> None:
        self.root = root  # None for a project read from a cluster
        self.files = files
        self.stacks: dict[str, Stack] = {}
        self.layers: dict[tuple[str | None, str], VarLayer] = {}
        self.objects: dict[tuple[str, str], dict[str | None, objects.DataObject]] = {}

    def add(self, document: Value) -> None:
        kind_node, api_node = document.find(["kind"]), document.find(["apiVersion"])
        written, api_version = (kind_node and kind_node.text) or "", (api_node and api_node.text) or ""
        kind = _KINDS.get(written.lower())
        items = document.find(["items"])
        if written.endswith("List") and items and isinstance(items.data, list):
            for item in items.data:
                self.add(item)
        elif kind in objects.KINDS:
            found = objects.read_object(document, kind)
            named = self.objects.setdefault((kind, found.name), {})
            _refuse_twin(f"{kind} {found.name}", document, (twin := named.get(found.namespace)) and twin.where)
            named[found.namespace] = found
        elif kind and isinstance(document.data, dict):
            self._add_ours(kind, Value({k: v for k, v in document.data.items() if k != "status"}, document.where))
        elif not api_version or not written or api_version.startswith(GROUP) or did_you_mean(written, _KINDS.values()):
            hint = did_you_mean(written, _KINDS.values()) or f"Start it with apiVersion: {API_VERSION} and a kind."
            raise failure(
                "manifest", f"this is none of {', '.join(_KINDS.values())}", (kind_node or document).where, hint
            )

    def _add_ours(self, kind: str, document: Value) -> None:
        if kind == "VarLayer":
            layer = decode(document, VarLayer)
            key = (layer.metadata.namespace, layer.metadata.name)
            _refuse_twin(f"layer {key[1]}", document, self.layers[key].at() if key in self.layers else None)
            self.layers[key] = layer
        else:
            manifest = decode(document, VarStack)
            manifest.spec.__dict__.setdefault("node", document)
            stack = Stack(manifest.metadata.name, manifest.metadata.namespace, manifest.metadata.labels, manifest.spec)
            _refuse_twin(f"stack {stack.title}", document, (twin := self.stacks.get(stack.id)) and twin.spec.at())
            self.stacks[stack.id] = stack

    def find(self, name: str) -> Stack | None:
        if found := self.stacks.get(name) or self.stacks.get(f"default/{name}"):
            return found
        named = [stack for stack in self.stacks.values() if stack.name == name]
        if len(named) > 1:
            hint = f"Name one of {', '.join(stack.id for stack in named)}."
            raise failure("usage", f'several stacks are called "{name}"', hint=hint)
        return named[0] if named else None

    def stack(self, name: str) -> Stack:
        if found := self.find(name):
            return found
        titles = sorted(stack.title for stack in self.stacks.values())
        hint = did_you_mean(name, titles) or f"The stacks are: {', '.join(titles[:20]) or 'none'}."
        raise failure("usage", f'there is no stack "{name}"', hint=hint)

    def select(self, names: Sequence[str] = (), selector: str | None = None) -> list[Stack]:
        chosen = {stack.id: stack for stack in map(self.stack, names)} if names else self.stacks
        wanted = parse_selector(selector or "")
        stacks = [chosen[key] for key in sorted(chosen) if matches(wanted, chosen[key].labels)]
        if selector and not stacks:
            raise failure("usage", f'no stack matches the selector "{selector}"')
        return stacks

    def stacks_using(self, folder: Path) -> list[Stack]:
        """Those whose module is this resolved folder."""
        return [
            stack
            for stack in self.stacks.values()
            if (module := stack.spec.module) and module.path and real_path(module.local_path(module.path)) == folder
        ]

    def object(self, kind: str, name: str, namespace: str | None) -> objects.DataObject | None:
        named = self.objects.get((kind, name), {})
        only = next(iter(named.values())) if namespace is None and len(named) == 1 else None
        return named.get(namespace or "default") or named.get(None) or only

    def levels(self, stack: Stack) -> list[Level]:
        """Weakest first. A layer that names no namespace serves them all."""
        visible = {
            name: layer
            for scope in (None, stack.namespace or "default")
            for (namespace, name), layer in self.layers.items()
            if namespace == scope
        }
        for name in stack.spec.layers:
            if name not in visible:
                at = stack.spec.at("layers")
                raise failure("manifest", f'there is no layer "{name}"', at, did_you_mean(name, visible))
        selected = [
            name
            for name, layer in sorted(visible.items())
            if name not in stack.spec.layers and layer.spec.selector and matches(layer.spec.selector, stack.labels)
        ]
        layers = [
            Level(f"layer {name}", visible[name].spec, visible[name].spec.priority, True, name in selected)
            for name in (*selected, *dict.fromkeys(stack.spec.layers))
        ]
        return sorted(
            [*layers, Level(f"stack {stack.title}", stack.spec, STACK_PRIORITY)], key=lambda each: each.priority
        )


def _refuse_twin(label: str, document: Value, earlier: object) -> None:
    if earlier:
        raise failure("manifest", f"{label} is defined twice", document.where, f"It is also at {earlier}.")


def load_project(paths: Sequence[Path]) -> Project:
    """The manifests in these files and folders."""
    paths = [path.absolute() for path in paths]
    files: list[Path] = []
    for path in paths:
        files += (list(manifest_files(path)) or sorted(path.glob("*.y*ml"))) if path.is_dir() else [path]
    first = real_path(paths[0]) if paths[0].is_dir() else real_path(paths[0]).parent
    if is_special(paths[0]):  # a pipe, as from -f <(...), is in no folder
        first = Path.cwd()
    files = [file if is_special(file) else real_path(file) for file in files]
    project = Project(find_root(first) or first, list(dict.fromkeys(files)))
    problems: list[Problem] = []
    for file in project.files:
        try:
            problems += add_documents(project, read_yaml(_read_manifest(file)))
        except VarsmithError as cause:
            problems += cause.problems
    owners: dict[str, Stack] = {}
    for stack in project.stacks.values():
        if (twin := owners.setdefault(stack.owner, stack)) is not stack:
            message = f'stacks {twin.title} and {stack.title} have the same owner, "{stack.owner}"'
            problems += failure("manifest", message, stack.spec.at("owner")).problems
    if problems:
        raise VarsmithError(*problems)
    return project


def _read_manifest(file: Path) -> Document:
    """The paths in a piped manifest are relative to the working folder."""
    document = read_document(file)
    return Document(document.text, Path.cwd() / file.name) if is_special(file) else document


def add_documents(project: Project, documents: Iterable[Value]) -> list[Problem]:
    problems: list[Problem] = []
    for document in documents:
        try:
            project.add(document)
        except VarsmithError as cause:
            problems += cause.problems
    return problems


def parts(root: object, kind: type[_P]) -> Iterator[_P]:
    """Every part of this kind within `root`, at any depth."""
    if isinstance(root, kind):
        yield root
    if isinstance(root, Part | list):
        for child in structs.astuple(root) if isinstance(root, Part) else root:
            if child and isinstance(child, Part | list):
                yield from parts(child, kind)
