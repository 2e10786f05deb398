"""A stack's inputs in the cluster: its manifest, the layers that it takes, and the ConfigMaps and Secrets they read."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import NamedTuple

from varsmith.core.sources.reading import ABSENT
from varsmith.fronts.operator.resources import key_of, manifest_stamp
from varsmith.fronts.operator.snapshot import ClusterSnapshot
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.references import object_references
from varsmith.providers.kubernetes.client import Json
from varsmith.providers.kubernetes.project import VAR_LAYER, VAR_STACK, as_document


class Reference(NamedTuple):
    """An object in the stack's namespace."""

    kind: str
    name: str


OnReferences = Callable[[Stack, set[Reference]], None]


class Inputs(NamedTuple):
    stamp: int  # differs if any of them does
    present: frozenset[Reference]
    absent: frozenset[Reference]  # the ConfigMaps and Secrets that are named, and do not exist
    layers: frozenset[str]  # all in the namespace, taken or not

    def gone_since(self, earlier: Inputs) -> list[Reference]:
        """What was deleted. An input that a manifest has only stopped naming is not among it."""
        return sorted(
            each
            for each in earlier.present
            if each in self.absent or (each.kind == VAR_LAYER.name and each.name not in self.layers)
        )


class ReadStack(NamedTuple):
    stack: Stack
    project: Project  # of this stack, and its namespace's layers
    inputs: Inputs


def read_stack(body: Json, snapshot: ClusterSnapshot, on_references: OnReferences) -> ReadStack:
    """Reads all its inputs into the snapshot. `on_references` hears of the objects before they are read."""
    key, builder = key_of(body), ProjectBuilder(snapshot.kinds)
    builder.add(as_document(VAR_STACK, body))
    project = builder.build()
    stack = project.stack(str(key))
    taken, objects = set(stack.spec.layers), set[Reference]()
    try:
        layers = snapshot.layers(key.namespace)
        project = project._replace(layers=layers.manifests).with_settings_rendered()
        stack = project.stack(str(key))
        taken = set(stack.spec.layers)
        with suppress(VarsmithError):  # evaluation will tell of a missing layer
            levels = project.levels(stack)
            taken |= {level.name for level in levels if level.is_layer}
            objects = {Reference(*each) for level in levels for each in object_references(level.spec)}
    finally:
        on_references(stack, objects | {Reference(VAR_LAYER.name, name) for name in taken})
    if faulty := sorted(layers.faults.keys() & taken):
        raise VarsmithError(*(problem for name in faulty for problem in layers.faults[name].problems))
    stamps = {Reference(VAR_LAYER.name, name): layers.stamps[name] for name in taken & layers.names}
    for reference in objects:
        if (stamp := _object_stamp(reference, snapshot, key.namespace)) is not None:
            stamps[reference] = stamp
    whole = hash((manifest_stamp(body), frozenset(stamps.items())))
    inputs = Inputs(whole, frozenset(stamps), frozenset(objects - stamps.keys()), layers.names)
    return ReadStack(stack, project, inputs)


def _object_stamp(reference: Reference, snapshot: ClusterSnapshot, namespace: str) -> Hashable:
    """Of its data alone, since tools that sync Secrets touch their metadata often. None if it does not exist."""
    try:
        entries = snapshot.data_object(reference.kind, reference.name, namespace).entries
    except VarsmithError as cause:  # the snapshot keeps the failure for whoever needs the object
        return None if cause.code in ABSENT else cause.code
    return frozenset((key, value.text) for key, value in entries.items())
