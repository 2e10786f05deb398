"""Evaluation of the literal language that tfvars files and defaults use: no references and no functions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TypeVar

from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import parse_expression, parse_file
from varsmith.language.hcl.syntax import Expression
from varsmith.language.limits import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.numbers import calculate
from varsmith.language.values.types import ANY, BOOL, NUMBER, STRING, Type, unify
from varsmith.language.values.value import Value

Scope = Mapping[str, Value]
_T = TypeVar("_T", str, bool, Decimal)
_TYPES: dict[type, Type] = {str: STRING, bool: BOOL, Decimal: NUMBER}
_COMPARISONS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CHARACTERS_PER_VALUE = 64  # long strings count against the same limit as many values
_FRACTION_COST = 50  # and so does the slow rounding of a fraction


class Invalid(Value):
    """An assignment that parses but cannot be evaluated. The engines mind only if nothing overrides it."""

    __slots__ = ("cause",)

    def __init__(self, cause: VarsmithError, where: Location, key: Location) -> None:
        super().__init__(None, where, key=key)
        self.cause = cause


def read_tfvars(document: Document) -> dict[str, Value]:
    body = parse_file(document, {})
    if body.blocks:
        block = body.blocks[0]
        hint = 'A values file holds only assignments, such as: name = { key = "value" }'
        raise failure("syntax", f'"{block.type}" is written as a block', block.where, hint)
    evaluator = Evaluator()
    values = {}
    for name, attribute in body.attributes.items():
        assert attribute.expression is not None
        try:
            values[name] = evaluator.evaluate(attribute.expression, {}).keyed(attribute.where)
        except VarsmithError as cause:
            if cause.code == "limit":
                raise
            values[name] = Invalid(cause, attribute.span, attribute.where)
    return values


def read_literal(text: str, inside: Location) -> Value:
    return Evaluator().evaluate(parse_expression(Document(text, inside=inside)), {})


class Evaluator:
    """One for each file, so that the file's expressions share one budget."""

    def __init__(self) -> None:
        self.budget = MAX_VALUES

    def spend(self, amount: int, where: Location) -> None:
        self.budget -= amount
        if self.budget < 0:
            raise failure("limit", TOO_MANY, where)

    def spend_on_copy(self, value: Value, where: Location, depth: int = 0) -> Value:
        """Sharing a value is cheap here, but whoever walks the result pays for every copy."""
        if depth > MAX_DEPTH:
            raise failure("limit", TOO_DEEP, where)
        data = value.data
        if isinstance(data, list | dict):
            self.spend(len(data), where)
            if isinstance(data, dict):
                self.spend(sum(map(len, data)) // _CHARACTERS_PER_VALUE, where)
            for item in data if isinstance(data, list) else data.values():
                self.spend_on_copy(item, where, depth + 1)
        elif isinstance(data, str):
            self.spend(len(data) // _CHARACTERS_PER_VALUE, where)
        return value

    def evaluate(self, node: Expression, scope: Scope) -> Value:
        where = node.where
        if scope:
            self.spend(1, where)
        match node:
            case Value():
                return self.spend_on_copy(node, where) if scope else node
            case syntax.Name():
                if node.name not in scope:
                    hint = "For text, use double quotes, and write a literal ${ as $${."
                    raise failure("syntax", "references and bare words are not allowed here", where, hint)
                return self.spend_on_copy(scope[node.name], where)
            case syntax.Call():
                raise failure("syntax", "function calls are not allowed here", where)
            case syntax.TupleOf():
                return Value([self.evaluate(item, scope) for item in node.items], where)
            case syntax.ObjectOf():
                entries = {}
                for key, item in node.items:
                    name = key.name if isinstance(key, syntax.Name) else self.scalar(key, scope, str)
                    entries[name] = self.evaluate(item, scope).keyed(key.where)
                return Value(entries, where)
            case syntax.Unary(operator="!"):
                return Value(not self.scalar(node.operand, scope, bool), where)
            case syntax.Unary():
                return Value(self.scalar(node.operand, scope, Decimal).copy_negate(), where)
            case syntax.Operation():
                result = self.evaluate(node.first, scope)
                for symbol, operand in node.rest:
                    result = Value(self.operate(result, symbol, operand, scope), where)
                return result
            case syntax.Conditional():
                return self.choose(node, scope)
            case syntax.Traversal():
                return self.traverse(self.evaluate(node.source, scope), node.steps, scope)
            case syntax.For():
                return self.loop(node, scope)
            case syntax.Template():
                texts = []
                for index, part in enumerate(node.parts):
                    value = self.evaluate(part, scope)
                    items = value.data if index in node.loops and isinstance(value.data, list) else [value]
                    texts += [_as(item, str, part.where) for item in items]
                return Value("".join(texts), where)

    def scalar(self, node: Expression, scope: Scope, kind: type[_T]) -> _T:
        return _as(self.evaluate(node, scope), kind, node.where)

    def attempt(self, node: Expression, scope: Scope) -> Value | None:
        """The value of a branch that is not taken, whose errors do not count."""
        try:
            return self.evaluate(node, scope)
        except VarsmithError as cause:
            if cause.code == "limit":
                raise
            return None

    def operate(self, left: Value, symbol: str, operand: Expression, scope: Scope) -> bool | Decimal:
        if symbol in ("&&", "||"):
            first = _as(left, bool, left.where)
            return first if first == (symbol == "||") else self.scalar(operand, scope, bool)
        if symbol in ("==", "!="):
            right = self.evaluate(operand, scope)
            equal = left.same(right) and (left.data is None or left.type == right.type)
            return equal == (symbol == "==")
        a, b = _as(left, Decimal, left.where), self.scalar(operand, scope, Decimal)
        if symbol in _COMPARISONS:
            return _COMPARISONS[symbol](a, b)
        try:
            result = calculate(symbol, a, b)
        except ValueError as cause:
            raise failure("syntax", str(cause), operand.where) from None
        small = result == result.to_integral_value() and result.adjusted() < 100
        self.spend(2 if small else _FRACTION_COST, operand.where)
        return result

    def choose(self, node: syntax.Conditional, scope: Scope) -> Value:
        taken, other = node.then, node.otherwise
        if not self.scalar(node.condition, scope, bool):
            taken, other = other, taken
        result = self.evaluate(taken, scope)
        types = [value.type for value in (result, self.attempt(other, scope)) if value and value.type != ANY]
        common = unify(types)
        converted = common and convert(result, common)[0]
        if converted is None:
            raise failure("syntax", "the two results of the conditional have different types", node.where)
        return converted

    def traverse(self, value: Value, steps: list[Expression | syntax.Splat], scope: Scope) -> Value:
        for step in steps:
            data = value.data
            if isinstance(step, syntax.Splat):
                items = data if isinstance(data, list) else [] if data is None else [value]
                self.spend(len(items), step.where)
                value = Value([self.traverse(item, step.steps, scope) for item in items], value.where)
            elif isinstance(data, dict) and (name := self.scalar(step, scope, str)) in data:
                value = data[name]
            elif (
                isinstance(data, list) and 0 <= (at := self.scalar(step, scope, Decimal)) < len(data) and at == int(at)
            ):
                value = data[int(at)]
            else:
                raise failure("syntax", f"{value.noun} has no such element", step.where)
        return value

    def loop(self, node: syntax.For, scope: Scope) -> Value:
        data = self.evaluate(node.collection, scope).data
        if isinstance(data, dict):
            pairs = [(Value(name, node.where), data[name]) for name in sorted(data)]
        elif isinstance(data, list):
            pairs = [(Value(Decimal(index), node.where), item) for index, item in enumerate(data)]
        else:
            raise failure("syntax", '"for" needs a list or a map', node.collection.where)
        groups: dict[str, list[Value]] = {}
        for key, item in pairs:
            inner = {**scope, node.key_name or "": key, node.value_name: item}
            if node.condition is None or self.scalar(node.condition, inner, bool):
                group = groups.setdefault("" if node.key is None else self.scalar(node.key, inner, str), [])
                if group and node.key is not None and not node.grouped:
                    raise failure("syntax", "two items give the same key", node.key.where, 'Add "..." to group them.')
                group.append(self.evaluate(node.value, inner))
        if node.key is None:
            return Value(groups.get("", []), node.where)
        entries = {name: Value(group, node.where) if node.grouped else group[0] for name, group in groups.items()}
        return Value({name: item.keyed(node.key.where) for name, item in entries.items()}, node.where)


def _as(value: Value, kind: type[_T], where: Location) -> _T:
    if isinstance(value.data, kind):
        return value.data
    converted = convert(value, _TYPES[kind])[0]
    if converted is None or not isinstance(converted.data, kind):
        raise failure("syntax", f"a {_TYPES[kind]} is needed here, not {value.noun}", where)
    return converted.data
