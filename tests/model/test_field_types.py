"""The types that we work out field by field are those that msgspec works out all at once."""

from collections.abc import Sequence
from typing import NewType, Optional

import pytest
from msgspec import field, structs
from msgspec import inspect as types

from varsmith.model.manifest import schema
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.field_types import fields_of, type_of
from varsmith.providers.catalog import KINDS

Port = NewType("Port", int)


class Unusual(Part, kw_only=True):
    """As a plug-in may write it."""

    hosts: Sequence[str] = ()
    port: Port
    fallback: Optional["Unusual"] = None
    by_region: dict[str, list["Unusual"]] = field(default_factory=dict, name="in")


def outline(wanted):
    """Down to the next part. A description counts only where a message quotes it: on text."""
    match wanted:
        case types.StructType():
            return structs.replace(wanted, fields=())
        case types.UnionType(types=options):
            return list(map(outline, options))
        case types.ListType(item_type=item):
            return "list", outline(item)
        case types.DictType(value_type=item):
            return "dict", outline(item)
        case types.Metadata(type=inner) if "StructType" in repr(outline(inner)):
            return outline(inner)
    return wanted


def parts_within(part, found):
    found.append(part)
    for each in part.__subclasses__():
        if each.__module__.startswith("varsmith.") and each not in found:
            parts_within(each, found)
    return found


LOADED = [schema.VarStack, *KINDS.sources.values(), *KINDS.targets.values()]
PARTS = [each for each in parts_within(Part, []) if each.__struct_fields__]


@pytest.mark.parametrize("part", [*dict.fromkeys([*LOADED, *sorted(PARTS, key=repr)]), Unusual])
def test_each_field_is_as_msgspec_sees_it(part):
    theirs = types.type_info(part)
    assert type_of(part) == outline(theirs)
    assert list(fields_of(part)) == [each.encode_name for each in theirs.fields]
    for ours, each in zip(fields_of(part).values(), theirs.fields, strict=True):
        assert (ours.attribute, ours.is_required) == (each.name, each.required)
        assert ours.is_none_by_default == (each.default is None)
        assert outline(ours.type) == outline(each.type)
