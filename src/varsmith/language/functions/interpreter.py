"""Evaluation with references and calls, as one engine would do it."""

from __future__ import annotations

from varsmith.language.functions import catalog
from varsmith.language.functions.reader import FileReader, FilesError, NoFiles
from varsmith.language.functions.signature import Call, CallError
from varsmith.language.functions.templates import Template
from varsmith.language.hcl import syntax
from varsmith.language.hcl.constraints import read_constraint
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.hcl.evaluation import SECRET_FAILS, ExpressionEvaluator, Scope
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import VarsmithError, error, failure
from varsmith.language.values.budget import Budget
from varsmith.language.values.cast import unknown_from
from varsmith.language.values.types import ANY, BOOL, SEQUENCES, STRING
from varsmith.language.values.value import Value

# The codes of errors which say that we cannot tell the result, not that the engine would fail.
CANNOT_TELL = frozenset({"unknown-root", "unknown-function", "provider-function", "impure-function", "no-files"})

_QUOTE_A_WORD = frozenset({"unknown-root", "unknown-function", "provider-function"})
_ESCAPE_HINT = "It names a root or a function that is not known. For a literal ${, write $${."
_LONGEST_SHOWN = 100  # characters of an argument, in a hint


class Interpreter:
    """Cheap to make. Expressions may be evaluated from within a scope, while another waits for their value."""

    def __init__(self, engine: str, files: FileReader | NoFiles, budget: Budget | None = None) -> None:
        """`engine` is "tofu" or "terraform". Interpreters that are given one budget share it."""
        self.engine = engine
        self.files = files
        self.budget = budget or Budget()

    def evaluate(self, node: syntax.Expression, scope: Scope) -> Value:
        """The value with its marks, or a VarsmithError."""
        return _Calling(self).result(node, scope)

    def render(self, template: Template, scope: Scope, *, secret: bool = False) -> Value:
        """The same for a template, whose result stands where it does. `secret` says that its text is sensitive."""
        evaluation = _Calling(self)
        evaluation.discreet = secret = secret or template.secret
        try:
            return evaluation.result(template.expression, scope).at(template.where).as_sensitive(secret)
        except VarsmithError as cause:
            if secret and cause.code in _QUOTE_A_WORD:
                raise failure(cause.code, SECRET_FAILS, cause.problems[0].location, _ESCAPE_HINT) from None
            raise


class _Calling(ExpressionEvaluator):
    code = "expression"

    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(interpreter.budget)
        self.engine = interpreter.engine
        self.files = interpreter.files

    def unknown_root(self, node: syntax.Name, scope: Scope) -> Value:
        hint = self.suggestion(node.name, scope.keys)
        return self.fail(
            f'"{node.name}" cannot be referred to here', node.where, hint=hint, code="unknown-root", firm=True
        )

    def call(self, node: syntax.Call, scope: Scope) -> Value:
        name = node.name.removeprefix("core::")
        if name not in catalog.function_names(self.engine) or name in catalog.IMPURE:
            return self._refuse(node, name)
        arguments: list[Value] = []
        try:
            if name in ("try", "can"):
                return self._attempt(name, node, scope)
            call = Call(node, self, self.engine, self.files)
            if name == "convert":
                return self._convert(call, scope)
            first_fault = len(self.faults)
            arguments = [self.value(argument, scope) for argument in node.arguments]
            if node.expands and not arguments[-1].unknown:
                arguments += _expanded(arguments.pop())
            elif node.expands:
                return unknown_from(ANY, node.where, *arguments)
            if len(self.faults) > first_fault:
                return unknown_from(ANY, node.where, *arguments)
            return catalog.load(name).invoke(call, arguments)
        except CallError as cause:
            return self._wrong_call(node, cause, arguments)
        except FilesError as cause:
            return self._unread(node, cause.cause, arguments)

    def _refuse(self, node: syntax.Call, name: str) -> Value:
        if name in catalog.IMPURE:
            message = f"{name}() gives a different result each time"
            hint = "It would make a new version at every apply."
            return self.fail(message, node.where, STRING, hint=hint, code="impure-function", firm=True)
        if name.startswith("provider::"):
            return self.fail(f"{name}() needs its provider", node.where, code="provider-function", firm=True)
        suggestion = self.suggestion(name, lambda: catalog.function_names(self.engine))
        message = f'no function "{name}" is known for {self.engine}'
        return self.fail(message, node.where, hint=suggestion, code="unknown-function", firm=True)

    def _wrong_call(self, node: syntax.Call, cause: CallError, arguments: list[Value]) -> Value:
        if cause.argument is None:
            return self.fail(f"{node.name}() {cause.detail}", node.where)
        where = node.arguments[min(cause.argument, len(node.arguments) - 1)].where
        message = f"argument {cause.argument + 1} of {node.name}() {cause.detail}"
        # An argument that is plain may still tell of another that is not, as a key that a secret map lacks.
        if self.discreet or cause.argument >= len(arguments) or any(each.holds_sensitive for each in arguments):
            return self.fail(message, where)
        culprit = arguments[cause.argument]
        return self.fail(message, where, hint=lambda: _shown(culprit))

    def _unread(self, node: syntax.Call, cause: VarsmithError, arguments: list[Value]) -> Value:
        problem = cause.problems[0]
        if self.discreet or self.secret_text or any(each.holds_sensitive for each in arguments):
            problem = error(problem.code, "a file function fails; its path is sensitive, so the cause is not shown")
        return self.pass_on(VarsmithError(problem._replace(location=node.where, excerpt=None)), node.where)

    def _attempt(self, name: str, node: syntax.Call, scope: Scope) -> Value:
        arguments = list(node.arguments)
        if node.expands:
            last = self.value(arguments.pop(), scope)
            if last.unknown:
                return unknown_from(ANY, node.where, last)
            arguments += _expanded(last)
        if not arguments or (name == "can" and len(arguments) > 1):
            raise CallError("takes 1 argument" if name == "can" else "takes at least 1 argument")
        for argument in arguments:
            value, faults = self.apart(argument, scope)
            firm = [fault for fault in faults if fault.firm] if faults else []
            if firm or (not faults and value.holds_unknown):
                self.faults += firm
                return unknown_from(BOOL if name == "can" else ANY, node.where, value)
            if name == "can":
                return Value(not faults, node.where)
            if not faults:
                return value
        last_error = faults[0].error
        message = "every argument of try() fails"
        return self.fail(message, node.where, hint=lambda: f"The last one: {last_error().problems[0].message}.")

    def _convert(self, call: Call, scope: Scope) -> Value:
        if len(call.node.arguments) != 2 or call.node.expands:
            raise CallError("takes a value and a type")
        subject, constraint = call.node.arguments
        first_fault = len(self.faults)
        value = self.value(subject, scope)
        try:
            wanted = read_constraint(constraint, Evaluator(), shorthand=False)
        except VarsmithError:
            raise CallError("must be a type", 1) from None
        call.spend((5 + value.measure.size) * Value(None, type=wanted).measure.size)  # for attributes that it adds
        if len(self.faults) > first_fault:
            return unknown_from(ANY, call.where, value)
        converted = call.cast(value.revealed(), wanted, 0).as_sensitive(value.holds_sensitive)
        return self.budget.admit(converted, call.where)


def _expanded(value: Value) -> list[Value]:
    if value.null or value.kind not in SEQUENCES:
        raise CallError(f'needs a list before "...", not {value.noun}')
    return [item.as_sensitive(value.sensitive) for item in value.parts]


def _shown(value: Value) -> str:
    if value.holds_unknown or value.null or value.measure.size > _LONGEST_SHOWN:
        return ""
    text = write_value(value)
    return f"It is {text}." if len(text) <= _LONGEST_SHOWN else ""
