"""What one stack's templates can refer to: `var`, `local`, `label` and `stack`. Each is computed when first read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

from varsmith.language.functions.interpreter import Interpreter
from varsmith.language.functions.reader import FileReader, NoFiles
from varsmith.language.functions.templates import Input, Template
from varsmith.language.places import NOWHERE, Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.budget import Budget
from varsmith.language.values.value import Value, format_path
from varsmith.model.manifest.templates import ROOTS

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Level, Stack

Readers = Callable[[Location], FileReader | NoFiles]  # for the template at a place


@lru_cache(maxsize=1024)
def reference_to(root: str, name: str) -> str:
    """Such as var.region. Every stack asks for the same few."""
    return format_path(root, [name])


@lru_cache(maxsize=1024)
def _fact(root: str, name: str, text: str) -> Input:
    """It has no place, so that stacks with an equal label can share what is computed from it."""
    return Input(
        reference_to(root, name), Value(text), "", NOWHERE, fact=("labels", name) if root == "label" else (name,)
    )


class Computed(NamedTuple):
    value: Value
    inputs: Sequence[Input]  # in the order read


class Variables(Protocol):
    def read(self, name: str, by: Template) -> Input | None:
        """None if there is no such variable. `by` is the template that asks."""

    def names(self) -> Iterable[str]: ...


class _Definition(NamedTuple):
    level: Level
    template: Template


class _Root:
    """One root as one template sees it. It notes what is read."""

    __slots__ = ("_by", "_inputs", "_name", "_scope", "_variables")

    def __init__(self, name: str, scope: StackScope, by: Template, variables: Variables, inputs: dict[str, Input]):
        self._name, self._scope, self._by, self._variables, self._inputs = name, scope, by, variables, inputs

    def get(self, name: str) -> Value | None:
        if self._name == "var":
            found = self._variables.read(name, self._by)
        elif self._name == "local":
            found = self._scope.local(name, self._by, self._variables)
        else:
            found = self._scope.fact(self._name, name)
        return found and self._inputs.setdefault(found.reference, found).value

    def keys(self) -> Iterable[str]:
        return self._variables.names() if self._name == "var" else self._scope.names(self._name)


class StackScope:
    """All that it computes shares one budget."""

    def __init__(self, stack: Stack | None, levels: Sequence[Level], engine: str, readers: Readers) -> None:
        self._engine, self._readers, self.budget = engine, readers, Budget()
        self._labels: Mapping[str, str] = stack.labels if stack else {}
        self._facts = {"name": stack.name, "namespace": stack.namespace or "default"} if stack else {}
        self._definitions: dict[str, list[_Definition]] = {}
        for level in levels:
            for name, source in level.spec.locals.items():
                self._definitions.setdefault(name, []).append(_Definition(level, level.spec.template(source)))
        self._interpreters: dict[Document | None, Interpreter] = {}
        self._locals: dict[Template, Input | VarsmithError] = {}
        self._trail: dict[Template, str] = {}  # what is being computed, outermost first

    def compute(self, template: Template, variables: Variables, name: str = "", *, secret: bool = False) -> Computed:
        """`name` is what the template defines, such as "var.size", for a cycle's message."""
        inputs: dict[str, Input] = {}
        roots = template.roots if template.roots and template.roots <= ROOTS else ROOTS  # all, to suggest one
        scope = {root: _Root(root, self, template, variables, inputs) for root in roots}
        interpreter = self._interpreter(template.where)
        self._enter(template, name)
        try:
            return Computed(interpreter.render(template, scope, secret=secret), tuple(inputs.values()))
        finally:
            del self._trail[template]

    def _interpreter(self, where: Location) -> Interpreter:
        """One for each manifest, since paths are relative to that."""
        if where.document not in self._interpreters:
            self._interpreters[where.document] = Interpreter(self._engine, self._readers(where), self.budget)
        return self._interpreters[where.document]

    def _enter(self, template: Template, name: str) -> None:
        if template in self._trail:
            loop = [*list(self._trail.values())[list(self._trail).index(template) :], name]
            raise failure("cycle", f"computed values depend on each other: {' -> '.join(loop)}", template.where)
        self._trail[template] = name

    def fact(self, root: str, name: str) -> Input | None:
        """What `label` or `stack` has under this name."""
        facts = self._labels if root == "label" else self._facts
        return _fact(root, name, facts[name]) if name in facts else None

    def names(self, root: str) -> Iterable[str]:
        """Those under `local`, `label` or `stack`."""
        return self._definitions if root == "local" else self._labels if root == "label" else self._facts

    def local(self, name: str, by: Template, variables: Variables) -> Input | None:
        """The strongest definition or, within one of its own definitions, the next weaker."""
        definitions = self._definitions.get(name, [])
        own = next((index for index, each in enumerate(definitions) if each.template is by), len(definitions))
        if not own:
            return None
        level, template = definitions[own - 1]
        if template not in self._locals:
            reference = reference_to("local", name)
            try:
                _refuse_tie(name, definitions[:own])
                value, inputs = self.compute(template, variables, reference)
                self._locals[template] = Input(reference, value, level.label, template.place, template, inputs)
            except VarsmithError as cause:
                self._locals[template] = cause
        found = self._locals[template]
        if isinstance(found, VarsmithError):
            raise found
        return found


def _refuse_tie(name: str, definitions: Sequence[_Definition]) -> None:
    *weaker, (last, winner) = definitions
    for level, rival in weaker:
        is_tied = level.by_selector and last.by_selector and level.rank == last.rank
        if is_tied and not rival.source.same(winner.source):
            hint = f"The other is at {rival.place}. Raise one's priority, or name them in `layers`."
            raise failure(
                "tie", f'{level.label} and {last.label} tie, and disagree on local "{name}"', winner.place, hint
            )
