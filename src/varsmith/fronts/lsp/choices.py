"""The values that a variable's rules allow, where they list them with `contains`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from varsmith.fronts.lsp.outline import KeyPath
from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import parse_expression
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError
from varsmith.language.values.value import Value
from varsmith.model.module.model import Module, Variable

_Pattern = tuple[str | None, ...]  # a path from `var`, in which None is any element
_Names = Mapping[str | None, _Pattern | None]
_KEEP_A_CHOICE = ("lower", "upper", "trimspace", "tostring", "try", "coalesce")
_KEEP_THE_LIST = ("toset", "tolist", "sort", "distinct")


def choices(module: Module, variable: Variable, steps: KeyPath) -> list[Value]:
    """For the part of the variable at `steps`."""
    path = (variable.name, *steps)
    return [
        choice
        for rule in variable.rules
        for pattern, listed in _lists(_parsed(rule.condition), {"var": ()})
        if len(pattern) == len(path) and all(wanted in (None, step) for wanted, step in zip(pattern, path, strict=True))
        for choice in _elements(listed, module.locals)
    ]


def _parsed(text: str) -> object:
    try:
        return parse_expression(Document(f"({text}\n)"))
    except VarsmithError:
        return None


def _lists(node: object, names: _Names) -> Iterator[tuple[_Pattern, object]]:
    """Each path that must be in a list. One under `!` must not be, and one that chooses a branch need not be."""
    match node:
        case syntax.Call(name="contains", arguments=[listed, tested]):
            if pattern := _pattern(tested, names):
                yield pattern, listed
        case syntax.Call(name="alltrue" | "try"):
            yield from _lists(node.arguments, names)
        case syntax.For():
            holder = _pattern(node.collection, names)
            yield from _lists(node.value, {**names, node.key_name: None, node.value_name: holder and (*holder, None)})
        case syntax.Operation() if all(operator in ("&&", "||") for operator, _ in node.rest):
            yield from _lists([node.first, *(operand for _, operand in node.rest)], names)
        case syntax.Conditional():
            yield from _lists([node.then, node.otherwise], names)
        case syntax.TupleOf():
            yield from _lists(node.items, names)
        case list():
            for item in node:
                yield from _lists(item, names)


def _pattern(node: object, names: _Names) -> _Pattern | None:
    match node:
        case syntax.Name():
            return names.get(node.name)
        case syntax.Call(arguments=[first, *_]) if node.name in (*_KEEP_A_CHOICE, "values"):
            return _pattern(first, names)
        case syntax.Traversal():
            source = _pattern(node.source, names)
            steps = [step.data for step in node.steps if isinstance(step, Value) and isinstance(step.data, str)]
            return (*source, *steps) if source is not None and len(steps) == len(node.steps) else None
    return None


def _elements(node: object, local_texts: Mapping[str, str]) -> list[Value]:
    match node:
        case Value(data=list(items)):
            return [item for item in items if item.text is not None]
        case syntax.Call(arguments=[inner]) if node.name in _KEEP_THE_LIST:
            return _elements(inner, local_texts)
        case syntax.Traversal(source=syntax.Name(name="local"), steps=[Value(data=str(name))]) if name in local_texts:
            return _elements(_parsed(local_texts[name]), {})
    return []
