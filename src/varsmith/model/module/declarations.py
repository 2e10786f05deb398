"""A module's variables, locals and backend, from the blocks that declare them."""

from __future__ import annotations

import contextlib

from varsmith.language.hcl.constraints import read_constraint
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.hcl.syntax import Attribute, Block, Body
from varsmith.language.places import Document
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, BOOL, STRING, Type
from varsmith.language.values.value import Value
from varsmith.model.module.config import Config, expression_of
from varsmith.model.module.model import Backend, Rule, Variable

_RESERVED = {"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"}
_ARGUMENTS = {"type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "const"}


class Declarations:
    """What a module's files declare, as they are read one after another."""

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.locals: dict[str, str] = {}
        self.children: list[str] = []
        self.early_expressions: list[str] = []
        self.backend: Backend | None = None
        self.encrypts = False
        self.partly_read = False

    def read(self, config: Config, *, is_override: bool) -> list[Problem]:
        self.partly_read |= config.only_variables
        reader = _Reader(self, is_override, config.is_json)
        problems: list[Problem] = []
        for block in config.blocks:
            try:
                reader.read(block)
            except VarsmithError as cause:
                problems += cause.problems
                if cause.code == "limit":
                    break
        return problems


def _expressions(body: Body, prefix: str = "") -> dict[str, str]:
    """The text of each argument, at any depth."""
    found = {prefix + name: attribute.text for name, attribute in body.attributes.items()}
    for block in body.blocks:
        found |= _expressions(block.body, prefix + ".".join([block.type, *block.labels, ""]))
    return found


def _unknown_argument(attribute: Attribute) -> Problem:
    hint = did_you_mean(attribute.name, sorted(_ARGUMENTS))
    return error("declaration", f'a variable has no argument "{attribute.name}"', attribute.where, hint)


class _Reader:
    def __init__(self, found: Declarations, override: bool, is_json: bool) -> None:
        self.found = found
        self.override = override
        self.is_json = is_json
        self.evaluator = Evaluator()

    def read(self, block: Block) -> None:
        if block.type == "variable":
            variable = self.variable(block)
            self.found.variables[variable.name] = variable
        elif block.type == "locals":
            for name, attribute in block.body.attributes.items():
                if name in self.found.locals and not self.override:
                    raise failure("declaration", f'the local "{name}" is defined twice', attribute.where)
                self.found.locals[name] = attribute.text
        elif block.type == "module" and "source" in block.body.attributes:
            source = self.settings(Body({"source": block.body.attributes["source"]}, [])).get("source")
            if source and source.text and source.text.startswith(("./", "../")):
                self.found.children.append(source.text)
            self.found.early_expressions += [
                block.body.attributes[name].text for name in ("source", "version") if name in block.body.attributes
            ]
        elif block.type == "terraform":
            self.found.encrypts |= "encryption" in {*block.body.attributes, *(each.type for each in block.body.blocks)}
            self.found.early_expressions += _expressions(block.body).values()
            for inner in block.body.blocks:
                if inner.type == "cloud" or (inner.type == "backend" and inner.labels):
                    kind = inner.labels[0] if inner.labels else "cloud"
                    self.found.backend = self.backend(kind, inner)

    def backend(self, kind: str, block: Block) -> Backend:
        settings = self.settings(block.body)
        computed = {name: text for name, text in _expressions(block.body).items() if name not in settings}
        return Backend(kind, settings, block.where, computed)

    def settings(self, body: Body, prefix: str = "") -> dict[str, Value]:
        found = {}
        for name, attribute in body.attributes.items():
            with contextlib.suppress(VarsmithError):  # OpenTofu allows variables here; such a setting is unknown
                found[prefix + name] = self.evaluator.evaluate(expression_of(attribute), {})
        for block in body.blocks:
            found |= self.settings(block.body, f"{prefix}{block.type}.")
        return found

    def variable(self, block: Block) -> Variable:
        base = self.base(block)
        arguments = block.body.attributes
        if not arguments.keys() <= _ARGUMENTS:
            raise VarsmithError(
                *(_unknown_argument(each) for name, each in arguments.items() if name not in _ARGUMENTS)
            )
        constraint = self.constraint(arguments["type"]) if "type" in arguments else base.type
        sensitive = self.switch(arguments["sensitive"]) if "sensitive" in arguments else base.sensitive
        ephemeral = self.switch(arguments["ephemeral"]) if "ephemeral" in arguments else base.ephemeral
        nullable = self.switch(arguments["nullable"]) if "nullable" in arguments else base.nullable
        default = self.evaluate(arguments["default"]) if "default" in arguments else base.default
        if default is not None:
            converted, findings = convert(default, constraint or ANY)
            if converted is None:
                fault = next(finding for finding in findings if finding.fatal)
                part = "part of " if fault.path else ""
                raise failure("declaration", f'{part}the default of "{base.name}" {fault.detail}', fault.value.where)
            if converted.data is None and not nullable:
                raise failure("declaration", f'"{base.name}" is not nullable, yet its default is null', default.where)
            default = converted
        description = self.scalar(arguments["description"], STRING) if "description" in arguments else base.description
        rules = tuple(map(self.rule, block.body.blocks)) or base.rules
        const = self.switch(arguments["const"]) if "const" in arguments else base.const
        return Variable(
            base.name,
            base.where,
            constraint,
            default,
            str(description or ""),
            sensitive,
            ephemeral,
            nullable,
            rules,
            const,
        )

    def base(self, block: Block) -> Variable:
        if len(block.labels) != 1:
            raise failure("declaration", "a variable block takes exactly one name", block.where)
        name = block.labels[0]
        if not IDENTIFIER.fullmatch(name) or name in _RESERVED:
            hint = "It is reserved." if name in _RESERVED else "A name starts with a letter or an underscore."
            raise failure("declaration", f'"{name}" cannot name a variable', block.where, hint)
        earlier = self.found.variables.get(name)
        if earlier and not self.override:
            raise failure("declaration", f'"{name}" is declared twice', block.where, f"It is also at {earlier.where}.")
        if self.override and not earlier:
            raise failure("declaration", f'there is no variable "{name}" to override', block.where)
        return earlier or Variable(name, block.where)

    def evaluate(self, attribute: Attribute) -> Value:
        return self.evaluator.evaluate(expression_of(attribute), {}).keyed(attribute.where)

    def scalar(self, attribute: Attribute, wanted: Type) -> object:
        converted = convert(self.evaluator.evaluate(expression_of(attribute), {}), wanted)[0]
        if converted is None:
            raise failure("declaration", f'"{attribute.name}" must be a {wanted}', attribute.span)
        return converted.data

    def switch(self, attribute: Attribute) -> bool:
        return bool(self.scalar(attribute, BOOL))

    def constraint(self, attribute: Attribute) -> Type:
        node = expression_of(attribute)
        if self.is_json and isinstance(node, Value) and isinstance(node.data, str):
            node = parse_expression(Document(node.data, inside=node.where))
        return read_constraint(node, self.evaluator)

    def rule(self, block: Block) -> Rule:
        arguments = block.body.attributes
        if block.type != "validation":
            hint = f"To give it a map, write: {block.type} = {{ ... }}" if block.type in _ARGUMENTS else ""
            raise failure("declaration", f'a variable has no "{block.type}" block', block.where, hint)
        if self.override:
            raise failure("declaration", "an override file cannot hold validation blocks", block.where)
        if set(arguments) != {"condition", "error_message"}:
            raise failure("declaration", 'a validation takes "condition" and "error_message"', block.where)
        return Rule(arguments["condition"].text, arguments["error_message"].text, block.where)
