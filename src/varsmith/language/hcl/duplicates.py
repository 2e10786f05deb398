"""Keys that an HCL map gives twice. The engines keep the last, and say nothing."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import Parser
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value


class Duplicate(NamedTuple):
    key: str
    dropped: Location
    kept: Location


def duplicate_keys(document: Document, start: int = 0) -> list[Duplicate]:
    """In the expression that begins at `start`. Text that is not HCL has none."""
    parser = _UnfoldingParser(document)
    parser.position = start
    try:
        return list(_within(parser.expression()))
    except VarsmithError:
        return []


class _UnfoldingParser(Parser):
    """Wraps each literal, so that no map is folded into a Value, which has each key only once."""

    def expression(self) -> syntax.Expression:
        node = super().expression()
        return syntax.Operation(node.where, node, []) if isinstance(node, Value) else node


def _within(node: object) -> Iterator[Duplicate]:
    if isinstance(node, syntax.ObjectOf):
        seen: dict[str, Location] = {}
        for key, _ in node.items:
            name = key.name if isinstance(key, syntax.Name) else _literal_text(key)
            if name is not None:
                if name in seen:
                    yield Duplicate(name, seen[name], key.where)
                seen[name] = key.where
    if isinstance(node, list | tuple) and not isinstance(node, Location):
        for child in node:
            yield from _within(child)


def _literal_text(node: syntax.Expression) -> str | None:
    while isinstance(node, syntax.Operation) and not node.rest:
        node = node.first
    return node.text if isinstance(node, Value) else None
