"""What a `validation` rule needs in order to be evaluated away from its module."""

from __future__ import annotations

from typing import NamedTuple

from varsmith.language.hcl.parser import parse_expression
from varsmith.language.hcl.references import CALL, references
from varsmith.language.hcl.write import quote
from varsmith.language.places import Document, display_name
from varsmith.language.problems import VarsmithError
from varsmith.model.module.model import Module

_MAX_LOCALS = 100


class Closure(NamedTuple):
    """An expression that needs nothing but `var`, and the variables that it reads there."""

    text: str
    variables: frozenset[str]


class OutOfReach(Exception):
    """The expression needs something that exists only in a real plan. The argument says what."""


def close_over(text: str, module: Module) -> Closure:
    """Bind the locals and paths that `text` reads, through `for` expressions that shadow `local` and `path`."""
    variables: set[str] = set()
    needed: list[str] = []
    _collect(text, module, variables, needed, ())
    text = f"({text}\n)"
    for count in range(len(needed), 0, -1):
        *earlier, name = needed[:count]
        kept = "".join(f"{quote(each)} = local[{quote(each)}], " for each in earlier)
        text = f"[for local in [{{{kept}{quote(name)} = ({module.locals[name]}\n)}}] : {text}][0]"
    folder = quote(display_name(str(module.folder)))
    return Closure(
        f"[for path in [{{module = {folder}, root = {folder}, cwd = {folder}}}] : {text}][0]", frozenset(variables)
    )


def _collect(text: str, module: Module, variables: set[str], needed: list[str], trail: tuple[str, ...]) -> None:
    try:
        found = set(references(parse_expression(Document(text + "\n"))))
    except VarsmithError:
        raise OutOfReach("syntax that Varsmith does not know") from None
    for root, name in sorted(found):
        if root == "var" and name in module.variables:
            variables.add(name)
        elif root == "local" and name in module.locals and name not in trail and len(trail) < _MAX_LOCALS:
            if name not in needed:
                _collect(module.locals[name], module, variables, needed, (*trail, name))
                needed.append(name)
        elif root == CALL:
            reads_files = name.startswith("file") or name == "templatefile"
            nameable = module.folder and display_name(str(module.folder)) == str(module.folder)
            anchored = nameable and any(other == "path" for other, _ in found)
            if name.startswith("provider::") or name == "plantimestamp" or (reads_files and not anchored):
                raise OutOfReach(f"{name}()")
        elif root != "path":
            raise OutOfReach(f"{root}.{name}".rstrip("."))
