"""Templates in Terraform's JSON syntax: a value in which every string, a key too, is an HCL template."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import parse_expression, parse_template
from varsmith.language.hcl.references import CALL, references
from varsmith.language.limits import MAX_VALUES, TOO_MANY
from varsmith.language.places import Document, Location
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Data, Value

_TAG_COST = 4  # parsing an interpolation is as slow as parsing this many plain values


class Template(NamedTuple):
    """Compiled once, for an Interpreter to evaluate many times. It is equal only to itself."""

    expression: syntax.Expression
    source: Value  # as it is written
    references: frozenset[tuple[str, str]]  # such as ("var", "region"); the name is "" where it is not written out
    roots: frozenset[str]
    functions: frozenset[str]
    secret: bool  # whether its own text is sensitive

    __hash__, __eq__, __ne__, __repr__ = object.__hash__, object.__eq__, object.__ne__, object.__repr__  # type: ignore[misc]

    @property
    def where(self) -> Location:
        return self.source.where

    @property
    def place(self) -> Location:
        """Where its name stands, if it has one."""
        return self.source.key or self.source.where


class Input(NamedTuple):
    """Something that a template read, and where that came from."""

    reference: str  # such as var.region
    value: Value
    supplier: str
    where: Location
    template: Template | None = None  # if it was computed too
    inputs: Sequence[Input] = ()
    fact: tuple[str, ...] = ()  # for a label or the name, its path in the stack's metadata, in place of `where`


def compile_template(source: Value) -> Template:
    """A string that is one `${...}` alone keeps that expression's type. Each error stands at its string's place."""
    return _template(_Compiler().compile(source), source)


def compile_expression(text: Value) -> Template:
    """From an expression with no `${}` around it."""
    return _template(parse_expression(Document(f"{text.data}\n", inside=text.where)), text)


def placed(result: Value, source: Value) -> Value:
    """Each part of a result at the string that gave it, wherever its inputs were written."""
    if isinstance(source.data, list) and isinstance(result.data, list) and len(source.data) == len(result.data):
        data: Data = [placed(*pair) for pair in zip(result.data, source.data, strict=True)]
    elif isinstance(source.data, dict) and isinstance(result.data, dict):
        whole = Value(None, source.where)  # for a key that is itself computed
        data = {name: placed(item, source.data.get(name, whole)) for name, item in result.data.items()}
    else:
        return result.relocated(source.where, source.key)
    return Value(data, source.where, key=source.key, sensitive=result.sensitive)


def _template(expression: syntax.Expression, source: Value) -> Template:
    found = set(references(expression))
    functions = frozenset(name.removeprefix("core::") for root, name in found if root == CALL)
    read = frozenset(pair for pair in found if pair[0] != CALL)
    return Template(expression, source, read, frozenset(root for root, _ in read), functions, source.holds_sensitive)


class _Compiler:
    def __init__(self) -> None:
        self.cost = 0  # YAML's aliases can repeat a string far more often than a file could hold it

    def compile(self, source: Value) -> syntax.Expression:
        data = source.data
        if isinstance(data, str):
            return self.text(data, source.where) or source
        if isinstance(data, list):
            items = [self.compile(item) for item in data]
            unchanged = all(new is old for new, old in zip(items, data, strict=True))
            return source if unchanged else syntax.TupleOf(source.where, items)
        if isinstance(data, dict):
            keys = [self.text(name, item.key or item.where) for name, item in data.items()]
            items = [self.compile(item) for item in data.values()]
            if not any(keys) and all(new is old for new, old in zip(items, data.values(), strict=True)):
                return source
            plain_keys = (Value(name, item.key or item.where) for name, item in data.items())
            pairs = [(_as_key(key or plain), item) for key, plain, item in zip(keys, plain_keys, items, strict=True)]
            return syntax.ObjectOf(source.where, pairs)
        return source

    def text(self, text: str, where: Location) -> syntax.Expression | None:
        """None for text that is only itself."""
        if "${" not in text and "%{" not in text:
            return None
        self.cost += _TAG_COST + len(text) // 2
        if self.cost > MAX_VALUES:
            raise failure("limit", TOO_MANY, where)
        return parse_template(Document(text, inside=where))


def _as_key(key: syntax.Expression) -> syntax.Expression:
    """A bare name as a key would stand for its own text."""
    return syntax.Operation(key.where, key, []) if isinstance(key, syntax.Name) else key
