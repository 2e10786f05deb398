"""One configuration file, in either syntax, reduced to the blocks that we read."""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.language.formats.json import Repeated, read_json
from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import Reading, parse_expression, parse_file
from varsmith.language.hcl.write import quote
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

_READINGS: dict[str, Reading] = {
    "variable": "parse",
    "validation": "outline",
    "locals": "outline",
    "terraform": "outline",
    "module": "outline",
}
# JSON cannot tell a block from a map, so these say which keys open blocks, and with how many labels.
_JSON_BLOCKS = {
    "": {"variable": 1, "locals": 0, "terraform": 0, "module": 1},
    "variable": {"validation": 0},
    "terraform": {"backend": 1, "cloud": 0},
    "backend": {"workspaces": 0},
    "cloud": {"workspaces": 0},
}


class Config(NamedTuple):
    blocks: list[syntax.Block]
    is_json: bool
    only_variables: bool = False  # its other blocks could not be read


def read_config(document: Document, name: str) -> Config:
    if name.endswith(".json"):
        return Config(_json_body(read_json(document, repeats=True), "").blocks, is_json=True)
    only_variables = False
    try:
        body = parse_file(document, _READINGS, "outline")
    except VarsmithError:
        # Whatever is unfamiliar in the other blocks must not hide the variables.
        body = parse_file(document, {"variable": "parse", "validation": "outline"}, "outline")
        only_variables = True
    for attribute in body.attributes.values():
        hint = "Values belong in a .tfvars file, and defaults in a variable block."
        raise failure("syntax", f'"{attribute.name}" is assigned outside any block', attribute.where, hint)
    return Config(body.blocks, is_json=False, only_variables=only_variables)


def expression_of(attribute: syntax.Attribute) -> syntax.Expression:
    return attribute.expression or parse_expression(Document(attribute.text + "\n", inside=attribute.span))


def _json_body(value: Value, kind: str) -> syntax.Body:
    body = syntax.Body({}, [])
    for name, item in _entries(value):
        where = item.key or item.where
        labels = _JSON_BLOCKS.get(kind, {}).get(name)
        if labels is None and kind:
            if kind == "variable":
                _refuse_repeats(item)
            body.attributes[name] = syntax.Attribute(name, where, _as_native(item), item.where, item)
        elif labels == 0:
            body.blocks.extend(syntax.Block(name, [], where, _json_body(each, name)) for each in _objects(item))
        elif labels:
            for label, labelled in _entries(item):
                place: Location = labelled.key or where
                body.blocks.extend(syntax.Block(name, [label], place, _json_body(b, name)) for b in _objects(labelled))
    return body


def _objects(value: Value) -> Iterator[Value]:
    if isinstance(value.data, list):
        for item in value.data:
            yield from _objects(item)
    elif isinstance(value.data, dict):
        yield value
    elif value.data is not None:
        raise failure("syntax", f"expected a JSON object, not {value.noun}", value.where)


def _entries(value: Value) -> Iterator[tuple[str, Value]]:
    for each in _objects(value):
        assert isinstance(each.data, dict)
        yield from ((name, item) for name, item in each.data.items() if name != "//")


def _refuse_repeats(value: Value) -> None:
    if isinstance(value, Repeated):
        raise failure("syntax", "duplicate key", value.key or value.where)
    if isinstance(value.data, list | dict):
        for item in value.data if isinstance(value.data, list) else value.data.values():
            _refuse_repeats(item)


def _as_native(value: Value) -> str:
    """The native expression that a JSON one stands for: there, every string is a template."""
    data = value.data
    if isinstance(data, list):
        return f"[{', '.join(map(_as_native, data))}]"
    if isinstance(data, dict):
        return "{" + ", ".join(f"({_as_native(Value(name))}) = {_as_native(item)}" for name, item in data.items()) + "}"
    if not isinstance(data, str):
        return value.text or "null"
    if "${" not in data and "%{" not in data:
        return quote(data)
    if data.startswith("${") and data.endswith("}"):
        try:
            parse_expression(Document(data[2:-1]))
        except VarsmithError:
            pass  # more than one interpolation
        else:
            return f"({data[2:-1]}\n)"
    return f'trimsuffix(<<VARSMITH_TEXT\n{data}\nVARSMITH_TEXT\n, "\\n")'
