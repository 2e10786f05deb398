"""Which variables and locals a module's expressions read."""

from __future__ import annotations

from collections.abc import Iterable

from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.references import references
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.model.module.model import Module


def names_read(text: str) -> set[str] | None:
    """Names such as "var.region" and "local.prefix". None for syntax that we do not know."""
    try:
        found = references(parse_expression(Document(text + "\n")))
        return {f"{root}.{name}" for root, name in found if root in ("var", "local") and name}
    except VarsmithError:
        return None


def names_reached(texts: Iterable[str], module: Module) -> set[str]:
    """What the expressions read, themselves or through locals."""
    reached: set[str] = set()
    pending = list(texts)
    while pending:
        for name in (names_read(pending.pop()) or set()) - reached:
            reached.add(name)
            if name.startswith("local.") and (text := module.locals.get(name.removeprefix("local."))):
                pending.append(text)
    return reached


def early_variables(module: Module) -> list[str]:
    """Those that the engine needs just to load the configuration and open its state."""
    reached = names_reached(module.early_expressions, module)
    return [name for name, variable in module.variables.items() if variable.const or f"var.{name}" in reached]
