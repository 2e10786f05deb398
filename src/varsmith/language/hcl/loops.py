"""The `for` expression."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from varsmith.language.hcl import syntax
from varsmith.language.values.arithmetic import counted
from varsmith.language.values.cast import unknown_from
from varsmith.language.values.types import ANY, BOOL, PRIMITIVES, STRING
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.language.hcl.evaluation import ExpressionEvaluator, Scope


def loop(evaluation: ExpressionEvaluator, node: syntax.For, scope: Scope) -> Value:
    collection = evaluation.value(node.collection, scope)
    if collection.null or (not collection.parts and collection.kind in PRIMITIVES):
        return evaluation.fail(f'"for" needs a list or a map, not {collection.noun}', node.collection.where)
    if collection.unknown:
        return unknown_from(ANY, node.where, collection)
    evaluation.budget.spend(4 + len(collection.parts) + len(scope) // 16, node.where)
    if node.condition is not None and _condition_always_fails(evaluation, node, node.condition, scope):
        return unknown_from(ANY, node.where)
    with evaluation.within(sensitive=collection.sensitive):
        return _gather(evaluation, node, _turns(node, collection, scope)).as_sensitive(collection.sensitive)


def _condition_always_fails(
    evaluation: ExpressionEvaluator, node: syntax.For, condition: syntax.Expression, scope: Scope
) -> bool:
    """The engines try the condition on an unknown element first, so it can fail even where there is no element."""
    anything = Value.unknown_of(ANY, "")
    first_fault = len(evaluation.faults)
    result = evaluation.value(condition, {**scope, node.key_name or "": anything, node.value_name: anything})
    evaluation.needed(result, BOOL, "the condition", condition.where)
    return len(evaluation.faults) > first_fault


def _turns(node: syntax.For, collection: Value, scope: Scope) -> Iterator[Scope]:
    """The scope of each turn, which is good until the next."""
    inner, data = dict(scope), collection.data
    if isinstance(data, dict):
        for name in sorted(data):
            inner[node.key_name or ""], inner[node.value_name] = Value(name, node.where), data[name]
            yield inner
        return
    for index, item in enumerate(collection.parts):
        if node.key_name:
            inner[node.key_name] = item if collection.kind == "set" else Value(counted(index), node.where)
        inner[node.value_name] = item
        yield inner


def _gather(evaluation: ExpressionEvaluator, node: syntax.For, turns: Iterator[Scope]) -> Value:
    groups: dict[str, list[Value]] = {}
    choices: list[Value] = []  # the conditions and keys that have a mark, which passes to the whole result

    def choice(expression: syntax.Expression, scope: Scope, *, is_key: bool) -> Value:
        wanted, what = (STRING, "a key") if is_key else (BOOL, "the condition")
        value = evaluation.needed(evaluation.value(expression, scope), wanted, what, expression.where)
        evaluation.budget.spend(value.measure.size, expression.where)
        if value.sensitive or value.unknown:
            choices.append(value)
        return value

    for scope in turns:
        if node.condition is not None and not choice(node.condition, scope, is_key=False).data:
            continue
        key = "" if node.key is None else choice(node.key, scope, is_key=True).data
        if isinstance(key, str):
            group = groups.setdefault(key, [])
            if group and node.key is not None and not node.grouped:
                evaluation.fail("two items give the same key", node.key.where, hint='Add "..." to group them.')
            group.append(evaluation.value(node.value, scope))
    if node.key is None:
        result = Value(groups.get("", []), node.where)
    else:
        entries = {name: Value(group, node.where) if node.grouped else group[0] for name, group in groups.items()}
        result = Value({name: item.keyed(node.key.where) for name, item in entries.items()}, node.where)
    evaluation.budget.admit(result, node.where)
    if any(each.unknown for each in choices):
        return unknown_from(ANY, node.where, *choices, result)
    return result.as_sensitive(bool(choices))
