"""Filling the schema's parts from located values. Every fault is told, with its line and without its value."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Container, Sequence
from decimal import Decimal
from functools import cache
from typing import Any, Literal, TypeVar, Union, cast

from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error
from varsmith.language.values.value import Data, Value
from varsmith.model.manifest.base import Part, is_part
from varsmith.model.manifest.fields import Doc, Form, fields_of
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.plugins import PluginSource, PluginSpec
from varsmith.model.manifest.sources import SourceSpec
from varsmith.model.manifest.targets import Policy, TargetEntry, TargetSpec

_P = TypeVar("_P", bound=Part)
_compiled = cache(re.compile)
_NOUNS = {bool: "true or false", int: "a whole number", list: "a list"}
# What the API server adds to the metadata of an object that it returns.
_SERVER_METADATA = (
    *("annotations", "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "finalizers"),
    *("generateName", "generation", "managedFields", "ownerReferences", "resourceVersion", "selfLink", "uid"),
)


def decode(value: Value, part: type[_P], kinds: Kinds, templates: Container[Value] = ()) -> _P:
    """Text among `templates` is held to no pattern, since that is for its result."""
    return cast(_P, _Decoder(kinds, templates).whole(value, Form(part), "the document"))


def decode_field(
    part: type[Part], kinds: Kinds, name: str, value: Value, templates: Container[Value]
) -> tuple[str, Any]:
    """The attribute that a field of `part` fills, and with what."""
    field = fields_of(part)[name]
    if value.null and field.default is None:
        return field.attribute, None
    return field.attribute, _Decoder(kinds, templates).whole(value, field.form, field.label)


def text_of(value: Value, what: str) -> str | Problem:
    """A scalar as text. An unquoted number or boolean will do, if its text would not change."""
    if isinstance(value.data, str) and value.spelling is None:
        return value.data
    if value.text is None:
        return error("manifest", f"{what} must be text, not {value.noun}", value.where)
    if value.spelling is not None:
        return error(
            "unquoted", f"{what} is unquoted, and YAML would change its text", value.where, "Put it in quotes."
        )
    return value.text


class _Layout:
    """What decoding asks about a kind of part, looked up once."""

    def __init__(self, part: type[Part]) -> None:
        self.fields = fields = fields_of(part)
        self.required = {field.attribute: field.label for field in fields.values() if field.is_required}
        self.one_of = [fields[name].attribute for name in part.one_of]
        self.takes_null = "value" if "value" in part.one_of else None  # any other empty field is an absent one
        self.passed_over: Container[str] = ("kind",) if issubclass(part, SourceSpec) else ()
        if part.is_kubernetes_metadata:
            self.passed_over = _SERVER_METADATA
        self.is_plugin = issubclass(part, PluginSource | PluginSpec)


_layout_of: Callable[[type], _Layout] = cache(_Layout)


def _alternative(union: Form, *, is_map: bool) -> Form:
    present = union.alternatives
    return next((each for each in present if is_part(each.type) == is_map), present[0])


class _Decoder:
    def __init__(self, kinds: Kinds, templates: Container[Value]) -> None:
        self.kinds = kinds
        self.templates = templates
        self.problems: list[Problem] = []

    def whole(self, value: Value, form: Form, what: str) -> Any:
        result = self.decode(value, form, what)
        if self.problems:
            raise VarsmithError(*self.problems)
        return result

    def refuse(self, message: str, at: Location, hint: str = "") -> None:
        self.problems.append(error("manifest", message, at, hint))

    def decode(self, value: Value, form: Form, what: str) -> Any:
        data, wanted = value.data, form.type
        if wanted is str:
            return self.text(value, form.doc, what)
        if wanted is Value:
            return value
        if wanted is Literal:
            return data if isinstance(data, str) and data in form.choices else self.choice(value, form.choices, what)
        if wanted is Union:
            return self.decode(value, _alternative(form, is_map=isinstance(data, dict)), what)
        if wanted is SourceSpec:
            return self.source(value, what)
        if isinstance(data, dict):
            if wanted is dict:
                return {name: self.decode(item, form.inner[1], f'"{name}"') for name, item in data.items()}
            if issubclass(wanted, Part):
                return self.target(value, data, what) if wanted is TargetEntry else self.part(value, data, wanted, what)
        if wanted is list and isinstance(data, list):
            item_form, entry = form.inner[0], f"an entry of {what}"
            return [self.decode(item, item_form, entry) for item in data]
        if wanted is bool and isinstance(data, bool):
            return data
        if wanted is int and isinstance(data, Decimal) and data == data.to_integral_value():
            return int(data)
        return self.refuse(f"{what} must be {_NOUNS.get(wanted, 'a map')}, not {value.noun}", value.where)

    def text(self, value: Value, doc: Doc, what: str) -> str | None:
        text: Data | Problem = value.data
        if value.spelling is not None or not isinstance(text, str):
            text = value.spelling if doc.is_digest and value.spelling else text_of(value, what)
            if not isinstance(text, str):
                self.problems.append(text)
                return None
        if doc.pattern and not _compiled(doc.pattern).fullmatch(text) and value not in self.templates:
            self.refuse(f"{what} is not valid", value.where, f"{doc.description} It must match {doc.pattern}".strip())
        return text

    def choice(self, value: Value, choices: Sequence[str], what: str) -> str | None:
        found = next((each for each in choices if each.lower() == (value.text or "").lower()), None)
        if found is None:
            listed = f"one of {', '.join(choices)}" if len(choices) > 1 else choices[0]
            self.refuse(f"{what} must be {listed}", value.where, did_you_mean(value.text or "", choices))
        return found

    def source(self, value: Value, what: str) -> Any:
        written = value.find(["kind"]) or Value(None, value.where)
        kind = self.choice(written, list(self.kinds.sources), f"the kind of {what}")
        if kind is None:
            return None
        article = "an" if kind[0] in "AEIOU" else "a"
        return self.decode(value, Form(self.kinds.sources[kind]), f"{article} {kind} source")

    def target(self, value: Value, data: dict[str, Value], what: str) -> TargetEntry | None:
        names = [*self.kinds.targets, "policy"]
        unknown = [name for name in data if name not in names]
        for name in unknown:
            self.unknown(name, data[name], names, what)
        given = {
            name: self.decode(item, Form(Policy if name == "policy" else self.kinds.targets[name]), f'"{name}"')
            for name, item in data.items()
            if name in names and item.data is not None
        }
        policy = given.pop("policy", None)
        if len(given) != 1:
            if not unknown:
                self.refuse(f"{what} needs exactly one of {', '.join(self.kinds.targets)}", value.where)
            return None
        kind, spec = given.popitem()
        return TargetEntry.read_from(value, {"kind": kind, "spec": spec, "policy": policy})

    def part(self, value: Value, data: dict[str, Value], part: type[Part], what: str) -> Part | None:
        layout, first_problem = _layout_of(part), len(self.problems)
        given = {}
        for name, item in data.items():
            field = layout.fields.get(name)
            if field is None:
                if name not in layout.passed_over:
                    self.unknown(name, item, layout.fields, what)
            elif item.data is not None or name == layout.takes_null:
                form = field.form_if_given
                given[field.attribute] = item if form.type is Value else self.decode(item, form, field.label)
        if not layout.required.keys() <= given.keys():
            lacks = [label for attribute, label in layout.required.items() if attribute not in given]
            self.refuse_lacks(lacks, value, what, first_problem)
        if layout.one_of:
            if len(given.keys() & layout.one_of) != 1:
                self.refuse_lacks([f"exactly one of {', '.join(part.one_of)}"], value, what, first_problem)
        elif "value_from" in given and "value" in given:
            self.refuse(f"{what} takes value or valueFrom, not both", value.where)
        if len(self.problems) > first_problem:
            return None
        result = part.read_from(value, given)
        for name, message in result.flaws():
            self.refuse(message, result.at(name))
        return self.plugin(cast(PluginSource | PluginSpec, result), data) if layout.is_plugin else result

    def refuse_lacks(self, lacks: list[str], value: Value, what: str, first_problem: int) -> None:
        """Unless a field's name is misspelt, which says it better."""
        if not any(problem.code == "unknown-field" for problem in self.problems[first_problem:]):
            for lack in lacks:
                self.refuse(f"{what} needs {lack}", value.where)

    def plugin(self, named: PluginSource | PluginSpec, data: dict[str, Value]) -> Part | None:
        """The plug-in's own spec, from `with` and from the fields beside it that every source or target has."""
        assert self.kinds.plugin
        role = SourceSpec if isinstance(named, SourceSpec) else TargetSpec
        try:
            part = self.kinds.plugin(role, named.use, named.at("use"))
        except VarsmithError as cause:
            self.problems += cause.problems
            return None
        own, what = named.settings.data, f'"with" of {named.use}'
        if not isinstance(own, dict):
            self.refuse(f"{what} must be a map, not {named.settings.noun}", named.at("with"))
            return None
        common = {"kind", *fields_of(type(named))} - {"use", "with"}
        for name in sorted(own.keys() & common):
            self.refuse(f'"{name}" belongs beside "use", not in "with"', own[name].key or own[name].where)
        if own.keys() & common:
            return None
        fields = own | {name: item for name, item in data.items() if name in common and name != "kind"}
        spec: Part | None = self.decode(Value(fields, named.at()), Form(part), what)
        if spec:
            spec.__dict__["plugin"] = named.use
        return spec

    def unknown(self, name: str, item: Value, fields: Collection[str], what: str) -> None:
        at = item.key or item.where
        if item.data is None and "value" in fields and not did_you_mean(name, fields):
            # In {value: a,b} the rest of the text becomes a key, and it may be half of a secret.
            message, hint, excerpt = f"{what} has an unknown field", "Quote a value that holds a comma.", None
        else:
            hint = did_you_mean(name, fields) or f"The fields here are {', '.join(fields)}. Check the indentation too."
            message, excerpt = f'unknown field "{name}" in {what}', at
        self.problems.append(error("unknown-field", message, at, hint, excerpt))
