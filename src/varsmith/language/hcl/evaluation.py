"""The walk over an expression.

As in the engines, a part that fails does not stop the walk. It notes a fault and gives an unknown value of whatever
type it would have had, since a conditional converts its result even to suit a branch that failed. `try`, `can` and a
branch that is not taken then forget the faults that they are allowed to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from typing import Any, Protocol, TypeAlias

from varsmith.language import limits
from varsmith.language.hcl import loops, operators, syntax, traversals
from varsmith.language.hcl.syntax import Expression
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.budget import Budget
from varsmith.language.values.cast import MismatchError, cast, unknown_from
from varsmith.language.values.types import ANY, STRING, Type
from varsmith.language.values.value import Value, composed

FATAL_CODES = frozenset({"limit", "cycle"})  # an error with one of these ends the walk at once
SECRET_FAILS = "a sensitive template fails; its text and the cause are not shown"
_AS_BEFORE = nullcontext()
_FAULT_STEPS = 4
_MOST_SUGGESTIONS = 1_000


class Namespace(Protocol):
    """A root such as `var`, whose names are evaluated only when they are read. A dict of values is one."""

    def get(self, name: str, /) -> Value | None:
        """None if there is no such name, which `try` and `can` forgive. They never forgive an error raised here."""

    def keys(self) -> Iterable[str]:
        """For a suggestion, or when the root is used as a whole."""


Scope: TypeAlias = Mapping[str, Value | Namespace]


class Fault(NamedTuple):
    error: Callable[[], VarsmithError]  # most faults are forgotten, so the error is made only on demand
    firm: bool  # `try` and `can` do not forgive it


class ExpressionEvaluator:
    """As it stands it refuses references and calls. No message of its own quotes what is or may be sensitive."""

    code = "syntax"

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.faults: list[Fault] = []
        self.discreet = False  # whether a value with no mark may still be a secret, as a part of one is
        self.secret_text = False  # whether the expression itself is a secret, and so each name in it

    @staticmethod
    def of_literals() -> ExpressionEvaluator:
        evaluation = ExpressionEvaluator(Budget(limits.MAX_VALUES, limits.TOO_MANY))
        evaluation.discreet = True  # anything in a file of values may be a secret
        return evaluation

    def result(self, node: Expression, scope: Scope) -> Value:
        """The value of a whole expression, or its first fault as an error, a firm one before any other."""
        self.faults.clear()
        try:
            value = self.value(node, scope)
        except RecursionError:
            raise failure("limit", "references and expressions are nested too deep", node.where) from None
        if self.faults:
            raise max(self.faults, key=lambda fault: fault.firm).error()
        if not value.measure.finite:
            raise failure(self.code, "the result is infinite", node.where, "Is something divided by zero?")
        return self.budget.hand_out(value, node.where)

    def value(self, node: Expression, scope: Scope) -> Value:
        if scope:  # without one there is no loop, and the parser has bounded the work
            self.budget.spend(1, node.where)
        if type(node) is syntax.Call:
            return self.call(node, scope)
        if walk := _WALKS.get(type(node)):
            return walk(self, node, scope)
        assert isinstance(node, Value)
        return node if node.measure.composed else self.literal(node)

    def fail(
        self,
        message: str,
        where: Location,
        type: Type = ANY,
        *,
        hint: str | Callable[[], str] = "",
        code: str = "",
        firm: bool = False,
    ) -> Value:
        if self.secret_text:
            message, hint = SECRET_FAILS, ""

        def error() -> VarsmithError:
            return failure(code or self.code, message, where, hint if isinstance(hint, str) else hint())

        return self.note(Fault(error, firm), where, type)

    def note(self, fault: Fault, where: Location, type: Type = ANY) -> Value:
        self.budget.spend(_FAULT_STEPS, where)
        self.faults.append(fault)
        return Value.unknown_of(type, "it failed", where)

    def pass_on(self, cause: VarsmithError, where: Location) -> Value:
        """For an error that the caller's own code raised."""
        if cause.code in FATAL_CODES:
            raise cause
        return self.note(Fault(lambda: cause, firm=True), where)

    def apart(self, node: Expression, scope: Scope) -> tuple[Value, list[Fault]]:
        """A value and its faults, which count only if they are put back."""
        first = len(self.faults)
        value = self.value(node, scope)
        return value, self.faults_since(first)

    def faults_since(self, first: int) -> list[Fault]:
        faults = self.faults[first:]
        del self.faults[first:]
        return faults

    def within(self, *, sensitive: bool) -> AbstractContextManager[None]:
        """For work on the parts of a value, which do not carry its mark."""
        return self._discreetly() if sensitive else _AS_BEFORE

    @contextmanager
    def _discreetly(self) -> Iterator[None]:
        outer, self.discreet = self.discreet, True
        try:
            yield
        finally:
            self.discreet = outer

    def suggestion(self, name: str, known: Callable[[], Iterable[str]]) -> Callable[[], str]:
        return lambda: did_you_mean(name, (each[:200] for each in islice(known(), _MOST_SUGGESTIONS)))

    def needed(self, value: Value, wanted: Type, what: str, where: Location) -> Value:
        """The value as a string, number or bool that is not null. It is unknown if it cannot be that."""
        if value.data is not None and value.kind == wanted.kind:
            return value
        if value.null:
            return self.fail(f"{what} must be a {wanted.kind}, not null", where, wanted)
        try:
            return cast(value, wanted, self.budget, where)
        except MismatchError as mismatch:
            return self.fail(f"{what} {mismatch}", where, wanted)

    def literal(self, node: Value) -> Value:
        if node.measure.composed:
            return node
        self.budget.spend(2 * node.measure.size, node.where)
        return node.composed()

    def call(self, node: syntax.Call, scope: Scope) -> Value:
        return self.fail("function calls are not allowed here", node.where)

    def unknown_root(self, node: syntax.Name, scope: Scope) -> Value:
        hint = "For text, use double quotes, and write a literal ${ as $${."
        return self.fail("references and bare words are not allowed here", node.where, hint=hint)

    def tuple_of(self, node: syntax.TupleOf, scope: Scope) -> Value:
        return self.budget.admit(Value([self.value(item, scope) for item in node.items], node.where), node.where)

    def object_of(self, node: syntax.ObjectOf, scope: Scope) -> Value:
        entries, keys = {}, []
        for key_node, item_node in node.items:
            if isinstance(key_node, syntax.Name):
                name: object = composed(key_node.name)
            else:
                keys.append(self.needed(self.value(key_node, scope), STRING, "a key", key_node.where))
                name = keys[-1].data
                self.budget.spend(keys[-1].measure.size - 1, key_node.where)
            entries[str(name)] = self.value(item_node, scope).keyed(key_node.where)
        result = self.budget.admit(Value(entries, node.where), node.where)
        if any(key.unknown for key in keys):
            return unknown_from(ANY, node.where, *keys, result)
        return result.as_sensitive(any(key.sensitive for key in keys))

    def template(self, node: syntax.Template, scope: Scope) -> Value:
        parts: list[Value] = []
        sensitive = False
        for index, part in enumerate(node.parts):
            value = self.value(part, scope)
            sensitive = sensitive or value.sensitive
            if isinstance(value.data, str):
                parts.append(value)
            elif index in node.loops and not value.unknown:
                parts += value.parts
                sensitive = sensitive or value.holds_sensitive
            else:
                inserted = self.needed(value, STRING, "what a template inserts", part.where)
                if value.unknown or not inserted.unknown:  # the engines leave out what fails here
                    parts.append(inserted)
        texts = [part.data for part in parts if isinstance(part.data, str)]
        if len(texts) < len(parts):
            return unknown_from(STRING, node.where, *parts).as_sensitive(sensitive)
        self.budget.reserve(node.where, characters=sum(map(len, texts)))
        return Value(composed("".join(texts)), node.where, sensitive=sensitive)


_WALKS: dict[type, Callable[[ExpressionEvaluator, Any, Scope], Value]] = {
    syntax.Name: traversals.name,
    syntax.Traversal: traversals.traversal,
    syntax.TupleOf: ExpressionEvaluator.tuple_of,
    syntax.ObjectOf: ExpressionEvaluator.object_of,
    syntax.Template: ExpressionEvaluator.template,
    syntax.Unary: operators.unary,
    syntax.Operation: operators.operation,
    syntax.Conditional: operators.conditional,
    syntax.For: loops.loop,
}
