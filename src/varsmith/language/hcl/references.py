"""What an expression reads from outside itself."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.language.hcl import syntax
from varsmith.language.places import Location
from varsmith.language.values.value import Value

CALL = "()"


def references(node: object, bound: frozenset[str | None] = frozenset()) -> Iterator[tuple[str, str]]:
    """Pairs such as ("var", "region") or ("data", "aws_ami"), and (CALL, name) for each function."""
    if node is None or isinstance(node, Value | Location | str):  # most nodes, and nothing is within them
        return
    match node:
        case syntax.Traversal(source=syntax.Name(name=root), steps=[Value(data=str(name)), *rest]):
            if root not in bound:
                yield root, name
            yield from references(rest, bound)
        case syntax.Name():
            if node.name not in bound:
                yield node.name, ""
        case syntax.Call():
            yield CALL, node.name
            yield from references(node.arguments, bound)
        case syntax.ObjectOf():
            for key, item in node.items:
                yield from references([item] if isinstance(key, syntax.Name) else [key, item], bound)
        case syntax.For():
            yield from references(node.collection, bound)
            yield from references([node.key, node.value, node.condition], bound | {node.key_name, node.value_name})
        case list() | tuple():
            for child in node:
                yield from references(child, bound)
