"""Reading a module's variables, locals and backend, from the files that the chosen engine would read."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
from pathlib import Path

from varsmith.language.formats.encoding import decode
from varsmith.language.hcl.constraints import read_constraint
from varsmith.language.hcl.evaluate import Evaluator
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.scanner import IDENTIFIER
from varsmith.language.hcl.syntax import Attribute, Block, Body
from varsmith.language.places import NOWHERE, Document, Location, display_path
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error, failure
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY, BOOL, STRING, Type
from varsmith.language.values.value import Value
from varsmith.model.files.writing import file_failure, read_bytes, refuse_special
from varsmith.model.module.config import expression_of, read_config
from varsmith.model.module.model import Backend, Module, Rule, Variable

CONFIG_NAME = re.compile(r"([^.].*)\.(tf|tofu)(\.json)?\Z")
_RESERVED = {"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals"}
_SWITCHES = ("sensitive", "ephemeral", "nullable")
_ARGUMENTS = ("type", "default", "description", *_SWITCHES, "deprecated", "const")


def load_module(folder: Path, engine: str, at: Location = NOWHERE) -> Module:
    module = Module(folder)
    try:
        with os.scandir(folder) as entries:
            module.names = sorted(entry.name for entry in entries if not os.path.isdir(entry))  # noqa: PTH112
    except OSError as cause:
        raise file_failure("read", folder, cause, at) from None
    return _declare(module, engine, display_path(folder), at)


def load_inline_module(files: dict[str, str], engine: str, label: str, at: Location) -> Module:
    module = Module(None, files)
    module.names = sorted(files)
    return _declare(module, engine, label, at)


def module_document(module: Module, name: str) -> Document:
    if module.folder:
        return _engine_document(module.folder / name)
    document = Document(module.inline[name].removeprefix("\ufeff"))
    document.name = name
    return document


def _engine_document(path: Path) -> Document:
    refuse_special(path)
    content = read_bytes(path)
    if not path.name.endswith(".json"):
        return Document(decode(content, "hcl", display_path(path), NOWHERE), path)
    if content.startswith(codecs.BOM_UTF8):
        message = f"{display_path(path)} starts with a byte order mark, which the engines refuse in JSON"
        raise failure("encoding", message, Document("", path).at(0, 0), "Save it as UTF-8 without a BOM.")
    if path.name.endswith(".tfvars.json"):
        return Document(decode(content, "text", display_path(path), NOWHERE), path)
    return Document(content.decode(errors="replace"), path)  # as the engines do


def auto_var_files(module: Module) -> list[str]:
    """The files that the engines load unasked, weakest first."""
    return sorted(filter(load_order, module.names), key=load_order)


def load_order(name: str) -> tuple[object, ...]:
    """Empty for a file that the engines do not load unasked."""
    if name in ("terraform.tfvars", "terraform.tfvars.json"):
        return (1, name)
    return (2, name) if name.endswith((".auto.tfvars", ".auto.tfvars.json")) else ()


def _config_files(names: list[str], engine: str) -> list[tuple[bool, str]]:
    """Each file with whether it is an override, in loading order."""
    found = []
    for match in filter(None, map(CONFIG_NAME.match, names)):
        stem, family, json = match.groups("")
        hidden = engine == "tofu" and family == "tf" and f"{stem}.tofu{json}" in names
        if not hidden and (engine == "tofu" or family == "tf"):
            found.append((stem == "override" or stem.endswith("_override"), match[0]))
    return sorted(found)


def _declare(module: Module, engine: str, label: str, at: Location) -> Module:
    files = _config_files(module.names, engine)
    if not files:
        raise failure("no-module", f"{label} holds no Terraform files", at, "Name a module's folder, or a stack.")
    problems: list[Problem] = []
    for override, name in files:
        try:
            config = read_config(module_document(module, name), name)
        except VarsmithError as cause:
            problems += cause.problems
            continue
        module.partly_read |= config.only_variables
        reader = _Reader(module, override, config.is_json)
        for block in config.blocks:
            try:
                reader.read(block)
            except VarsmithError as cause:
                problems += cause.problems
                if cause.code == "limit":
                    break
    if problems:
        raise VarsmithError(*problems)
    return module


def _expressions(body: Body, prefix: str = "") -> dict[str, str]:
    """The text of each argument, at any depth."""
    found = {prefix + name: attribute.text for name, attribute in body.attributes.items()}
    for block in body.blocks:
        found |= _expressions(block.body, prefix + ".".join([block.type, *block.labels, ""]))
    return found


class _Reader:
    def __init__(self, module: Module, override: bool, is_json: bool) -> None:
        self.module = module
        self.override = override
        self.is_json = is_json
        self.evaluator = Evaluator()

    def read(self, block: Block) -> None:
        if block.type == "variable":
            variable = self.variable(block)
            self.module.variables[variable.name] = variable
        elif block.type == "locals":
            for name, attribute in block.body.attributes.items():
                if name in self.module.locals and not self.override:
                    raise failure("declaration", f'the local "{name}" is defined twice', attribute.where)
                self.module.locals[name] = attribute.text
        elif block.type == "module" and "source" in block.body.attributes:
            source = self.settings(Body({"source": block.body.attributes["source"]}, [])).get("source")
            if source and source.text and source.text.startswith(("./", "../")):
                self.module.children.append(source.text)
            self.module.early_expressions += [
                block.body.attributes[name].text for name in ("source", "version") if name in block.body.attributes
            ]
        elif block.type == "terraform":
            self.module.encrypts |= "encryption" in {*block.body.attributes, *(each.type for each in block.body.blocks)}
            self.module.early_expressions += _expressions(block.body).values()
            for inner in block.body.blocks:
                if inner.type == "cloud" or (inner.type == "backend" and inner.labels):
                    kind = inner.labels[0] if inner.labels else "cloud"
                    self.module.backend = self.backend(kind, inner)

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
        problems = [
            error("declaration", f'a variable has no argument "{name}"', each.where, did_you_mean(name, _ARGUMENTS))
            for name, each in arguments.items()
            if name not in _ARGUMENTS
        ]
        if problems:
            raise VarsmithError(*problems)
        constraint = self.constraint(arguments["type"]) if "type" in arguments else base.type
        sensitive, ephemeral, nullable = (
            bool(self.scalar(arguments[name], BOOL)) if name in arguments else getattr(base, name) for name in _SWITCHES
        )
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
        const = bool(self.scalar(arguments["const"], BOOL)) if "const" in arguments else base.const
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
        earlier = self.module.variables.get(name)
        if earlier and not self.override:
            raise failure("declaration", f'"{name}" is declared twice', block.where, f"It is also at {earlier.where}.")
        if self.override and not earlier:
            raise failure("declaration", f'there is no variable "{name}" to override', block.where)
        return earlier or Variable(name, block.where)

    def evaluate(self, attribute: Attribute) -> Value:
        return self.evaluator.evaluate(expression_of(attribute), {}).keyed(attribute.where)

    def scalar(self, attribute: Attribute, wanted: Type) -> object:
        converted = convert(self.evaluate(attribute), wanted)[0]
        if converted is None:
            raise failure("declaration", f'"{attribute.name}" must be a {wanted}', attribute.span)
        return converted.data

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
