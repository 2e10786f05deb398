"""Filling the schema's structs from located values.

msgspec's own conversion stops at the first fault, knows no lines, and quotes the offending value.
"""

from __future__ import annotations

import re
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import inspect as types

from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part

_P = TypeVar("_P", bound=Part)
_DIGEST_FIELDS = ('"pin"', '"approve"')  # a digest that happens to look like a number needs no quotes
# What the API server adds to the metadata of an object that it returns.
_SERVER_METADATA = (
    *("annotations", "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers"),
    *("generateName", "generation", "managedFields", "ownerReferences", "resourceVersion", "selfLink", "uid"),
)


def decode(value: Value, part: type[_P]) -> _P:
    decoder = _Decoder()
    result = decoder.decode(value, _type_of(part), "the document")
    if decoder.problems:
        raise VarsmithError(*decoder.problems)
    return cast(_P, result)


def text_of(value: Value, what: str) -> str | Problem:
    """A scalar as text. An unquoted number or boolean will do, if its text would not change."""
    if value.text is None:
        return error("manifest", f"{what} must be text, not {value.noun}", value.where)
    if value.spelling is not None:
        return error(
            "unquoted", f"{what} is unquoted, and YAML would change its text", value.where, "Put it in quotes."
        )
    return value.text


@cache
def _type_of(part: type[Part]) -> types.Type:
    return types.type_info(part)


@cache
def _fields(part: type[Part]) -> dict[str, types.Field]:
    return {field.encode_name: field for field in cast(types.StructType, _type_of(part)).fields}


class _Decoder:
    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def refuse(self, message: str, at: Location, hint: str = "") -> None:
        self.problems.append(error("manifest", message, at, hint))

    def decode(self, value: Value, wanted: types.Type, what: str, meaning: str = "") -> Any:
        data = value.data
        if isinstance(wanted, types.Metadata):
            return self.decode(value, wanted.type, what, (wanted.extra_json_schema or {}).get("description", ""))
        if isinstance(wanted, types.CustomType):
            return value
        if isinstance(wanted, types.StrType):
            text = value.spelling if what in _DIGEST_FIELDS and value.spelling else text_of(value, what)
            if isinstance(text, Problem):
                return self.problems.append(text)
            if wanted.pattern and not re.fullmatch(wanted.pattern, text):
                self.refuse(f"{what} is not valid", value.where, f"{meaning} It must match {wanted.pattern}".strip())
            return text
        if isinstance(wanted, types.UnionType):
            options = [each for each in wanted.types if not isinstance(each, types.NoneType)]
            if len(options) == 1:
                return self.decode(value, options[0], what, meaning)
            return self.tagged(value, cast(list[types.StructType], options), what)
        if isinstance(wanted, types.StructType) and isinstance(data, dict):
            return self.struct(value, data, wanted, what)
        if isinstance(wanted, types.ListType) and isinstance(data, list):
            return [self.decode(item, wanted.item_type, f"an entry of {what}") for item in data]
        if isinstance(wanted, types.DictType) and isinstance(data, dict):
            return {name: self.decode(item, wanted.value_type, f'"{name}"') for name, item in data.items()}
        if isinstance(wanted, types.LiteralType):
            return self.choice(value, list(map(str, wanted.values)), what)
        if isinstance(wanted, types.BoolType) and isinstance(data, bool):
            return data
        if isinstance(wanted, types.IntType) and isinstance(data, Decimal) and data == data.to_integral_value():
            return int(data)
        nouns = {types.BoolType: "true or false", types.IntType: "a whole number", types.ListType: "a list"}
        return self.refuse(f"{what} must be {nouns.get(type(wanted), 'a map')}, not {value.noun}", value.where)

    def choice(self, value: Value, choices: list[str], what: str) -> str | None:
        found = next((each for each in choices if each.lower() == (value.text or "").lower()), None)
        if found is None:
            listed = f"one of {', '.join(choices)}" if len(choices) > 1 else choices[0]
            self.refuse(f"{what} must be {listed}", value.where, did_you_mean(value.text or "", choices))
        return found

    def tagged(self, value: Value, options: list[types.StructType], what: str) -> Any:
        by_tag = {str(option.tag): option for option in options}
        kind = value.find(["kind"]) or Value(None, value.where)
        tag = self.choice(kind, list(by_tag), f"the kind of {what}")
        return tag and self.decode(value, by_tag[tag], f"a {tag} source")

    def struct(self, value: Value, data: dict[str, Value], wanted: types.StructType, what: str) -> Part | None:
        part = cast(type[Part], wanted.cls)
        fields = _fields(part)
        problems = len(self.problems)
        given = {}
        for name, item in data.items():
            if field := fields.get(name):
                # An empty field is an absent one, except that null is a value.
                if item.data is not None or (name == "value" and "value" in part.one_of):
                    given[name] = self.decode(item, field.type, f'"{name}"')
            elif name != wanted.tag_field and (wanted.forbid_unknown_fields or name not in _SERVER_METADATA):
                self.unknown(name, item, fields, what)
        misspelt = any(problem.code == "unknown-field" for problem in self.problems[problems:])
        for name, field in fields.items():
            if field.required and name not in given and not misspelt:
                self.refuse(f'{what} needs "{name}"', value.where)
        if part.one_of and sum(name in given for name in part.one_of) != 1 and not misspelt:
            self.refuse(f"{what} needs exactly one of {', '.join(part.one_of)}", value.where)
        if "value" in given and "valueFrom" in given and not part.one_of:
            self.refuse(f"{what} takes value or valueFrom, not both", value.where)
        if len(self.problems) > problems:
            return None
        result = part(**{fields[name].name: item for name, item in given.items()})
        result.__dict__["node"] = value
        return result

    def unknown(self, name: str, item: Value, fields: dict[str, types.Field], what: str) -> None:
        at = item.key or item.where
        if item.data is None and "value" in fields and not did_you_mean(name, fields):
            # In {value: a,b} the rest of the text becomes a key, and it may be half of a secret.
            message, hint, excerpt = f"{what} has an unknown field", "Quote a value that holds a comma.", None
        else:
            hint = did_you_mean(name, fields) or f"The fields here are {', '.join(fields)}. Check the indentation too."
            message, excerpt = f'unknown field "{name}" in {what}', at
        self.problems.append(error("unknown-field", message, at, hint, excerpt))
