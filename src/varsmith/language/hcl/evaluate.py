"""The literal language that tfvars files and defaults use: no references and no functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from varsmith.language.hcl.parser import parse_expression, parse_file
from varsmith.language.hcl.syntax import Expression
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.language.hcl.evaluation import ExpressionEvaluator


class Invalid(Value):
    """An assignment that parses but cannot be evaluated. The engines mind only if nothing overrides it."""

    __slots__ = ("cause",)

    def __init__(self, cause: VarsmithError, where: Location, key: Location) -> None:
        super().__init__(None, where, key=key)
        self.cause = cause

    def _copy(self) -> Value:
        copy = Invalid(self.cause, self.where, self.key or self.where)
        copy.sensitive = self.sensitive
        return copy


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
        self._evaluation: ExpressionEvaluator | None = None

    def evaluate(self, node: Expression, scope: Mapping[str, Value]) -> Value:
        if isinstance(node, Value):
            return node
        if self._evaluation is None:
            # The parser has folded all that most files hold, so they never load this.
            from varsmith.language.hcl.evaluation import ExpressionEvaluator

            self._evaluation = ExpressionEvaluator.of_literals()
        return self._evaluation.result(node, scope)
