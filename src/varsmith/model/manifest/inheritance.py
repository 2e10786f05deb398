"""What a stack takes from its layers besides values: its module, its state and its targets."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from varsmith.language.values.value import Value
from varsmith.model.manifest.schema import BackendFiles, LevelSpec, StackSpec
from varsmith.model.manifest.targets import TargetEntry

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level

# By attribute, the fields of which the strongest level's counts.
_REPLACED = {
    "module": "module",
    "workspace": "workspace",
    "backend_type": "backendType",
    "state_from_pipeline": "stateFromPipeline",
}


def carries_settings(spec: LevelSpec) -> bool:
    adds_up = spec.targets or spec.backend_config or spec.backend_files
    return bool(adds_up) or any(getattr(spec, name) is not None for name in _REPLACED)


def inherited(levels: Sequence[Level], from_files: BackendFiles) -> StackSpec:
    """The stack's own spec, with the settings of all of its levels. Each still knows the line that holds it."""
    own = next(level.spec for level in levels if not level.is_layer)
    assert isinstance(own, StackSpec)
    specs = [level.spec for level in levels]
    fields: dict[str, Any] = {
        "targets": _targets(specs),
        "backend_config": {**from_files.settings},
    }
    nodes: dict[str, Value] = {}
    for spec in specs:
        fields |= {name: getattr(spec, name) for name in _REPLACED if getattr(spec, name) is not None}
        fields["backend_config"] |= spec.backend_config
        written = (*_REPLACED.values(), "targets", "backendConfig")
        nodes |= {field: node for field in written if (node := spec.node.find([field])) and not node.null}
    merged = own.replaced(**fields)
    unused = set(overridden_texts(levels))
    merged.__dict__.update(
        own=own,
        from_files=from_files,
        node=Value({**_entries(own.node), **nodes}, own.node.where),
        waiting=own.waiting.union(*(spec.waiting - unused for spec in specs)),
    )
    if merged.backend_type == "local" and merged.module and merged.module.path:
        folder = merged.module.local_path(merged.module.path)
        merged.backend_config = _anchored(merged.backend_config, folder, merged.waiting)
    return merged


def _targets(specs: Sequence[LevelSpec]) -> list[TargetEntry]:
    """They add up, unless one says that it stands over a weaker level's."""
    entries: list[TargetEntry] = []
    for spec in specs:
        weaker, entries = entries, []
        for entry in spec.targets:
            for other in weaker:
                if merged := entry.spec.over(other.spec):
                    weaker.remove(other)
                    entry = entry.replaced(spec=merged)
                    break
            entries.append(entry)
        entries = [*weaker, *entries]
    return entries


def overridden_texts(levels: Sequence[Level]) -> Iterator[Value]:
    """Those in the layers' settings that a stronger level replaces. They need not be fit for this stack."""
    replaced: set[tuple[str, ...]] = set()
    for level in reversed(levels):
        spec = level.spec
        paths: list[tuple[str, ...]] = [(field,) for name, field in _REPLACED.items() if getattr(spec, name)]
        paths += [("backendConfig", key) for key in spec.backend_config]
        if level.is_layer and spec.waiting:
            for node in filter(None, (spec.node.find(path) for path in paths if path in replaced)):
                yield from _leaves(node)
        replaced.update(paths)


def _leaves(value: Value) -> Iterator[Value]:
    yield value
    for part in value.parts:
        yield from _leaves(part)


def _entries(node: Value) -> Mapping[str, Value]:
    return node.data if isinstance(node.data, dict) else {}


def _anchored(config: Mapping[str, Value], folder: Path, waiting: frozenset[Value]) -> dict[str, Value]:
    """A module that is given its backend runs in a stand-in for its folder, which is no place for a state."""
    anchored = dict(config)
    for name in ("path", "workspace_dir"):
        if (value := config.get(name)) and value.text and value not in waiting:
            anchored[name] = Value(os.path.normpath(folder / value.text), value.where, key=value.key)
    return anchored
