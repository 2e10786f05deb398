"""Functions that evaluate a template of their own."""

from __future__ import annotations

from varsmith.language.functions.catalog import READ_FILES
from varsmith.language.functions.files import read_text
from varsmith.language.functions.signature import CALL, STRUCTURE, TEXT, VALUE, Call, CallError, entries, function
from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import parse_template
from varsmith.language.hcl.references import CALL as FUNCTION
from varsmith.language.hcl.references import references
from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.types import ANY, STRING
from varsmith.language.values.value import Value

_TEMPLATE_FUNCTIONS = frozenset({"templatefile", "templatestring"})


@function(CALL, TEXT, VALUE)
def templatefile(call: Call, path: str, variables: Value) -> Value:
    barred = _TEMPLATE_FUNCTIONS if call.engine == "terraform" else frozenset()
    result = _render(call, read_text(call, path), variables, barred)
    if result.null and call.engine == "terraform":
        raise CallError("gives a template whose result is null", 0)
    return result


@function(CALL, VALUE, STRUCTURE)
def templatestring(call: Call, template: Value, variables: Value) -> Value:
    if call.engine != "terraform":
        return _render(call, str(call.cast(template, STRING, 0).data), variables, frozenset())
    source = call.node.arguments[0]
    while isinstance(source, syntax.Traversal):
        source = source.source
    if not isinstance(source, syntax.Name) or not isinstance(template.data, str):
        raise CallError("must be a reference to a string, not a template or a call", 0)
    result = _render(call, template.data, variables, READ_FILES)
    return call.cast(result, STRING, 0).as_sensitive(variables.holds_sensitive)


def _render(call: Call, text: str, variables: Value, barred: frozenset[str]) -> Value:
    scope = entries(variables, 1)
    call.spend(20 + len(scope) + _parsing_steps(text))
    if not all(map(IDENTIFIER.fullmatch, scope)):
        raise CallError("has a key that cannot be the name of a variable", 1)
    try:
        expression = parse_template(Document(text, inside=call.where))
    except VarsmithError as cause:
        if cause.code == "limit":
            raise failure("limit", cause.problems[0].message, call.where) from None
        raise CallError("does not give a valid template", 0) from None
    evaluation = call.evaluation
    for root, name in references(expression):
        if root == FUNCTION and name.removeprefix("core::") in barred:
            raise CallError("gives a template that calls a function which is not allowed there", 0)
        if root != FUNCTION and root not in scope:
            lacking = "a variable" if evaluation.discreet else f'"{root[:200]}"'
            raise CallError(f"lacks {lacking}, which the template refers to", 1)
    outer, first_fault = evaluation.secret_text, len(evaluation.faults)
    evaluation.secret_text = evaluation.discreet
    try:
        result = evaluation.value(expression, scope)
    finally:
        evaluation.secret_text = outer
    return Value.unknown_of(ANY, "it failed") if len(evaluation.faults) > first_fault else result


def _parsing_steps(text: str) -> int:
    """Plain text is quick to parse, a line at a time, and what is between braces is slow."""
    first = min((at for tag in ("${", "%{") if (at := text.find(tag)) >= 0), default=len(text))
    return 2 * text.count("\n") + len(text) // 16 + 2 * (len(text) - first)
