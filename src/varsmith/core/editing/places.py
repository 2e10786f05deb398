"""Where a project's values are written, and which stacks read each place."""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol, runtime_checkable

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.edits.entries import Entries, EnvironmentEntries
from varsmith.model.edits.holders import DataMap, Holder, VarFile
from varsmith.model.edits.manifests import Manifest, manifest_at
from varsmith.model.files.port import Files
from varsmith.model.manifest.objects import DataObject
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.references import object_references, value_files
from varsmith.model.manifest.schema import VarLayer
from varsmith.model.manifest.sources import ObjectSource, SourceSpec
from varsmith.model.module.filenames import load_order


@runtime_checkable
class SourceFiles(Protocol):
    """A provider whose sources are files of the project has this too."""

    def holder_of(self, spec: SourceSpec) -> Holder | None:
        """What edits the file that this source reads. None if it reads none, or none that can be edited."""


class Slot(NamedTuple):
    holder: Holder
    key: str


class Places:
    def __init__(self, project: Project, files: Files, sources: SourceFiles) -> None:
        self._project, self._files, self._sources = project, files, sources
        self._manifests: dict[tuple[Location, str], Manifest | None] = {}

    def levels(self, stack: Stack) -> list[Level]:
        """None but its own, if they cannot be told. Evaluating it says why."""
        with suppress(VarsmithError):
            return self._project.levels(stack)
        return [Level(stack.title, stack.spec, 0)]

    def layer_of(self, level: Level, stack: Stack) -> VarLayer:
        layers = self._project.layers
        return layers.get((stack.namespace or "default", level.name)) or layers[None, level.name]

    def stacks_taking(self, layer: VarLayer) -> list[Stack]:
        return self._takers.get((layer.metadata.namespace, layer.metadata.name), [])

    def varying_labels(self, stack: Stack) -> Set[str]:
        """Those that tell a generated stack from the others of its set. If it is the only one, all."""
        assert stack.origin
        return self._varying[stack.origin.where] or stack.labels.keys()

    def stacks_reading(self, path: Path) -> Set[str]:
        """Their ids."""
        in_module = self._readers.get(path.parent, set()) if load_order(path.name) else set()
        return self._readers.get(path, set()) | in_module

    def readers_of(self, holder: Holder) -> Set[str]:
        """The ids of the stacks that read a var file or a ConfigMap."""
        if isinstance(holder, DataMap):
            return self._readers.get(holder, set())
        return self.stacks_reading(holder.path)

    def layer_entries(self, layer: VarLayer) -> Entries | None:
        manifest = self._manifest(layer.at(), layer.metadata.name)
        return manifest and Entries(manifest.file, manifest.within("spec"))

    def entries(self, level: Level, stack: Stack) -> Entries | None:
        """A generated stack's are its set's template. A discovered one has none."""
        if level.is_layer:
            return self.layer_entries(self.layer_of(level, stack))
        if stack.origin:
            manifest, steps = self._manifest(stack.origin.where, stack.origin.name), ["spec", "template"]
        else:
            manifest, steps = None if stack.discovered else self._manifest(stack.spec.at(), stack.name), ["spec"]
        return manifest and Entries(manifest.file, manifest.within(*steps))

    def source(self, source: SourceSpec, namespace: str | None) -> Holder | None:
        if isinstance(source, ObjectSource):
            return self.data_map(source.kind, source.name, namespace)
        return self._sources.holder_of(source) if source.value_file() else None

    def data_map(self, kind: str, name: str, namespace: str | None) -> DataMap | None:
        found = self._project.data_object(kind, name, namespace)
        return found and self._data_map(found)

    def module_file(self, path: Path) -> VarFile:
        return VarFile(self._files.real(path), path.name, is_read_by_engine=True)

    def slot(self, offer: Offer, evaluation: Evaluation) -> Slot | None:
        """None if the value is not written in the project, or is only a part of what is."""
        stack, level = evaluation.stack, level_of(offer, evaluation)
        if offer.tier is Tier.MODULE_FILE:
            document, module = offer.where.document, evaluation.module
            is_ours = module and module.folder and not module.checkout
            return Slot(self.module_file(document.path), offer.name) if is_ours and document and document.path else None
        if stack is None or level is None:
            return None
        if offer.file_key:
            file, key = offer.file_key
            holder = self.source(next(each for each in level.spec.vars_from if each.value_file() == file), None)
            return Slot(holder, key) if holder else None
        if offer.value.key in self._object_keys:
            found, key = self._object_keys[offer.value.key]
            holder = self._data_map(found)
            return Slot(holder, key) if holder else None
        entries = self.entries(level, stack) if is_entry(offer, level) else None
        if entries and offer.tier is Tier.VARIABLES:
            return Slot(EnvironmentEntries(entries.path, entries.spec), PREFIX + offer.name)
        return Slot(entries, offer.name) if entries else None

    def _manifest(self, where: Location, name: str) -> Manifest | None:
        if (where, name) not in self._manifests:
            self._manifests[where, name] = manifest_at(where, name)
        return self._manifests[where, name]

    def _data_map(self, found: DataObject) -> DataMap | None:
        manifest = self._manifest(found.where, found.name)
        return manifest and DataMap(manifest.file, manifest, f"{found.kind} {found.name}")

    @cached_property
    def _object_keys(self) -> dict[Location | None, tuple[DataObject, str]]:
        objects = (found for named in self._project.objects.values() for found in named.values())
        return {value.key: (found, key) for found in objects for key, value in found.entries.items() if value.key}

    @cached_property
    def _varying(self) -> dict[Location, set[str]]:
        first: dict[Location, Stack] = {}
        varying: dict[Location, set[str]] = {}
        for stack in self._project.stacks.values():
            if stack.origin:
                model = first.setdefault(stack.origin.where, stack)
                differing = stack.labels.items() ^ model.labels.items()
                varying.setdefault(stack.origin.where, set()).update(key for key, _ in differing)
        return varying

    @cached_property
    def _takers(self) -> dict[tuple[str | None, str], list[Stack]]:
        takers: dict[tuple[str | None, str], list[Stack]] = {}
        for stack in self._project.select():
            for level in self.levels(stack):
                if level.is_layer:
                    takers.setdefault((self.layer_of(level, stack).metadata.namespace, level.name), []).append(stack)
        return takers

    @cached_property
    def _readers(self) -> dict[Path | DataMap, set[str]]:
        """By file, by module's folder, and by ConfigMap or Secret."""
        readers: dict[Path | DataMap, set[str]] = {}
        inputs: dict[tuple[Level, str | None], list[Path | DataMap]] = {}
        for stack in self._project.stacks.values():
            for level in self.levels(stack):
                if (level, stack.namespace) not in inputs:
                    inputs[level, stack.namespace] = list(self._inputs(level, stack))
                for each in inputs[level, stack.namespace]:
                    readers.setdefault(each, set()).add(stack.id)
        return readers

    def _inputs(self, level: Level, stack: Stack) -> Iterator[Path | DataMap]:
        where = self.layer_of(level, stack).at() if level.is_layer else stack.spec.at()
        if where.document and where.document.path:
            yield self._files.real(where.document.path)
        yield from value_files(level.spec)
        for kind, name in object_references(level.spec):
            if holder := self.data_map(kind, name, stack.namespace):
                yield from (holder, holder.path)
        if not level.is_layer and (module := stack.spec.module) and module.path:
            folder = self._files.real(module.local_path(module.path))
            yield folder
            names = [entry.name for entry in self._files.entries(folder)] if self._files.is_folder(folder) else []
            yield from (self._files.real(folder / name) for name in names if load_order(name))


def is_written(stack: Stack) -> bool:
    """Whether it has a manifest of its own."""
    return not (stack.origin or stack.discovered)


def is_entry(offer: Offer, level: Level) -> bool:
    """Whether the layer or stack gives it by name, and not through a source."""
    spec = level.spec
    names = [entry.at("name") for entry in spec.vars]
    names += [entry.at("name") for group in spec.variables for entry in group.env]
    return bool(offer.inline or offer.template) or offer.named_at in names


def level_of(offer: Offer, evaluation: Evaluation) -> Level | None:
    return next((level for level in evaluation.levels if level.label == offer.supplier), None)
