"""A stack's inputs in the cluster: its manifest, the layers that it takes, and the ConfigMaps and Secrets they read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from varsmith.core.sources.context import Context
from varsmith.core.sources.objects import read_named
from varsmith.core.sources.reading import ABSENT
from varsmith.fronts.operator.reads import Snapshot
from varsmith.language.places import NOWHERE
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.references import object_references
from varsmith.providers.kubernetes.client import Json, KubernetesClient
from varsmith.providers.kubernetes.project import VAR_LAYER, as_document, selector_only

Reference = tuple[str, str]  # a kind and a name, in the stack's namespace
Depends = Callable[[Stack, set[Reference]], None]


class Inputs(NamedTuple):
    stamp: int  # differs if any of them does
    present: frozenset[Reference]
    absent: frozenset[Reference]  # the ConfigMaps and Secrets that are named, and do not exist
    layers: frozenset[str]  # all in the namespace, taken or not

    def gone_since(self, earlier: Inputs) -> list[Reference]:
        """What was deleted. An input that a manifest has only stopped naming is not among it."""
        return sorted(
            (kind, name)
            for kind, name in earlier.present
            if (kind, name) in self.absent or (kind == VAR_LAYER.name and name not in self.layers)
        )


class _Layers(NamedTuple):
    project: Project
    stamps: dict[str, Hashable]
    names: frozenset[str]
    faults: dict[str, VarsmithError]


def manifest_stamp(body: Mapping[str, Any]) -> Hashable:
    """Changes with the spec, the labels and the start of a deletion, but not with the status or an annotation."""
    metadata = body["metadata"]
    labels = frozenset((metadata.get("labels") or {}).items())
    return metadata.get("uid"), metadata.get("generation"), metadata.get("deletionTimestamp"), labels


def read_inputs(body: Json, stack: Stack, context: Context, snapshot: Snapshot, depends: Depends) -> Inputs:
    """Reads them all into the snapshot, and adds the layers to the project. `depends` hears of each before that."""
    assert context.project
    project, namespace = context.project, stack.namespace or ""
    taken, objects = set(stack.spec.layers), set[Reference]()
    try:
        layers = snapshot.once((VAR_LAYER.name, namespace), lambda: _read_layers(context.cluster(), namespace))
        project.layers = layers.project.layers
        with suppress(VarsmithError):  # evaluation will tell of a missing layer
            levels = project.levels(stack)
            taken |= {holder.label.removeprefix("layer ") for holder in levels if holder.is_layer}
            objects = {reference for holder in levels for reference in object_references(holder.spec)}
    finally:
        depends(stack, objects | {(VAR_LAYER.name, name) for name in taken})
    if faulty := sorted(layers.faults.keys() & taken):
        raise VarsmithError(*(problem for name in faulty for problem in layers.faults[name].problems))
    stamps = {(VAR_LAYER.name, name): layers.stamps[name] for name in taken & layers.names}
    for kind, name in objects:
        if (stamp := _object_stamp(kind, name, context, namespace)) is not None:
            stamps[kind, name] = stamp
    whole = hash((manifest_stamp(body), frozenset(stamps.items())))
    return Inputs(whole, frozenset(stamps), frozenset(objects - stamps.keys()), layers.names)


def _read_layers(kube: KubernetesClient, namespace: str) -> _Layers:
    """A faulty layer is there with its selector alone, so that its fault falls only on the stacks that take it."""
    project, stamps, faults = Project(None), {}, {}
    for body in kube.list(VAR_LAYER, namespace):
        name = body["metadata"]["name"]
        stamps[name] = manifest_stamp(body)
        try:
            project.add(as_document(VAR_LAYER, body))
        except VarsmithError as cause:
            faults[name] = cause
            project.add(selector_only(body))
    return _Layers(project, stamps, frozenset(stamps), faults)


def _object_stamp(kind: str, name: str, context: Context, namespace: str) -> Hashable:
    """Of its data alone, since tools that sync Secrets touch their metadata often. None if it does not exist."""
    try:
        entries = read_named(kind, name, context, namespace, NOWHERE).values
    except VarsmithError as cause:  # the snapshot keeps the failure for whoever needs the object
        return None if cause.code in ABSENT else cause.code
    return frozenset((key, each.text) for key, each in entries.items() if isinstance(each, Value))
