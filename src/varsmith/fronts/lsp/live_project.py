"""A project that changes in place, so that an edit of one manifest drops only the results that read it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, ValuesView
from pathlib import Path
from typing import Any, TypeVar

from varsmith.fronts.lsp.buffers import file_of
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Project, Stack

_K = TypeVar("_K", bound=Hashable)
_V = TypeVar("_V")


class _LiveMapping(Mapping[_K, _V]):
    """Whatever is being computed depends on each key that it looks up, or on all of them if it iterates."""

    def __init__(self, essence: Callable[[_V], object] = lambda item: item) -> None:
        """Two items with the same `essence` give the same results."""
        self._essence = essence
        self._items: Mapping[_K, _V] = {}
        self._lookups: Cache[_K, None] = Cache()
        self._iterations: Cache[None, None] = Cache()

    def become(self, items: Mapping[_K, _V]) -> None:
        earlier, self._items = self._items, items
        kept = earlier.keys() & items.keys()
        changed = [key for key in kept if earlier[key] != items[key] and self._differ(earlier[key], items[key])]
        for key in (*changed, *(earlier.keys() ^ items.keys())):
            self._iterations.drop(None)
            self._lookups.drop(key)

    def __getitem__(self, key: _K) -> _V:
        self._lookups.get(key, lambda: None)
        return self._items[key]

    def __iter__(self) -> Iterator[_K]:
        return iter(self._whole())

    def __len__(self) -> int:
        return len(self._whole())

    def items(self) -> ItemsView[_K, _V]:
        return self._whole().items()

    def values(self) -> ValuesView[_V]:
        return self._whole().values()

    def _differ(self, one: _V, other: _V) -> bool:
        return self._essence(one) != self._essence(other)

    def _whole(self) -> Mapping[_K, _V]:
        self._iterations.get(None, lambda: None)
        return self._items


class LiveProject:
    """A document that is half typed counts as it last was, so that all that relies on it does not turn red."""

    def __init__(self, root: Path) -> None:
        self.loaded = self.whole = Project(root)  # as the files are, and with those earlier documents
        fields = self.loaded._asdict()
        self._mappings: dict[str, Any] = {name: _LiveMapping() for name in fields if isinstance(fields[name], Mapping)}
        self._mappings["stacks"] = _LiveMapping(_essence_of)
        self.view = self.loaded._replace(**self._mappings, indexes=Cache())

    def become(self, project: Project) -> None:
        self.loaded, self.whole = project, _with_lost_documents(project, self.whole)
        for name, mapping in self._mappings.items():
            mapping.become(getattr(self.whole, name))


def _essence_of(stack: Stack) -> object:
    """A spec that is discovered, generated or rendered is made anew at each loading, from the same text."""
    return stack._asdict() | {"spec": None if stack.discovered else stack.spec.at()}


def _with_lost_documents(project: Project, earlier: Project) -> Project:
    faulty = {file_of(problem.location) for problem in project.problems} - {None}
    if not faulty:
        return project
    stacks = {
        key: stack
        for key, stack in earlier.stacks.items()
        if key not in project.stacks and file_of(stack.spec.at()) in faulty
    }
    layers = {
        key: layer
        for key, layer in earlier.layers.items()
        if key not in project.layers and file_of(layer.at()) in faulty
    }
    objects = {
        key: twins
        for key, twins in earlier.objects.items()
        if key not in project.objects and any(file_of(each.where) in faulty for each in twins.values())
    }
    return project._replace(
        stacks={**project.stacks, **stacks}, layers={**project.layers, **layers}, objects={**project.objects, **objects}
    )
