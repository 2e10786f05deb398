"""References, attributes, indexes and splats."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from varsmith.language.hcl import syntax
from varsmith.language.hcl.write import quote
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.arithmetic import whole
from varsmith.language.values.cast import unknown_from
from varsmith.language.values.types import ANY, MAPPINGS, NUMBER, SEQUENCES, STRING, Type
from varsmith.language.values.value import Value, format_path

if TYPE_CHECKING:
    from varsmith.language.hcl.evaluation import ExpressionEvaluator, Namespace, Scope

UNDEFINED = "undefined-reference"
_LONGEST_NAME = 200  # that a message shows


def name(evaluation: ExpressionEvaluator, node: syntax.Name, scope: Scope) -> Value:
    root = scope.get(node.name)
    if root is None:
        return evaluation.unknown_root(node, scope)
    if isinstance(root, Value):
        return evaluation.literal(root)
    entries = {each: _read(evaluation, node, root, each, scope) for each in list(root.keys())}
    evaluation.budget.spend(len(entries), node.where)
    return evaluation.budget.admit(Value(entries, node.where), node.where)


def traversal(evaluation: ExpressionEvaluator, node: syntax.Traversal, scope: Scope) -> Value:
    _, source, (first, *rest) = node
    if type(source) is syntax.Name and (root := scope.get(source.name)) is not None and not isinstance(root, Value):
        member = None
        if type(first) is Value and type(first.data) is str:
            member = _read(evaluation, source, root, first.data, scope)
        elif not isinstance(first, syntax.Splat):
            member = _chosen(evaluation, source, root, first, scope)
        if member:
            return _follow(evaluation, member, rest, scope) if rest else member
    first_fault = len(evaluation.faults)
    value = evaluation.value(source, scope)
    if len(evaluation.faults) > first_fault and any(isinstance(step, syntax.Splat) for step in node.steps):
        return unknown_from(ANY, node.where, value)
    return _follow(evaluation, value, node.steps, scope)


def _chosen(
    evaluation: ExpressionEvaluator, node: syntax.Name, root: Namespace, step: syntax.Expression, scope: Scope
) -> Value:
    """The member whose name an expression gives."""
    key = evaluation.needed(evaluation.value(step, scope), STRING, "a name", step.where)
    if key.unknown:
        return unknown_from(ANY, step.where, key)
    if key.sensitive or evaluation.discreet:
        # The caller records each name that is read, and may show it.
        return evaluation.fail(f"a sensitive value cannot choose a name of {node.name}", step.where, firm=True)
    return _read(evaluation, node, root, str(key.data), scope)


def _read(evaluation: ExpressionEvaluator, node: syntax.Name, root: Namespace, member: str, scope: Scope) -> Value:
    try:
        value = root.get(member)
    except VarsmithError as cause:
        return evaluation.pass_on(cause, node.where)
    if value is None:
        message = f"there is no {format_path(node.name, [member[:_LONGEST_NAME]])}"
        return evaluation.fail(message, node.where, hint=evaluation.suggestion(member, root.keys), code=UNDEFINED)
    return value if value.measure.composed else evaluation.literal(value)


def _follow(
    evaluation: ExpressionEvaluator, value: Value, steps: Sequence[syntax.Expression | syntax.Splat], scope: Scope
) -> Value:
    for step in steps:
        if isinstance(step, syntax.Splat):
            value = _splat(evaluation, value, step, scope)
        else:
            value = _index(evaluation, value, evaluation.value(step, scope), step.where)
    return value


def _index(evaluation: ExpressionEvaluator, value: Value, key: Value, where: Location) -> Value:
    data, sensitive = value.data, value.sensitive or key.sensitive
    if isinstance(data, dict) and isinstance(key.data, str) and key.data in data:
        return data[key.data].as_sensitive(sensitive)
    kind = value.kind
    if value.unknown or key.unknown:  # the result is a copy of part of its type
        evaluation.budget.spend(value.measure.size // 4, where)
    if value.null or key.null:
        return evaluation.fail("null has no elements or attributes" if value.null else "a key cannot be null", where)
    if kind == "any" or key.kind == "any":
        return unknown_from(ANY, where, value, key)
    if kind == "set":
        return evaluation.fail("a set's elements have no index", where, hint="Use tolist(), or a for expression.")
    if kind not in SEQUENCES and kind not in MAPPINGS:
        return evaluation.fail(f"{value.noun} has no elements or attributes", where)
    first_fault = len(evaluation.faults)
    if kind in MAPPINGS:
        key = evaluation.needed(key, STRING, "a map's key", where)
    else:
        key = evaluation.needed(key, NUMBER, "a list's index", where)
    if key.unknown:
        failed = len(evaluation.faults) > first_fault
        element = None if failed or kind in ("tuple", "object") else value.type.element
        return unknown_from(element or ANY, where, value, key)
    step = whole(key.data) if isinstance(key.data, Decimal) else str(key.data)
    if step is not None and (found := value.find([step])):
        return found.as_sensitive(sensitive)
    if sensitive or evaluation.discreet or not isinstance(step, str) or not isinstance(data, dict):
        return evaluation.fail(f"{value.noun} has no such element", where)
    message = f"a map has no such element as {quote(step[:_LONGEST_NAME])}"
    return evaluation.fail(message, where, hint=evaluation.suggestion(step, data.keys))


def _splat(evaluation: ExpressionEvaluator, value: Value, splat: syntax.Splat, scope: Scope) -> Value:
    kind, where = value.kind, splat.where
    if value.null and kind in SEQUENCES:
        return evaluation.fail("a splat cannot be applied to a null list", where)
    if value.unknown:
        return unknown_from(ANY, where, value)
    items = value.parts if kind in SEQUENCES else [] if value.null else [value.unmarked()]
    evaluation.budget.spend(len(items), where)
    first_fault = len(evaluation.faults)
    with evaluation.within(sensitive=value.sensitive):
        results = [_follow(evaluation, item, splat.steps, scope) for item in items]
        result_type = None
        if element := value.type.element if kind in ("list", "set") else None:
            samples = results or [_follow(evaluation, Value.unknown_of(element, ""), splat.steps, scope)]
            result_type = Type("list", samples[0].type)
            if any(sample.type != result_type.element for sample in samples):
                return evaluation.fail("the results of a splat over a list must be of one type", where)
    result = evaluation.budget.admit(Value(results, value.where, result_type, sensitive=value.sensitive), where)
    return unknown_from(result.type, where, result) if len(evaluation.faults) > first_fault else result
