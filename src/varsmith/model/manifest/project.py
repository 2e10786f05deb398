"""A project: its stacks, its layers, and which layers each stack takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.language.places import Location, real_path
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.manifest.faults import Doubt
from varsmith.model.manifest.inheritance import carries_settings, inherited
from varsmith.model.manifest.layer_index import LayerIndex
from varsmith.model.manifest.objects import SHARED_NAMESPACE, DataObject
from varsmith.model.manifest.references import value_files
from varsmith.model.manifest.schema import BackendFiles, ClusterVarLayer, LevelSpec, StackSpec, VarLayer
from varsmith.model.manifest.selectors import matches, parse_selector
from varsmith.model.manifest.unread import PartlyRead

if TYPE_CHECKING:
    from varsmith.model.discovered import DiscoveredStack, Discovery

STACK_PRIORITY = 100

BackendReader = Callable[[Path, Location], Mapping[str, Value]]  # takes a file, and the place that names it


class Order(Enum):
    """Which `dependsOn` entries count."""

    ALL = auto()
    NAMESPACE = auto()  # the project holds one namespace of a cluster, so a cluster layer's cannot be followed
    NONE = auto()

    def counts(self, level: Level) -> bool:
        return self is Order.ALL or (self is Order.NAMESPACE and not level.is_cluster)


class Level(NamedTuple):
    """A layer or the stack itself, in its place in one stack's order of precedence."""

    name: str
    spec: LevelSpec
    priority: int
    is_layer: bool = False
    by_selector: bool = False
    is_cluster: bool = False  # it is a ClusterVarLayer

    @property
    def label(self) -> str:
        if self.is_cluster:
            return f"cluster layer {self.name}"
        return f"layer {self.name}" if self.is_layer else f"stack {self.name}"

    @property
    def rank(self) -> float:
        """At equal priority, a namespace's layer wins."""
        return self.priority - 0.5 if self.is_cluster else self.priority

    def home(self, namespace: str | None) -> str | None:
        """Where its ConfigMaps and Secrets are, for a stack of this namespace."""
        return SHARED_NAMESPACE if self.is_cluster else namespace


class Origin(NamedTuple):
    """The set that made a stack."""

    name: str
    where: Location
    match: str

    def explains(self, problem: Problem) -> bool:
        """Whether the error is one that the match may have caused. One in a var file speaks for itself."""
        in_manifest = problem.location.document is self.where.document
        return problem.severity == "error" and (in_manifest or problem.code in ("missing", "no-module", "not-found"))

    def told_in(self, problem: Problem) -> Problem:
        told = f"Set {self.name} ({self.where}) makes the stack from {self.match}."
        return problem._replace(hint=f"{problem.hint}\n{told}".lstrip())


class Stack(NamedTuple):
    name: str
    namespace: str | None
    labels: dict[str, str]
    spec: StackSpec
    discovered: DiscoveredStack | None = None  # if no manifest holds it
    faults: Sequence[Problem] = ()  # of the templates in its settings, which are then left as they are written
    origin: Origin | None = None

    @property
    def id(self) -> str:
        return f"{self.namespace or 'default'}/{self.name}"

    @property
    def title(self) -> str:
        return self.name if self.namespace in (None, "default") else self.id

    @property
    def owner(self) -> str:
        return self.spec.owner or self.id


class Project(NamedTuple):
    root: Path | None  # None for a project read from a cluster
    files: Sequence[Path] = ()  # its manifests
    stacks: Mapping[str, Stack] = {}  # by id
    layers: Mapping[tuple[str | None, str], VarLayer] = {}  # by namespace and name
    objects: Mapping[tuple[str, str], Mapping[str | None, DataObject]] = {}  # by kind and name, then namespace
    problems: Sequence[Problem] = ()  # of the documents that it lacks, since they could not be read
    discovery: Discovery | None = None  # if it has no manifest
    doubts: Sequence[Doubt] = ()
    cluster_layers: Mapping[str, ClusterVarLayer] = {}
    namespaces: Mapping[str, Mapping[str, str]] = {}  # the labels of those that are known
    order: Order = Order.ALL
    indexes: Cache[int, LayerIndex] | None = None  # by the `id` of `layers`, since a copy may be given others
    found_at: Sequence[Path] = ()  # where its manifests, or the links to them, lie

    def __repr__(self) -> str:
        return f"<Project at {self.root}>"  # its manifests may hold secrets

    @property
    def partly_read(self) -> PartlyRead | None:
        return self.stacks if isinstance(self.stacks, PartlyRead) else None

    def find(self, name: str) -> Stack | None:
        if found := self.stacks.get(name) or self.stacks.get(f"default/{name}"):
            return found
        partly = self.partly_read
        candidates = partly.at_hand if partly is not None and name == partly.name else self.stacks
        named = [stack for stack in candidates.values() if stack.name == name]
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
        chosen = {stack.id: stack for stack in map(self.stack, names)} if names else self._in_focus()
        wanted = parse_selector(selector or "")
        stacks = [chosen[key] for key in sorted(chosen) if matches(wanted, chosen[key].labels)]
        if selector and not stacks:
            raise failure("usage", f'no stack matches the selector "{selector}"')
        return stacks

    def _in_focus(self) -> Mapping[str, Stack]:
        if self.discovery is None:
            return self.stacks
        return {stack.id: stack for stack in (self.stack(each.name) for each in self.discovery.in_focus)}

    def stacks_using(self, folder: Path, files: Files) -> list[Stack]:
        """Those whose module is this resolved folder."""
        return [
            stack
            for stack in self.stacks.values()
            if (module := stack.spec.module) and module.path and files.real(module.local_path(module.path)) == folder
        ]

    def value_files(self) -> frozenset[Path]:
        """Every file that any manifest reads values from or writes them to, and the manifests themselves."""
        specs = [*(stack.spec for stack in self.stacks.values()), *self.layer_specs()]
        if any(spec.waiting for spec in self.layer_specs()):
            for stack in self.stacks.values():
                with suppress(VarsmithError):  # that stack's own fault
                    specs += [level.spec for level in self.levels(stack) if level.is_layer]
        named = [path for spec in specs for path in (*value_files(spec), *spec.from_files.paths)]
        return frozenset([*self.files, *named])

    def layer_specs(self) -> list[LevelSpec]:
        return [layer.spec for group in (self.layers, self.cluster_layers) for layer in group.values()]

    def data_object(self, kind: str, name: str, namespace: str | None) -> DataObject | None:
        named = self.objects.get((kind, name), {})
        if namespace == SHARED_NAMESPACE:
            shared = [each for each in named.values() if each.is_shared]
            if shared[1:]:
                message = f"{kind} {name} is labelled as shared in several namespaces"
                raise failure("manifest", message, shared[1].where, f"It is also at {shared[0].where}.")
            return shared[0] if shared else None
        only = next(iter(named.values())) if namespace is None and len(named) == 1 else None
        return named.get(namespace or "default") or named.get(None) or only

    def refuse_doubts(self, stack: Stack) -> None:
        if problems := [each for doubt in self.doubts if doubt.bears_on(stack.labels) for each in doubt.problems]:
            raise VarsmithError(*problems)

    def with_settings_rendered(self, read_backend: BackendReader | None = None) -> Project:
        """Once it has all its layers, whose settings each stack then takes in.

        A setting that needs a stack's values stays `waiting`, until its evaluation. With no `read_backend`,
        `backendFiles` are not read.
        """
        inherits = any(map(carries_settings, self.layer_specs()))
        stacks = dict(self.stacks)
        for key, stack in self.stacks.items():
            written = stack.spec.written
            merges = inherits or bool(written.backend_files or written.backend_type)
            if not (merges or written.waiting):
                continue
            stack = stack._replace(spec=written, faults=())
            try:
                if written.waiting:
                    from varsmith.model.manifest.settings import stack_rendered

                    stack = stack_rendered(stack, self._written_levels)
                stacks[key] = self._inheriting(stack, read_backend) if merges else stack
            except VarsmithError as cause:
                stacks[key] = stack._replace(faults=cause.problems)
        return self._replace(stacks=stacks)

    def _inheriting(self, stack: Stack, read_backend: BackendReader | None) -> Stack:
        levels = self.levels(stack)
        named = [(level.spec, name) for level in levels for name in level.spec.backend_files or ()]
        settings: dict[str, Value] = {}
        if read_backend:
            for spec, name in named:
                settings |= read_backend(spec.local_path(name), spec.at("backendFiles"))
        paths = tuple(real_path(spec.local_path(name)) for spec, name in named)
        return stack._replace(spec=inherited(levels, BackendFiles(paths, settings)))

    def levels(self, stack: Stack) -> list[Level]:
        """Weakest first, with the layers' settings rendered for this stack."""
        if stack.faults:
            raise VarsmithError(*stack.faults)
        levels = self._written_levels(stack)
        if not any(level.is_layer and level.spec.waiting for level in levels):
            return levels
        from varsmith.model.manifest.settings import layers_rendered

        return layers_rendered(stack, levels)

    def _written_levels(self, stack: Stack) -> list[Level]:
        self.refuse_doubts(stack)
        visible = self._layer_index().seen_from(stack.namespace or "default")
        named = dict.fromkeys(stack.spec.layers)
        of_cluster = self._cluster_levels(stack, [name for name in named if name not in visible.specs])
        for name in named:
            if name not in visible.specs and all(level.name != name for level in of_cluster):
                at = stack.spec.at("layers")
                raise failure("manifest", f'there is no layer "{name}"', at, did_you_mean(name, visible.specs))
        selected = [name for name in visible.selectors.matching(stack.labels) if name not in named]
        layers = [
            Level(name, spec, spec.priority, True, name not in named)
            for name in (*selected, *named)
            if (spec := visible.specs.get(name))
        ]
        own = Level(stack.title, stack.spec.own, STACK_PRIORITY)
        levels = sorted([*of_cluster, *layers, own], key=lambda each: each.rank)
        if of_cluster:
            from varsmith.model.manifest.cluster_layers import overridden_guards

            if problems := list(overridden_guards(levels)):
                raise VarsmithError(*problems)
        return levels

    def _layer_index(self) -> LayerIndex:
        if self.indexes is None:
            return LayerIndex(self.layers)
        return self.indexes.get(id(self.layers), lambda: LayerIndex(self.layers))

    def _cluster_levels(self, stack: Stack, named: Sequence[str]) -> list[Level]:
        """Naming one that selects the stack anyway does not move it among the others."""
        if not self.cluster_layers:
            return []
        from varsmith.model.manifest.cluster_layers import takes_namespace, takes_stack

        specs = {name: layer.spec for name, layer in sorted(self.cluster_layers.items())}
        selected = [name for name, spec in specs.items() if takes_stack(spec, stack.labels)]
        return [
            Level(name, specs[name], specs[name].priority, True, name in selected, is_cluster=True)
            for name in dict.fromkeys([*selected, *named])
            if name in specs
            and takes_namespace(specs[name].namespace_selector, stack.namespace or "default", self.namespaces)
        ]
