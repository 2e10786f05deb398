"""A backend's settings once its variables are filled in, as OpenTofu allows."""

from __future__ import annotations

from collections.abc import Mapping
from hashlib import sha256

from varsmith.language.formats.json import write_json
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.places import Document, display_name
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.module.dependencies import names_reached, names_read
from varsmith.model.module.model import Module

_MAX_LOCALS = 100  # in one chain


def backend_variables(module: Module) -> list[str]:
    reached = names_reached(module.backend.computed.values(), module) if module.backend else set()
    return [name for name in module.variables if f"var.{name}" in reached]


def filled_settings(module: Module, values: Mapping[str, Value]) -> dict[str, Value]:
    """A setting that cannot be evaluated here equals only itself, in the same folder and with the same values."""
    if module.backend is None:
        return {}
    settings = dict(module.backend.settings)
    known: dict[str, Value] = {}
    for name, text in module.backend.computed.items():
        try:
            settings[name] = _evaluate(text, module, values, known, ())
        except VarsmithError:
            reached = names_reached([text], module)
            inputs = {each: value for each, value in values.items() if f"var.{each}" in reached}
            locals_read = {each: source for each, source in module.locals.items() if f"local.{each}" in reached}
            settings[name] = Unevaluated(
                sha256(write_json([text, locals_read, inputs, display_name(str(module.folder))]).encode()).hexdigest()
            )
    return settings


class Unevaluated(Value):
    __slots__ = ()


def _evaluate(
    text: str, module: Module, values: Mapping[str, Value], known: dict[str, Value], trail: tuple[str, ...]
) -> Value:
    """`known` gathers the locals that have been evaluated. One in a cycle stays out of it, and so fails."""
    read = names_read(text) or set()
    for name, source in module.locals.items():
        if f"local.{name}" in read and name not in known and name not in trail and len(trail) < _MAX_LOCALS:
            known[name] = _evaluate(source, module, values, known, (*trail, name))
    # Only a backend that is made of expressions pays for loading the interpreter.
    from varsmith.language.functions.interpreter import Interpreter
    from varsmith.language.functions.reader import NoFiles

    here = Value(".")
    scope = {"var": Value(dict(values)), "local": Value(dict(known)), "path": Value({"module": here, "root": here})}
    interpreter = Interpreter("tofu", NoFiles("No file is read to compare states."))
    return interpreter.evaluate(parse_expression(Document(text + "\n")), scope)
