"""What may stand at a place in a manifest, by the published schema."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from varsmith.fronts.lsp.outline import KeyPath
from varsmith.model.manifest.export import json_schema
from varsmith.providers.catalog import KINDS

Schema = dict[str, Any]


@cache
def _published() -> Schema:
    return json_schema(KINDS)


def schemas_at(path: KeyPath, scalars: Mapping[KeyPath, str]) -> list[Schema]:
    """One for each form that the place may take. `scalars` holds the text's own, of which each `kind` counts."""
    root = _published()
    kinds = [root["$defs"][name] for name in root["properties"]["kind"]["enum"] if name in root["$defs"]]
    forms = kinds
    for depth, step in enumerate(path[1:], 1):
        if step != "kind":
            forms = _of_kind(forms, scalars.get((*path[:depth], "kind")))
        forms = [form for holder in forms for form in _forms(_part(holder, step))]
    if path[1:] == ("kind",):
        return [root["properties"]["kind"]]
    return _of_kind(forms, scalars.get((*path, "kind")))


def fields_at(path: KeyPath, scalars: Mapping[KeyPath, str]) -> dict[str, str]:
    """Each with its description."""
    return {
        name: description(list(_forms(schema)))
        for form in schemas_at(path, scalars)
        for name, schema in form.get("properties", {}).items()
        if name != "status"
    }


def description(forms: list[Schema]) -> str:
    """Of a list that has none, that of its items."""
    items = [item for form in forms for item in _forms(form.get("items"))]
    return next((str(form["description"]) for form in (*forms, *items) if "description" in form), "")


def _part(holder: Schema, step: str | int) -> object:
    if isinstance(step, int):
        return holder.get("items")
    return holder.get("properties", {}).get(step) or holder.get("additionalProperties")


def _forms(schema: object) -> Iterator[Schema]:
    if not isinstance(schema, dict) or schema.get("type") == "null":
        return
    described = {"description": schema["description"]} if "description" in schema else {}
    if "$ref" in schema:
        options = [_published()["$defs"][schema["$ref"].rpartition("/")[2]]]
    elif "anyOf" in schema:
        options = schema["anyOf"]
    else:
        yield schema
        return
    yield from (form | described for option in options for form in _forms(option))


def _of_kind(forms: list[Schema], kind: str | None) -> list[Schema]:
    if kind is None:
        return forms
    return [form for form in forms if kind in form.get("properties", {}).get("kind", {}).get("enum", [kind])]
