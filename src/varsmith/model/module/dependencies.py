"""Which variables and locals a module's expressions read."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.references import references
from varsmith.language.hcl.syntax import Expression
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.model.module.model import Module


@lru_cache(maxsize=512)  # a module's rules are read several times over, and then no more
def parsed(text: str) -> tuple[Expression, frozenset[tuple[str, str]]] | None:
    """An expression and its references. None for syntax that we do not know."""
    try:
        expression = parse_expression(Document(text + "\n"))
    except VarsmithError:
        return None
    return expression, frozenset(references(expression))


def names_read(text: str) -> set[str] | None:
    """Names such as "var.region" and "local.prefix". None for syntax that we do not know."""
    found = parsed(text)
    return found and {f"{root}.{name}" for root, name in found[1] if root in ("var", "local") and name}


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
