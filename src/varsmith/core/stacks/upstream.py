"""Other stacks as a source: their outputs where those exist, and unknown values where they do not yet."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Protocol

from varsmith.core.order.graph import Graph
from varsmith.core.sources.modules import Modules
from varsmith.core.sources.reading import Reading
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error, failure
from varsmith.language.values.types import ANY
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import OutputsSource
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.core.sources.state import Outputs, StackState

_NOT_ASKED = ("offline", "unknown")  # the second is for a state whose place only a pipeline knows


class StackStates(Protocol):
    def read(self, stack: Stack) -> StackState:
        """As it is now, wherever the stack runs. One that was never applied has an empty state."""


class Upstream:
    def __init__(
        self, graph: Graph, modules: Modules, states: Callable[[], StackStates], has_run: Callable[[Stack], bool]
    ) -> None:
        """`has_run` tells whether a stack was last applied with its module as it is now."""
        self.graph, self._modules, self._reader, self._has_run = graph, modules, states, has_run
        self._readers: Cache[None, StackStates] = Cache()
        self._states: Cache[str, StackState] = Cache()
        self._declared: Cache[Module, Mapping[str, bool] | None] = Cache()
        self._outputs: Cache[str, Reading] = Cache()

    def state(self, stack: Stack) -> StackState:
        """It is read once, until it is forgotten."""
        self.graph.require_sound(stack)  # opening a state may take values, and those other stacks' outputs
        return self._states.get(stack.id, lambda: self._readers.get(None, self._reader).read(stack))

    def has_state(self, stack: Stack) -> bool:
        return _can_run(stack) and not self.state(stack).is_empty

    def forget(self, stack: Stack) -> None:
        """With all that was made from its outputs."""
        self._states.drop(stack.id)

    def read_by(self, stack: Stack) -> list[Stack]:
        """The stacks whose outputs it reads."""
        ids = (id for link in self.graph.sound_links(stack.id) if link.source for id in link.ids)
        return [self.graph.project.stacks[id] for id in dict.fromkeys(ids)]

    def read(self, source: OutputsSource, namespace: str | None) -> Reading:
        at = source.at("stack")
        stack = self.graph.named(source.stack or "", namespace, at)
        if not _can_run(stack):
            raise failure("source", f"stack {stack.title} has no module, and so no outputs", at)
        try:
            reading = self._outputs.get(stack.id, lambda: self._read(stack))
        except VarsmithError as cause:  # whatever that stack lacks, `optional` must not take it for absent outputs
            first = cause.problems[0]
            message = f"cannot read the outputs of stack {stack.title}: {first.message}"
            raise failure("offline" if first.code == "offline" else "source", message, at, first.hint) from None
        values, notes = dict(reading.values), [note._replace(location=at) for note in reading.notes]
        if self._declared_by(stack) is not None:
            notes += _misspelt_mocks(source, reading)
        elif not values:  # with no module to ask, the names are taken on trust
            names = [*source.mock, *(re.split(r"[.\[:]", entry)[0] for entry in source.vars_keys or ())]
            if not names:
                raise failure("not-found", f"stack {stack.title} has no outputs", at, "Apply it first.")
            values = {name: _awaited(stack, name, sensitive=False) for name in names}
        if source.optional and not reading.notes:
            values = {name: value for name, value in values.items() if not value.unknown}
        mocks = {
            name: mock.as_sensitive(values[name].sensitive) for name, mock in source.mock.items() if name in values
        }
        return reading._replace(values=values, notes=tuple(notes), mocks=mocks)

    def _declared_by(self, stack: Stack) -> Mapping[str, bool] | None:
        from varsmith.model.module.outputs import declared_outputs

        module = self._modules.of_stack(stack)
        return self._declared.get(module, lambda: declared_outputs(module, self._modules.engine)) if module else None

    def _read(self, stack: Stack) -> Reading:
        declared = self._declared_by(stack)
        reading = Reading(f"stack {stack.title}", {}, noun="output", awaits=stack.title)
        try:
            outputs = self.state(stack).outputs
        except VarsmithError as cause:
            if cause.code not in _NOT_ASKED:
                raise
            unread = {name: _awaited(stack, name, sensitive=mark) for name, mark in (declared or {}).items()}
            return reading._replace(values=unread, notes=(cause.problems[0]._replace(severity="warning"),))
        return reading._replace(values=self._as_declared(stack, outputs, declared))

    def _as_declared(self, stack: Stack, outputs: Outputs, declared: Mapping[str, bool] | None) -> dict[str, Value]:
        names = declared if declared is not None else dict.fromkeys(outputs, False)
        # A state leaves out an output that is null, as it does one that was added since.
        are_null = any(name not in outputs for name in names) and self._is_current(stack)
        values = {}
        for name, sensitive in names.items():
            if name in outputs or are_null:
                value = outputs.get(name) or Value(None)
                values[name] = value.relocated(_place(stack, name)).as_sensitive(sensitive)
            else:
                values[name] = _awaited(stack, name, sensitive=sensitive)
        return values

    def _is_current(self, stack: Stack) -> bool:
        return not self.state(stack).is_empty and self._has_run(stack)


def _can_run(stack: Stack) -> bool:
    return stack.spec.module is not None or any(entry.capabilities.holds_state for entry in stack.spec.targets)


def _place(stack: Stack, name: str) -> Location:
    return Location(label=f"output {name} of stack {stack.title}")


def _awaited(stack: Stack, name: str, *, sensitive: bool) -> Value:
    return Value.unknown_of(ANY, f"known after {stack.title} is applied", _place(stack, name)).as_sensitive(sensitive)


def _misspelt_mocks(source: OutputsSource, reading: Reading) -> Iterator[Problem]:
    for name, mock in source.mock.items():
        if name not in reading.values:
            message = f'{reading.label} has no output "{name}" to mock'
            yield error("not-found", message, mock.key or mock.where, did_you_mean(name, reading.values), mock.key)
