"""The syntax tree. The parser folds anything made only of literals straight into a Value."""

from __future__ import annotations

from typing import TypeAlias

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value


class Name(NamedTuple):
    where: Location
    name: str


class Call(NamedTuple):
    where: Location
    name: str
    arguments: list[Expression]
    expands: bool = False  # the last argument is followed by "...", and its elements are the arguments


class TupleOf(NamedTuple):
    where: Location
    items: list[Expression]


class ObjectOf(NamedTuple):
    """A key that is a Name was written bare, and stands for its own text."""

    where: Location
    items: list[tuple[Expression, Expression]]


class Operation(NamedTuple):
    """`first`, then each operator and operand in turn. Flat, so that a long sum is not a deep tree."""

    where: Location
    first: Expression
    rest: list[tuple[str, Expression]]


class Unary(NamedTuple):
    where: Location
    operator: str
    operand: Expression


class Conditional(NamedTuple):
    where: Location
    condition: Expression
    then: Expression
    otherwise: Expression


class Splat(NamedTuple):
    where: Location
    steps: list[Expression | Splat]


class Traversal(NamedTuple):
    """Attribute access is an index by a string."""

    where: Location
    source: Expression
    steps: list[Expression | Splat]


class For(NamedTuple):
    where: Location
    key_name: str | None
    value_name: str
    collection: Expression
    value: Expression
    key: Expression | None = None
    condition: Expression | None = None
    grouped: bool = False


class Template(NamedTuple):
    """Parts joined into a string. A part that is a For contributes each of its results."""

    where: Location
    parts: list[Expression]
    loops: frozenset[int] = frozenset()


Expression: TypeAlias = (
    Value | Name | Call | TupleOf | ObjectOf | Operation | Unary | Conditional | Traversal | For | Template
)


class Attribute(NamedTuple):
    name: str
    where: Location
    text: str
    span: Location
    expression: Expression | None  # None where the parser was told only to find its end


class Block(NamedTuple):
    type: str
    labels: list[str]
    where: Location
    body: Body


class Body(NamedTuple):
    attributes: dict[str, Attribute]
    blocks: list[Block]
