"""Operators, and the conditional."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from varsmith.language.hcl import syntax
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.values import arithmetic
from varsmith.language.values.budget import Budget
from varsmith.language.values.cast import MismatchError, cast, equal, unknown_from
from varsmith.language.values.types import ANY, BOOL, NUMBER, Type, unify
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.language.hcl.evaluation import ExpressionEvaluator, Scope

_ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_FRACTION_STEPS = 100  # rounding to binary and back is slow, and slower with every digit


def unary(evaluation: ExpressionEvaluator, node: syntax.Unary, scope: Scope) -> Value:
    wanted = BOOL if node.operator == "!" else NUMBER
    operand = evaluation.value(node.operand, scope)
    operand = evaluation.needed(operand, wanted, f'what follows "{node.operator}"', node.operand.where)
    if operand.unknown:
        return operand
    data = arithmetic.negate(operand.data) if isinstance(operand.data, Decimal) else not operand.data
    return Value(data, node.where, sensitive=operand.sensitive)


def operation(evaluation: ExpressionEvaluator, node: syntax.Operation, scope: Scope) -> Value:
    first_fault = len(evaluation.faults)
    result = evaluation.value(node.first, scope)
    for symbol, operand in node.rest:
        if symbol in ("&&", "||"):
            result = _logic(evaluation, result, first_fault, symbol, operand, scope, node.where)
        elif symbol in ("==", "!="):
            result = _equality(evaluation, result, symbol, evaluation.value(operand, scope), node.where)
        else:
            what = f'each side of "{symbol}"'
            left = evaluation.needed(result, NUMBER, what, node.first.where)
            right = evaluation.needed(evaluation.value(operand, scope), NUMBER, what, operand.where)
            result = _numeric(evaluation, left, symbol, right, node.where)
    return result


def _logic(
    evaluation: ExpressionEvaluator,
    left: Value,
    first_fault: int,
    symbol: str,
    operand: syntax.Expression,
    scope: Scope,
    where: Location,
) -> Value:
    """Either side may settle the result, and then the other's faults do not count. Its type and marks still do."""
    left_faults = evaluation.faults_since(first_fault)
    right, right_faults = evaluation.apart(operand, scope)
    try:
        left, right = cast(left, BOOL, evaluation.budget, where), cast(right, BOOL, evaluation.budget, where)
    except MismatchError as mismatch:
        evaluation.faults += left_faults + right_faults
        return evaluation.fail(f'each side of "{symbol}" {mismatch}', where, BOOL)
    settling, sensitive = symbol == "||", left.sensitive or right.sensitive
    for side, faults in ((left, left_faults), (right, right_faults)):
        if not side.unknown and bool(side.data) == settling:
            evaluation.faults += faults
            return Value(settling, where, sensitive=sensitive)
    evaluation.faults += left_faults
    if left_faults or not left.unknown:
        evaluation.faults += right_faults
    if left.unknown or right.unknown:
        return unknown_from(BOOL, where, left, right)
    if left.null or right.null:
        return evaluation.fail(f'each side of "{symbol}" must be a bool, not null', where, BOOL)
    return Value(not settling, where, sensitive=sensitive)


def _equality(evaluation: ExpressionEvaluator, left: Value, symbol: str, right: Value, where: Location) -> Value:
    with_null = left.null or right.null
    if left.unknown or right.unknown or (not with_null and (left.holds_unknown or right.holds_unknown)):
        return unknown_from(BOOL, where, left, right)
    evaluation.budget.spend(1 if with_null else left.measure.size + right.measure.size - 1, where)
    sensitive = left.holds_sensitive or right.holds_sensitive
    return Value(equal(left, right) == (symbol == "=="), where, sensitive=sensitive)


def _numeric(evaluation: ExpressionEvaluator, left: Value, symbol: str, right: Value, where: Location) -> Value:
    a, b = left.data, right.data
    if not (isinstance(a, Decimal) and isinstance(b, Decimal)):
        return unknown_from(BOOL if symbol in _ORDERS else NUMBER, where, left, right)
    sensitive = left.sensitive or right.sensitive
    if symbol in _ORDERS:
        evaluation.budget.spend(2, where)
        holds = arithmetic.compare(a, b) in _ORDERS[symbol] or ("=" in symbol and equal(left, right))
        return Value(holds, where, sensitive=sensitive)
    try:
        return Value(calculate(symbol, a, b, evaluation.budget, where), where, sensitive=sensitive)
    except arithmetic.UndefinedError:
        return evaluation.fail(f'"{symbol}" has no result here, as with zero divided by zero', where, NUMBER)


def calculate(symbol: str, left: Decimal, right: Decimal, budget: Budget, where: Location) -> Decimal:
    try:
        result = arithmetic.calculate(symbol, left, right)
    except ValueError as cause:
        raise failure("limit", str(cause), where) from None
    numbers = (left, right, result)
    if all(map(arithmetic.is_small_whole, numbers)):
        budget.spend(10 if symbol in "/%" else 3, where)
    else:
        budget.spend(_FRACTION_STEPS + max(abs(number.adjusted()) for number in numbers), where)
    return result


def conditional(evaluation: ExpressionEvaluator, node: syntax.Conditional, scope: Scope) -> Value:
    condition = evaluation.needed(evaluation.value(node.condition, scope), BOOL, "the condition", node.condition.where)
    then, then_faults = evaluation.apart(node.then, scope)
    otherwise, otherwise_faults = evaluation.apart(node.otherwise, scope)
    taken, faults = (then, then_faults) if condition.data else (otherwise, otherwise_faults)
    if not condition.unknown:
        evaluation.faults += faults
    common = _common_type(then, otherwise, evaluation.budget, node.where)
    if common is None:
        return evaluation.fail("the two results of the conditional have different types", node.where)
    if condition.unknown:
        evaluation.budget.spend(then.measure.size + otherwise.measure.size, node.where)
        return unknown_from(common, node.where, condition, then, otherwise)
    try:
        result = cast(taken, common, evaluation.budget, node.where)
    except MismatchError:
        return evaluation.fail("the result does not suit the type of the conditional's other one", node.where, common)
    return result.as_sensitive(condition.sensitive or then.sensitive or otherwise.sensitive)


def _common_type(then: Value, otherwise: Value, budget: Budget, where: Location) -> Type | None:
    size = then.measure.size + otherwise.measure.size
    budget.spend(size // 8, where)
    if then.type == otherwise.type:
        return then.type
    for one, other in ((then, otherwise), (otherwise, then)):
        if one.type == ANY:
            return other.type if one.null and not one.sensitive else ANY
    budget.spend(2 * size, where)
    return unify([then.type, otherwise.type])
