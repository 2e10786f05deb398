"""A part of a manifest as data again, which decodes to the same part from any folder."""

from __future__ import annotations

import json
from typing import Any

from varsmith.language.formats.json import write_json
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import fields_of
from varsmith.model.manifest.sources import FilePath, SourceSpec
from varsmith.model.manifest.targets import SharedSpec


def as_written(part: Part) -> dict[str, Any]:
    """Defaults are left out, and this machine's paths are absolute."""
    fields = _fields(part)
    if part.plugin:
        base = SourceSpec if isinstance(part, SourceSpec) else SharedSpec
        common = {name: fields.pop(name) for name in fields_of(base) if name in fields}
        fields = common | {"use": part.plugin, "with": fields}
    return {"kind": part.kind} | fields if isinstance(part, SourceSpec) else fields


def _fields(part: Part) -> dict[str, Any]:
    fields = {}
    for name, field in fields_of(type(part)).items():
        item = getattr(part, field.attribute)
        if item != field.default:
            is_path = field.attribute in part.local_fields and field.annotation in (FilePath, FilePath | None)
            fields[name] = str(part.local_path(item)) if is_path and item is not None else _data(item)
    return fields


def _data(item: object) -> Any:
    if isinstance(item, Part):
        return as_written(item)
    if isinstance(item, Value):
        return json.loads(write_json(item))
    if isinstance(item, list):
        return [_data(each) for each in item]
    return {name: _data(each) for name, each in item.items()} if isinstance(item, dict) else item
