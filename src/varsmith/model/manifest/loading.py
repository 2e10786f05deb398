"""From documents to a project. One that is faulty gives its problems, and takes no other with it."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.limits import MAX_STACKS
from varsmith.language.places import Document, Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error, failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document
from varsmith.model.manifest import objects
from varsmith.model.manifest.base import API_VERSION, GROUP
from varsmith.model.manifest.discover import find_root, manifests_and_links
from varsmith.model.manifest.faults import Doubt, doubt_of_document, doubt_of_file
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.levels import decode_level
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.schema import ClusterVarLayer, VarLayer, VarStack
from varsmith.model.manifest.unread import MOST_READ_ANYWAY, PartlyRead, holds_only_other_stacks
from varsmith.model.module.backends import read_backend_file

_KINDS = {kind.lower(): kind for kind in ("VarStack", "VarLayer", "VarStackSet", "ClusterVarLayer", *objects.KINDS)}


class ManifestCache:
    """A caller that loads a project again and again keeps one. What has not changed then comes as the same object."""

    def __init__(self) -> None:
        self.listings: Cache[tuple[Path, ...], tuple[list[Path], list[Path]]] = Cache()
        self.documents: Cache[Path, list[Value]] = Cache()
        # By the document that each was read from.
        self.objects: Cache[Value, objects.DataObject] = Cache()
        self.layers: Cache[Value, VarLayer] = Cache()
        self.cluster_layers: Cache[Value, ClusterVarLayer] = Cache()
        self.stacks: Cache[Value, VarStack] = Cache()
        self.sets: Cache[Value, list[Stack]] = Cache()
        self.backend_files: Cache[tuple[Path, Location], dict[str, Value]] = Cache()


def load_project(files: Files, paths: Sequence[Path], kinds: Kinds, cache: ManifestCache | None = None) -> Project:
    """The manifests in these files and folders."""
    return _Loader(files, paths, kinds, cache or ManifestCache()).project()


def load_for_stack(files: Files, paths: Sequence[Path], kinds: Kinds, name: str) -> Project:
    """The same, but a large project's other stacks are read, and their faults found, only once they are needed."""
    loader, bare_name = _Loader(files, paths, kinds, ManifestCache()), name.rpartition("/")[2]
    unread = loader.only_of_other_stacks(bare_name) if len(loader.manifests) > MOST_READ_ANYWAY else {}
    project = loader.project(unread)
    if not unread:
        return project
    if project.problems or not any(name in (stack.name, stack.id) for stack in project.stacks.values()):
        return loader.project()
    return project._replace(stacks=PartlyRead(bare_name, project.stacks, list(unread.values()), loader.project))


class _Loader:
    def __init__(self, files: Files, paths: Sequence[Path], kinds: Kinds, cache: ManifestCache) -> None:
        self._files, self._kinds, self._cache = files, kinds, cache
        self._paths = paths = [path.absolute() for path in paths]
        self._found_at, self.manifests = cache.listings.get(tuple(paths), lambda: _manifests_in(files, paths))
        self._pipes = set(filter(files.is_special, paths))

    def project(self, left_out: Container[Path] = ()) -> Project:
        builder = ProjectBuilder(self._kinds, self._cache, self._files)
        for file in self.manifests:
            try:
                if file not in left_out:
                    builder.add_all(self._cache.documents.get(file, partial(self._documents_in, file)))
            except VarsmithError as cause:
                builder.note_fault(cause, doubt_of_file(cause.problems))
        builder.refuse_shared_owners()
        project = builder.build(_root_of(self._files, self._paths[0]), self.manifests)
        return project._replace(found_at=self._found_at).with_settings_rendered(self._backend_file)

    def only_of_other_stacks(self, name: str) -> dict[Path, Document]:
        found = {}
        for file in self.manifests:
            with suppress(VarsmithError):  # it is told when the file is read in earnest
                if file not in self._pipes:
                    document = read_document(self._files, file)
                    if holds_only_other_stacks(document.text, name):
                        found[file] = document
        return found

    def _documents_in(self, file: Path) -> list[Value]:
        """The paths in a piped manifest are relative to the working folder."""
        document = read_document(self._files, file)
        return read_yaml(Document(document.text, Path.cwd() / file.name) if file in self._pipes else document)

    def _backend_file(self, path: Path, at: Location) -> dict[str, Value]:
        return self._cache.backend_files.get((path, at), lambda: read_backend_file(self._files, path, at))


def _manifests_in(files: Files, paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Where they were found, and the files that they are."""
    resolved = {found: real for path in paths for found, real in _manifests_at(files, path).items()}
    return list(resolved), list(dict.fromkeys(resolved.values()))


def _manifests_at(files: Files, path: Path) -> dict[Path, Path]:
    """Each as it was found, and with its links resolved."""
    if not files.is_folder(path):
        return {path: _resolved(files, path)}
    folder = files.real(path)
    found = list(manifests_and_links(files, folder))
    if not found:
        found = [(folder / name, is_link) for name, _, is_link in files.entries(folder) if fnmatchcase(name, "*.y*ml")]
    return {file: _resolved(files, file) if is_link else file for file, is_link in found}


def _resolved(files: Files, file: Path) -> Path:
    return file if files.is_special(file) else files.real(file)


def _root_of(files: Files, path: Path) -> Path:
    if files.is_special(path):  # a pipe, as from -f <(...), is in no folder
        folder = Path.cwd()
    else:
        folder = files.real(path) if files.is_folder(path) else files.real(path).parent
    return find_root(files, folder) or folder


class ProjectBuilder:
    def __init__(self, kinds: Kinds, cache: ManifestCache | None = None, files: Files | None = None) -> None:
        """With no `files`, it takes no sets."""
        self._kinds, self._cache, self._files = kinds, cache or ManifestCache(), files
        self._generated = 0
        self._stacks: dict[str, Stack] = {}
        self._layers: dict[tuple[str | None, str], VarLayer] = {}
        self._objects: dict[tuple[str, str], dict[str | None, objects.DataObject]] = {}
        self._cluster_layers: dict[str, ClusterVarLayer] = {}
        self._namespaces: dict[str, dict[str, str]] = {}
        self._doubts: list[Doubt] = []
        self.problems: list[Problem] = []

    def build(self, root: Path | None = None, manifests: Sequence[Path] = ()) -> Project:
        problems, doubts = tuple(self.problems), tuple(self._doubts)
        project = Project(root, manifests, self._stacks, self._layers, self._objects, problems, doubts=doubts)
        return project._replace(cluster_layers=self._cluster_layers, namespaces=self._namespaces, indexes=Cache())

    def add_all(self, documents: Iterable[Value]) -> None:
        for document in documents:
            try:
                self.add(document)
            except VarsmithError as cause:
                self.note_fault(cause, doubt_of_document(document, cause.problems, self._kinds))

    def note_fault(self, cause: VarsmithError, doubt: Doubt | None) -> None:
        self.problems += cause.problems
        if doubt:
            self._doubts.append(doubt)

    def add(self, document: Value) -> None:
        kind_node, api_node = document.find(["kind"]), document.find(["apiVersion"])
        written, api_version = (kind_node and kind_node.text) or "", (api_node and api_node.text) or ""
        kind = _KINDS.get(written.lower())
        items = document.find(["items"]) if written.endswith("List") else None
        if items and isinstance(items.data, list):
            for item in items.data:
                self.add(item)
        elif (api_version, written) == ("v1", "Namespace"):
            self._add_namespace(document)
        elif kind in objects.KINDS:
            self._add_object(kind, document)
        elif kind and isinstance(document.data, dict):
            if kind == "VarLayer":
                self._add_layer(document)
            elif kind == "ClusterVarLayer":
                self._add_cluster_layer(document)
            elif kind == "VarStackSet":
                self._add_set(document)
            else:
                self._add_stack(document)
        elif not api_version or not written or api_version.startswith(GROUP) or did_you_mean(written, _KINDS.values()):
            hint = did_you_mean(written, _KINDS.values()) or f"Start it with apiVersion: {API_VERSION} and a kind."
            message = f"this is none of {', '.join(_KINDS.values())}"
            raise failure("manifest", message, (kind_node or document).where, hint)

    def refuse_shared_owners(self) -> None:
        owners: dict[str, Stack] = {}
        for stack in self._stacks.values():
            twin = owners.setdefault(stack.owner, stack)
            if twin is not stack:
                message = f'stacks {twin.title} and {stack.title} have the same owner, "{stack.owner}"'
                self.problems.append(error("manifest", message, stack.spec.at("owner")))

    def _add_object(self, kind: str, document: Value) -> None:
        found = self._cache.objects.get(document, lambda: objects.read_object(document, kind))
        by_namespace = self._objects.setdefault((kind, found.name), {})
        if twin := by_namespace.get(found.namespace):
            raise _defined_twice(f"{kind} {found.name}", document, twin.where)
        by_namespace[found.namespace] = found

    def _add_layer(self, document: Value) -> None:
        layer = self._cache.layers.get(document, lambda: decode_level(_without_status(document), VarLayer, self._kinds))
        key = (layer.metadata.namespace, layer.metadata.name)
        if twin := self._layers.get(key):
            raise _defined_twice(f"layer {layer.metadata.name}", document, twin.at())
        self._layers[key] = layer

    def _add_cluster_layer(self, document: Value) -> None:
        from varsmith.model.manifest.cluster_layers import references_in_settings

        layer = self._cache.cluster_layers.get(
            document, lambda: decode_level(_without_status(document), ClusterVarLayer, self._kinds)
        )
        if problems := list(references_in_settings(layer.spec)):
            raise VarsmithError(*problems)
        if twin := self._cluster_layers.get(layer.metadata.name):
            raise _defined_twice(f"cluster layer {layer.metadata.name}", document, twin.at())
        self._cluster_layers[layer.metadata.name] = layer

    def _add_namespace(self, document: Value) -> None:
        """For its labels alone. It is Kubernetes' document, and not ours to judge."""
        name, labels = document.find(["metadata", "name"]), document.find(["metadata", "labels"])
        entries = labels.data if labels and isinstance(labels.data, dict) else {}
        if name and name.text:
            self._namespaces[name.text] = {key: value.text or "" for key, value in entries.items()}

    def _add_stack(self, document: Value) -> None:
        manifest = self._cache.stacks.get(
            document, lambda: decode_level(_without_status(document), VarStack, self._kinds)
        )
        manifest.spec.__dict__.setdefault("node", document)
        stack = Stack(manifest.metadata.name, manifest.metadata.namespace, manifest.metadata.labels, manifest.spec)
        self._take(stack, document)

    def _add_set(self, document: Value) -> None:
        from varsmith.model.manifest import stack_sets  # it loads the interpreter

        files = self._files
        if files is None:
            raise failure("manifest", "a VarStackSet is read from files, and not from a cluster", document.where)
        stacks = self._cache.sets.get(
            document, lambda: stack_sets.stacks_of_set(_without_status(document), self._kinds, files)
        )
        self._generated += len(stacks)
        if self._generated > MAX_STACKS:
            raise failure("limit", stack_sets.TOO_MANY, document.where)
        for stack in stacks:
            self._take(stack, document)

    def _take(self, stack: Stack, document: Value) -> None:
        if twin := self._stacks.get(stack.id):
            (problem,) = _defined_twice(f"stack {stack.title}", document, twin.spec.at()).problems
            for origin in filter(None, (twin.origin, stack.origin)):
                problem = origin.told_in(problem)
            raise VarsmithError(problem)
        self._stacks[stack.id] = stack


def _without_status(document: Value) -> Value:
    assert isinstance(document.data, dict)
    if "status" not in document.data:
        return document
    return Value({name: item for name, item in document.data.items() if name != "status"}, document.where)


def _defined_twice(label: str, document: Value, earlier: Location) -> VarsmithError:
    return failure("manifest", f"{label} is defined twice", document.where, f"It is also at {earlier}.")
