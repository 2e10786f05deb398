"""The fields of the schema's parts, in the terms of `msgspec.inspect`.

Asked about one part, msgspec evaluates every annotation of every part within it, which takes longer than reading a
small project. Here a field's annotation is evaluated when a manifest first writes that field.
"""

from __future__ import annotations

import sys
from functools import cache, cached_property
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from msgspec import NODEFAULT
from msgspec import inspect as types

from varsmith.model.manifest.base import Part


class Field:
    def __init__(self, part: type[Part], attribute: str, name: str, default: object) -> None:
        self._part = part
        self.attribute = attribute
        self.label = f'"{name}"'  # for a message
        self.is_required = default is NODEFAULT
        self.is_none_by_default = default is None

    @cached_property
    def type(self) -> types.Type:
        owner = next(each for each in self._part.__mro__ if self.attribute in each.__annotations__)
        alone = SimpleNamespace(__annotations__={self.attribute: owner.__annotations__[self.attribute]})
        hints = get_type_hints(alone, dict(vars(owner)), vars(sys.modules[owner.__module__]), include_extras=True)
        return _translated(hints[self.attribute])


@cache
def fields_of(part: type[Part]) -> dict[str, Field]:
    """By the name under which each is written."""
    attributes, names = part.__struct_fields__, part.__struct_encode_fields__
    defaults = dict(zip(reversed(attributes), reversed(part.__struct_defaults__), strict=False))
    return {
        name: Field(part, attribute, name, defaults.get(attribute, NODEFAULT))
        for attribute, name in zip(attributes, names, strict=True)
    }


@cache
def type_of(part: type[Part]) -> types.StructType:
    """It lists no fields: `fields_of` has those."""
    config = part.__struct_config__
    return types.StructType(part, (), config.tag_field, config.tag, forbid_unknown_fields=config.forbid_unknown_fields)


def _translated(annotation: Any) -> types.Type:
    """What leads to a part is taken apart here, so that msgspec never looks inside one."""
    if _is_part(annotation):
        return type_of(annotation)
    if _holds_part(annotation):
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return _translated(arguments[0])
        if origin in (Union, UnionType):
            return types.UnionType(tuple(map(_translated, arguments)))
        if origin is list:
            return types.ListType(_translated(arguments[0]))
        if origin is dict:
            return types.DictType(_translated(arguments[0]), _translated(arguments[1]))
    return types.type_info(annotation)


def _is_part(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Part)


def _holds_part(annotation: Any) -> bool:
    return _is_part(annotation) or any(map(_holds_part, get_args(annotation)))
