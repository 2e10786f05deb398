"""Type expressions, such as `map(object({port = optional(number, 80)}))`."""

from __future__ import annotations

from varsmith.language.hcl import syntax
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, PRIMITIVES, Member, Type
from varsmith.language.values.value import Value

_KEYWORDS = {name: Type(name) for name in (*PRIMITIVES, "any")}
_HINT = "The types are string, number, bool, any, list(T), set(T), map(T), tuple([T, ...]) and object({name = T})."


def read_constraint(node: syntax.Expression, evaluator: Evaluator, *, shorthand: bool = True) -> Type:
    if shorthand and isinstance(node, syntax.Name) and node.name in ("list", "map"):
        return Type(node.name, ANY)  # the shorthand from before Terraform 0.12, allowed only at the top
    return _type(node, evaluator)


def _type(node: syntax.Expression, evaluator: Evaluator) -> Type:
    if type(node) is syntax.Name and node.name in _KEYWORDS:
        return _KEYWORDS[node.name]
    match node:
        case syntax.Call(name="list" | "set" | "map", arguments=[element]):
            return Type(node.name, _type(element, evaluator))
        case syntax.Call(name="tuple", arguments=[Value(data=list() as items) | syntax.TupleOf(items=items)]):
            return Type("tuple", None, tuple(Member("", _type(item, evaluator)) for item in items))
        case syntax.Call(name="object", arguments=[Value(data=dict() as entries)]) if not entries:
            return Type("object")
        case syntax.Call(name="object", arguments=[syntax.ObjectOf(items=pairs)]):
            members = {member.name: member for member in (_member(key, item, evaluator) for key, item in pairs)}
            return Type("object", None, tuple(members[name] for name in sorted(members)))
        case syntax.Call(name="optional"):
            raise _invalid(node, "optional() is only for an object's attributes.")
        case Value(data=str()):
            raise _invalid(node, "Write the type without quotes.")
    raise _invalid(node, _HINT)


def _member(key: syntax.Expression, node: syntax.Expression, evaluator: Evaluator) -> Member:
    if not isinstance(key, syntax.Name):
        raise _invalid(key, "An object's attribute names are written without quotes.")
    if not (isinstance(node, syntax.Call) and node.name == "optional"):
        return Member(key.name, _type(node, evaluator))
    if len(node.arguments) not in (1, 2):
        raise _invalid(node, "optional() takes a type and, if wanted, a default.")
    member_type = _type(node.arguments[0], evaluator)
    if len(node.arguments) == 1:
        return Member(key.name, member_type, optional=True)
    default, findings = convert(evaluator.evaluate(node.arguments[1], {}), member_type)
    if default is None:
        detail = next(finding.detail for finding in findings if finding.fatal)
        raise failure("declaration", f'the default of attribute "{key.name}" {detail}', node.arguments[1].where)
    return Member(key.name, member_type, optional=True, default=default)


def _invalid(node: syntax.Expression, hint: str) -> VarsmithError:
    return failure("declaration", "invalid type", node.where, hint)
