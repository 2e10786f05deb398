"""The JSON Schema of each part of a manifest."""

from __future__ import annotations

from inspect import cleandoc
from types import NoneType
from typing import Any, Literal, Union

from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import Field, Form, fields_of
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.schema import ClusterVarLayer, StackSpec, VarLayer, VarStack, VarStackSet
from varsmith.model.manifest.sources import SourceSpec
from varsmith.model.manifest.targets import Policy, TargetEntry

Json = dict[str, Any]
_NO_TEMPLATES = ("Metadata", "Var", "EnvVar", "EnvFrom", "ObjectRef", "TaskOption", "SecretNameRef")
_SCALARS = {str: "string", int: "integer", bool: "boolean", NoneType: "null"}


def reference_to(name: str) -> str:
    return f"#/$defs/{name}"


def definitions_of(kinds: Kinds) -> Json:
    """By name, with the providers' kinds in the places that the model leaves open for them."""
    writer = _Writer(kinds)
    for kind in (VarStack, VarLayer, VarStackSet, ClusterVarLayer):
        writer.reference(kind)
    found = writer.found
    for name, definition in found.items():
        for field, schema in definition.get("properties", {}).items():
            if name not in _NO_TEMPLATES and field not in ("owner", "pin"):
                _allow_templates(schema)
    of_sets = found["StackSetSpec"]["properties"]
    of_sets["template"] = writer.reference(StackSpec)
    of_sets["paths"]["type"] = ["array", "string"]
    return found


def _allow_templates(schema: Json) -> None:
    """A setting's pattern is for its result."""
    if "pattern" in schema:
        schema["pattern"] += r"|[$%]\{"
    for inner in filter(None, [schema.get("items"), *schema.get("anyOf", ())]):
        _allow_templates(inner)


class _Writer:
    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self.found: Json = {}

    def reference(self, part: type[Part]) -> Json:
        name = part.schema_name()
        if name not in self.found:
            self.found[name] = {}  # a part may hold itself
            self.found[name] = self._definition(part)
        return {"$ref": reference_to(name)}

    def _definition(self, part: type[Part]) -> Json:
        if part is SourceSpec:
            return self._any_source()
        if part is TargetEntry:
            return self._any_target()
        fields = fields_of(part)
        kind = {"kind": {"enum": [part.kind]}} if issubclass(part, SourceSpec) else {}
        definition: Json = {"title": part.schema_name()}
        if part.__doc__:
            definition["description"] = cleandoc(part.__doc__)
        definition |= {
            "type": "object",
            "properties": kind | {name: self._property(field) for name, field in fields.items()},
            "required": [*kind, *(name for name, field in fields.items() if field.is_required)],
        }
        if not part.is_kubernetes_metadata:
            definition["additionalProperties"] = False
        if part.one_of:
            definition["oneOf"] = [{"required": [name]} for name in part.one_of]
        return definition

    def _any_source(self) -> Json:
        references = {kind: self.reference(spec) for kind, spec in self._kinds.sources.items()}
        mapping = {kind: reference["$ref"] for kind, reference in references.items()}
        return {"anyOf": list(references.values()), "discriminator": {"propertyName": "kind", "mapping": mapping}}

    def _any_target(self) -> Json:
        parts: dict[str, type[Part]] = {**self._kinds.targets, "policy": Policy}
        properties = {
            name: {"anyOf": [self.reference(part), {"type": "null"}], "default": None} for name, part in parts.items()
        }
        return {
            "title": TargetEntry.schema_name(),
            "type": "object",
            "properties": properties,
            "required": [],
            "additionalProperties": False,
            "oneOf": [{"required": [name]} for name in self._kinds.targets],
        }

    def _property(self, field: Field) -> Json:
        return self._schema(field.form) | ({"default": field.default} if field.has_fixed_default else {})

    def _schema(self, form: Form) -> Json:
        described = {"description": form.doc.description} if form.doc.description else {}
        if form.type is Value:
            return {"title": "Value"} | described
        return described | self._constraints(form)

    def _constraints(self, form: Form) -> Json:
        if form.type is str and form.doc.pattern:
            return {"type": "string", "pattern": form.doc.pattern}
        if form.type in _SCALARS:
            return {"type": _SCALARS[form.type]}
        if form.type is Literal:
            return {"enum": list(form.choices)}
        if form.type is Union:
            return {"anyOf": [self._schema(each) for each in form.inner]}
        if form.type is list:
            # Written out, so that a CRD can list the fields of `varsFrom`. It cannot follow a source within a source.
            (item,) = form.inner
            return {"type": "array", "items": self._any_source() if item.type is SourceSpec else self._schema(item)}
        if form.type is dict:
            return {"type": "object", "additionalProperties": self._schema(form.inner[1])}
        return self.reference(form.type)
