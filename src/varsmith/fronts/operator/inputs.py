"""A stack's inputs in the cluster: its manifest, the layers that it takes, and the ConfigMaps and Secrets they read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from varsmith.core.sources.reading import ABSENT
from varsmith.fronts.operator.resources import CLUSTER, StackKey, key_of, manifest_stamp
from varsmith.fronts.operator.snapshot import ClusterSnapshot
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.cluster_layers import takes_namespace, takes_stack
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.objects import SHARED_NAMESPACE
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.references import object_references
from varsmith.model.manifest.selectors import matches
from varsmith.providers.kubernetes.client import Json
from varsmith.providers.kubernetes.project import CLUSTER_VAR_LAYER, VAR_LAYER, VAR_STACK, as_document


class Reference(NamedTuple):
    """An object in the stack's namespace, a ClusterVarLayer, or an object that one of those reads."""

    kind: str
    name: str
    is_shared: bool = False

    @property
    def is_layer(self) -> bool:
        return self.kind in (VAR_LAYER.name, CLUSTER_VAR_LAYER.name)


OnReferences = Callable[[Stack, set[Reference]], None]


class Inputs(NamedTuple):
    stamp: int  # differs if any of them does
    present: frozenset[Reference]
    absent: frozenset[Reference]  # the ConfigMaps and Secrets that are named, and do not exist
    layers: frozenset[Reference]  # all of the namespace and of the cluster, taken or not
    taken: Mapping[Reference, Hashable]  # the stamps of the layers that it takes
    other_stamp: int  # differs if anything does but the contents of those layers
    layers_since: float  # when a read, for any stack, first showed all of those as they are

    def gone_since(self, earlier: Inputs) -> list[Reference]:
        """What was deleted. An input that a manifest has only stopped naming is not among it."""
        return sorted(
            each for each in earlier.present if each in self.absent or (each.is_layer and each not in self.layers)
        )


class ReadStack(NamedTuple):
    stack: Stack
    project: Project  # of this stack, and its namespace's layers
    inputs: Inputs


class Manifests:
    """Each stack's manifest, decoded once for as long as it stays the same."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self._decoded: dict[StackKey, tuple[Hashable, Project]] = {}

    def project_of(self, body: Json) -> Project:
        key, stamp = key_of(body), manifest_stamp(body)
        if key not in self._decoded or self._decoded[key][0] != stamp:
            builder = ProjectBuilder(self._kinds)
            builder.add(as_document(VAR_STACK, body))
            self._decoded[key] = (stamp, builder.build())
        return self._decoded[key][1]

    def forget(self, key: StackKey) -> None:
        self._decoded.pop(key, None)


def read_stack(body: Json, manifests: Manifests, snapshot: ClusterSnapshot, on_references: OnReferences) -> ReadStack:
    """Reads all its inputs into the snapshot. `on_references` hears of the objects before they are read."""
    key, project = key_of(body), manifests.project_of(body)
    stack = project.stack(str(key))
    taken, objects = _named_layers(stack), set[Reference]()
    try:
        scopes = {VAR_LAYER.name: snapshot.layers(key.namespace), CLUSTER_VAR_LAYER.name: snapshot.layers(CLUSTER)}
        project = snapshot.with_layers(project, key.namespace).with_settings_rendered()
        stack = project.stack(str(key))
        taken = _named_layers(stack)
        try:
            levels = project.levels(stack)
        except VarsmithError:  # evaluation will tell of it
            taken |= _selecting_layers(project, stack)
        else:
            taken = {layer_of(level) for level in levels if level.is_layer}
            objects = {Reference(*each, level.is_cluster) for level in levels for each in object_references(level.spec)}
    finally:
        on_references(stack, objects | taken)
    if faults := [
        scopes[each.kind].faults[each.name] for each in sorted(taken) if each.name in scopes[each.kind].faults
    ]:
        raise VarsmithError(*(problem for fault in faults for problem in fault.problems))
    layers = {Reference(kind, name): stamp for kind, scope in scopes.items() for name, stamp in scope.stamps.items()}
    taken_stamps = {each: layers[each] for each in taken & layers.keys()}
    stamps = {}
    for reference in objects:
        if (stamp := _object_stamp(reference, snapshot, key.namespace)) is not None:
            stamps[reference] = stamp
    other = hash((manifest_stamp(body), frozenset(stamps.items()), frozenset(taken_stamps)))
    inputs = Inputs(
        stamp=hash((other, frozenset(taken_stamps.items()))),
        present=frozenset([*stamps, *taken_stamps]),
        absent=frozenset(objects - stamps.keys()),
        layers=frozenset(layers),
        taken=taken_stamps,
        other_stamp=other,
        layers_since=max((scopes[each.kind].known_since[each.name] for each in taken_stamps), default=0),
    )
    return ReadStack(stack, project, inputs)


def layer_of(level: Level) -> Reference:
    return Reference(CLUSTER_VAR_LAYER.name if level.is_cluster else VAR_LAYER.name, level.name)


def _named_layers(stack: Stack) -> set[Reference]:
    return {Reference(VAR_LAYER.name, name) for name in stack.spec.layers}


def _selecting_layers(project: Project, stack: Stack) -> set[Reference]:
    namespace = stack.namespace or "default"
    of_namespace = (
        Reference(VAR_LAYER.name, name)
        for (_, name), layer in project.layers.items()
        if layer.spec.selector and matches(layer.spec.selector, stack.labels)
    )
    of_cluster = (
        Reference(CLUSTER_VAR_LAYER.name, name)
        for name, layer in project.cluster_layers.items()
        if name in stack.spec.layers or takes_stack(layer.spec, stack.labels)
        if takes_namespace(layer.spec.namespace_selector, namespace, project.namespaces)
    )
    return {*of_namespace, *of_cluster}


def _object_stamp(reference: Reference, snapshot: ClusterSnapshot, namespace: str) -> Hashable:
    """Of its data alone, since tools that sync Secrets touch their metadata often. None if it does not exist."""
    home = SHARED_NAMESPACE if reference.is_shared else namespace
    try:
        entries = snapshot.data_object(reference.kind, reference.name, home).entries
    except VarsmithError as cause:  # the snapshot keeps the failure for whoever needs the object
        return None if cause.code in ABSENT else cause.code
    return frozenset((key, value.text) for key, value in entries.items())
