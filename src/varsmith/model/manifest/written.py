"""A part of a manifest as data again, which decodes to the same part from any folder."""

from __future__ import annotations

import json
from functools import cache
from typing import Any, get_type_hints

import msgspec
from msgspec import structs

from varsmith.language.formats.json import write_json
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.sources import FilePath, SourceSpec
from varsmith.model.manifest.targets import SharedSpec


def as_written(part: Part) -> dict[str, Any]:
    """Defaults are left out, and this machine's paths are absolute."""
    fields = _fields(part)
    if part.plugin:
        base = SourceSpec if isinstance(part, SourceSpec) else SharedSpec
        common = {name: fields.pop(name) for name in base.__struct_encode_fields__ if name in fields}
        fields = common | {"use": part.plugin, "with": fields}
    return {"kind": part.kind} | fields if isinstance(part, SourceSpec) else fields


def _fields(part: Part) -> dict[str, Any]:
    fields = {}
    for field in structs.fields(part):
        item = getattr(part, field.name)
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        if item != default:
            is_path = item is not None and field.name in _paths(type(part))
            fields[field.encode_name] = str(part.local_path(item)) if is_path else _data(item)
    return fields


@cache
def _paths(part: type[Part]) -> set[str]:
    hints = get_type_hints(part, include_extras=True)
    return {name for name in part.local_fields if hints[name] in (FilePath, FilePath | None)}


def _data(item: object) -> Any:
    if isinstance(item, Part):
        return as_written(item)
    if isinstance(item, Value):
        return json.loads(write_json(item))
    if isinstance(item, list):
        return [_data(each) for each in item]
    return {name: _data(each) for name, each in item.items()} if isinstance(item, dict) else item
