"""Reading a layer or a stack: its fields, and any templates among them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from varsmith.language.problems import Problem, VarsmithError, error
from varsmith.language.values.value import Value
from varsmith.model.manifest.decode import decode, decode_field
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.schema import ClusterVarLayer, LevelSpec, VarLayer, VarStack
from varsmith.model.manifest.sources import OutputsSource

_M = TypeVar("_M", VarLayer, ClusterVarLayer, VarStack)


def decode_level(document: Value, kind: type[_M], kinds: Kinds) -> _M:
    node = document.find(["spec"]) or Value(None)
    manifest: _M
    if not _may_hold_templates(node):
        manifest = decode(document, kind, kinds)
    else:
        from varsmith.model.manifest.templates import Templates, find_settings

        settings = find_settings(node)
        manifest = decode(document, kind, kinds, settings.keys())
        templates = Templates(manifest.spec, settings, partial(decode_field, type(manifest.spec), kinds))
        manifest.spec.__dict__.update(templates=templates, waiting=frozenset(settings))
    manifest.spec.__dict__["metadata"] = manifest.metadata.node
    if problems := [*_named_twice(manifest.spec), *_misplaced(manifest.spec)]:
        raise VarsmithError(*problems)
    return manifest


def _may_hold_templates(spec: Value) -> bool:
    pending = [spec]
    while pending:
        data = pending.pop().data
        if isinstance(data, str):
            if "${" in data or "%{" in data:
                return True
        elif isinstance(data, dict):
            if "computed" in data or "locals" in data:
                return True
            pending += data.values()
        elif isinstance(data, list):
            pending += data
    return False


def _named_twice(spec: LevelSpec) -> Iterator[Problem]:
    if not (spec.values or spec.computed):
        return
    first = {entry.name: ("vars", entry.at("name")) for entry in spec.vars}
    for field, entries in (("values", spec.values), ("computed", spec.computed)):
        for name, value in entries.items():
            where = value.key or value.where
            other, other_place = first.setdefault(name, (field, where))
            if other != field:
                message = f'"{name}" is in both {other} and {field}'
                yield error("manifest", message, where, f"The other is at {other_place}. Keep one.")


def _misplaced(spec: LevelSpec) -> Iterator[Problem]:
    for source in spec.vars_from:
        if isinstance(source, OutputsSource) and source.mock and source.stack is None:
            yield error("manifest", '"mock" is for the outputs of a `stack`', source.at("mock"))
    for group in spec.variables:
        for entry in group.env:
            if entry.computed is not None and (entry.node.find(["value"]) or entry.value_from):
                yield error("manifest", 'an entry of "env" takes one of value, valueFrom and computed', entry.at())
    for option in spec.task_options:
        for entry in option.env:
            if entry.computed is not None:
                message = '"computed" is for the entries of `variables`, not of `taskOptions`'
                yield error("manifest", message, entry.at("computed"))
