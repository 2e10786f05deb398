"""A project's layers, arranged so that a stack finds its own without looking at the rest."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import LayerSpec, VarLayer
from varsmith.model.manifest.selectors import SelectorIndex


class VisibleLayers(NamedTuple):
    specs: Mapping[str, LayerSpec]  # by name
    selectors: SelectorIndex


class LayerIndex:
    def __init__(self, layers: Mapping[tuple[str | None, str], VarLayer]) -> None:
        self._layers = layers  # held, so that no other mapping gets its `id`
        self._written: dict[str | None, dict[str, LayerSpec]] = {}
        for (namespace, name), layer in layers.items():
            self._written.setdefault(namespace, {})[name] = layer.spec
        self._visible: dict[str | None, VisibleLayers] = {}

    def seen_from(self, namespace: str) -> VisibleLayers:
        """A layer that names no namespace serves them all, unless one has its own of that name."""
        scope = namespace if namespace in self._written else None
        if scope not in self._visible:
            specs = self._written.get(None, {}) | self._written.get(scope, {})
            selectors = {name: spec.selector for name, spec in specs.items() if spec.selector}
            self._visible[scope] = VisibleLayers(specs, SelectorIndex(selectors))
        return self._visible[scope]
