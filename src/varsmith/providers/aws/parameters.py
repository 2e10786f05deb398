"""Parameters as values. Each level of a path below the one that was asked for is a map."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.sources.reading import Reading
from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Value


class Parameter:
    def __init__(self, name: str, kind: str, text: str) -> None:
        self.name = name
        where = Location(label=f"AWS parameter {name}")
        data = [Value(item, where) for item in text.split(",")] if kind == "StringList" else text
        self.value = Value(data, where, sensitive=kind not in ("String", "StringList"))


def one_parameter(label: str, parameter: Parameter) -> Reading:
    return Reading(label, {parameter.name.rpartition("/")[2]: parameter.value}, text=True, whole=parameter.value)


def parameter_tree(label: str, path: str, parameters: Sequence[Parameter]) -> Reading:
    """`path` has no final slash."""
    below = [(each.name.removeprefix(f"{path}/").split("/"), each.value) for each in parameters]
    return Reading(label, _level(path, below), text=True)


def _level(path: str, below: Sequence[tuple[list[str], Value]]) -> dict[str, Value]:
    groups: dict[str, list[tuple[list[str], Value]]] = {}
    for (first, *rest), value in below:
        groups.setdefault(first, []).append((rest, value))
    return {key: _node(f"{path}/{key}", groups[key]) for key in sorted(groups)}


def _node(path: str, members: Sequence[tuple[list[str], Value]]) -> Value:
    """Invalid if it cannot be one value, which matters only where it is used."""
    own = [value for rest, value in members if not rest]
    if len(own) == len(members):
        return own[-1]
    where = Location(label=f"AWS parameter path {path}")
    if own:
        hint = "Read the parameter with `name`, and those below it with `path`."
        return Invalid(failure("source", f"{path} is both a parameter and a path", where, hint), where, where)
    parts = _level(path, members)
    invalid = next((part for part in parts.values() if isinstance(part, Invalid)), None)
    return invalid or Value(parts, where)
