"""The JSON Schema and the CRDs, generated from the schema's parts."""

from __future__ import annotations

import json

from varsmith.model.manifest.base import GROUP, VERSION
from varsmith.model.manifest.cluster_descriptions import describe_for_cluster
from varsmith.model.manifest.definitions import Json, definitions_of, reference_to
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.schema import (
    ClusterVarLayer,
    VarLayer,
    VarStack,
    VarStackSet,
)
from varsmith.model.manifest.sources import SourceSpec

_KINDS = ("VarStack", "VarLayer", "VarStackSet", "ClusterVarLayer")


def _texts(**descriptions: str) -> Json:
    return {name: {"type": "string", "description": description} for name, description in descriptions.items()}


_GENERATION = {"observedGeneration": {"type": "integer", "description": "The generation that this describes."}}
_CONDITION = _GENERATION | _texts(
    type="Ready, Reconciling or Stalled.",
    status="Ready is True once every target holds the version. The others are listed only while True.",
    reason="Reconciled, or why the stack is not ready.",
    message="The details. It names variables, and never holds a sensitive value.",
    lastTransitionTime="When the status last changed.",
)
_TARGET = _texts(
    name="The target's kind and place.",
    state="Synced, Drifted, Progressing, AwaitingApproval, Waiting or Failed.",
    message="What it waits for, or why it failed.",
)
_STATUS: Json = {
    "type": "object",
    "description": "What the operator last found. It holds no values.",
    # To Flux and kstatus, an object with no status is healthy, and one whose status lags is not yet.
    "default": {"observedGeneration": -1},
    "properties": {
        **_GENERATION,
        **_texts(
            version="The version that was last delivered, or that awaits approval, such as v3.",
            digest="That version's digest, for pin and approve.",
            digestSince="When that digest last changed. A soak starts no earlier.",
        ),
        "conditions": {
            "type": "array",
            "description": "Ready, and Reconciling or Stalled while the stack is so.",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["type"],
            "items": {"type": "object", "required": ["type", "status"], "properties": _CONDITION},
        },
        "clusterLayers": {
            "type": "array",
            "description": "The ClusterVarLayers that it takes.",
            "items": {"type": "string"},
        },
        "targets": {
            "type": "array",
            "description": "Each target's state.",
            "items": {"type": "object", "properties": _TARGET},
        },
    },
}
_LAYER_STATUS: Json = {
    "type": "object",
    "description": "How far the layer has reached its stacks.",
    "properties": {
        **_GENERATION,
        "stacks": {"type": "integer", "description": "How many stacks take it."},
        "ready": {"type": "integer", "description": "How many of those are Ready on this generation of it."},
    },
}
_SET_CONDITION = _CONDITION | _texts(
    status="Ready is True once its stacks exist as it says. The others are listed only while True.",
    reason="Reconciled, or why the set is not ready.",
)
_SET_STATUS: Json = _STATUS | {
    "properties": {
        **_GENERATION,
        "stacks": {"type": "integer", "description": "How many stacks it has made."},
        "conditions": _STATUS["properties"]["conditions"]
        | {
            "description": "Ready once its stacks exist as it says. Each stack has its own status.",
            "items": {"type": "object", "required": ["type", "status"], "properties": _SET_CONDITION},
        },
    }
}
_STATUSES: dict[type, Json] = {
    VarStackSet: _SET_STATUS,
    VarStack: _STATUS,
    VarLayer: _LAYER_STATUS,
    ClusterVarLayer: _LAYER_STATUS,
}
_LAYER_COLUMNS: list[Json] = [
    {"name": "Priority", "type": "integer", "jsonPath": ".spec.priority"},
    {"name": "Selector", "type": "string", "jsonPath": ".spec.selector"},
    {"name": "Stacks", "type": "integer", "jsonPath": ".status.stacks"},
    {"name": "Ready", "type": "integer", "jsonPath": ".status.ready"},
]
_READY = ".status.conditions[?(@.type=='Ready')]"
_COLUMNS: dict[type, list[Json]] = {
    VarStack: [
        {"name": "Ready", "type": "string", "jsonPath": f"{_READY}.status"},
        {"name": "Reason", "type": "string", "jsonPath": f"{_READY}.reason"},
        {"name": "Version", "type": "string", "jsonPath": ".status.version"},
        {"name": "Digest", "type": "string", "jsonPath": ".status.digest"},
        {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
    ],
    VarLayer: _LAYER_COLUMNS,
    ClusterVarLayer: [*_LAYER_COLUMNS, {"name": "Namespaces", "type": "string", "jsonPath": ".spec.namespaceSelector"}],
    VarStackSet: [
        {"name": "Ready", "type": "string", "jsonPath": f"{_READY}.status"},
        {"name": "Reason", "type": "string", "jsonPath": f"{_READY}.reason"},
        {"name": "Stacks", "type": "integer", "jsonPath": ".status.stacks"},
        {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
    ],
}


def json_schema(kinds: Kinds) -> Json:
    """For editors. It passes the ConfigMaps and Secrets that may stand beside our kinds."""
    definitions = definitions_of(kinds)
    conditions = [
        {"if": {"properties": {"kind": {"const": kind}}}, "then": {"$ref": reference_to(kind)}} for kind in _KINDS
    ]
    for kind in _KINDS:
        definitions[kind]["properties"]["status"] = {}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Varsmith manifest",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "properties": {"kind": {"enum": [*_KINDS, "Namespace", "ConfigMap", "Secret", "List"]}},
        "allOf": conditions,
        "$defs": definitions,
    }


def crds(kinds: Kinds) -> list[Json]:
    definitions = definitions_of(kinds)
    describe_for_cluster(definitions)
    return [_crd(kind, definitions) for kind in _COLUMNS]


def _crd(kind: type, definitions: Json) -> Json:
    name = kind.__name__
    properties = {"spec": _structural(definitions[name]["properties"]["spec"], definitions)}
    if kind is VarStackSet:
        del properties["spec"]["properties"]["paths"]  # a cluster has no files
    for field in properties["spec"]["properties"].values():
        if field["type"] == "object":  # or a server-side apply that empties one, as in `selector: {}`, is refused
            field["x-kubernetes-map-type"] = "atomic"
    version: Json = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": [
            *_COLUMNS[kind],
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        ],
        "schema": {"openAPIV3Schema": {"type": "object", "description": kind.__doc__, "properties": properties}},
    }
    properties["status"] = _STATUSES[kind]
    version["subresources"] = {"status": {}}
    scope = "Cluster" if kind is ClusterVarLayer else "Namespaced"
    names = {"kind": name, "plural": f"{name.lower()}s", "singular": name.lower(), "categories": ["varsmith"]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{GROUP}"},
        "spec": {"group": GROUP, "scope": scope, "names": names, "versions": [version]},
    }


def _structural(schema: Json, definitions: Json) -> Json:
    """Kubernetes takes no references, no unions and no null type."""
    described = {"description": schema["description"]} if schema.get("description") else {}
    if schema.get("$ref") == reference_to(SourceSpec.schema_name()):
        # In a valueFrom. A source may hold a valueFrom in turn, and a CRD cannot nest without end.
        return {"type": "object", "x-kubernetes-preserve-unknown-fields": True} | described
    if "$ref" in schema:
        return _structural(definitions[schema["$ref"].rpartition("/")[2]], definitions) | described
    if schema.get("title") == "Value":
        return {"x-kubernetes-preserve-unknown-fields": True, "nullable": True} | described
    if "anyOf" in schema:
        options = [_structural(each, definitions) for each in schema["anyOf"] if each.get("type") != "null"]
        if len({each.get("type") for each in options}) > 1:  # a name, or a map
            return {"x-kubernetes-preserve-unknown-fields": True} | described
        return (options[0] if len(options) == 1 else _one_object(options)) | described
    if described and schema.get("default"):  # only told: one that Kubernetes filled in would hide a layer's
        described = {"description": f"{schema['description']} Default: {json.dumps(schema['default'])}."}
    result = {key: schema[key] for key in ("type", "enum", "pattern", "required", "oneOf") if schema.get(key)}
    if "enum" in schema:
        result["type"] = "string"
    if "properties" in schema:
        result["properties"] = {name: _structural(each, definitions) for name, each in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            result[key] = _structural(schema[key], definitions)
    if not described and "description" in result.get("items", {}):
        described = {"description": result["items"]["description"]}
    return described | result


def _one_field(name: str, kinds: dict[str, Json]) -> Json:
    """What suits every kind that has this field. The operator holds each kind to its own form."""
    forms = {kind: option["properties"][name] for kind, option in kinds.items() if name in option["properties"]}
    first, *others = forms.values()
    if all(form == first for form in others):
        return dict(first)
    shared = {key: each for key, each in first.items() if all(form.get(key) == each for form in others)}
    return shared if "type" in shared else {"x-kubernetes-int-or-string": True}  # as with a version


def _one_object(options: list[Json]) -> Json:
    """A source of any kind: all their fields, and rules for those that each needs."""
    kinds = {option["properties"]["kind"]["enum"][0]: option for option in options}
    names = dict.fromkeys(name for option in reversed(options) for name in option["properties"])
    properties = {name: _one_field(name, kinds) for name in names}
    for name, merged in properties.items():
        by_text: dict[str, list[str]] = {}
        for kind, option in kinds.items():
            if name in option["properties"]:
                by_text.setdefault(option["properties"][name].get("description", ""), []).append(kind)
        if list(by_text.values()) != [list(kinds)]:
            merged["description"] = "\n".join(f"{', '.join(users)}: {text}" for text, users in by_text.items())
    properties["kind"] = {
        "type": "string",
        "enum": [*kinds, "configMap", "secret"],
        "description": "\n".join(f"{kind}: {option['description']}" for kind, option in kinds.items()),
    }
    rules = [
        {"rule": f"self.kind != '{kind}' || has(self.{name})", "message": f"a {kind} source needs {name}"}
        for kind, option in kinds.items()
        for name in option["required"]
        if name != "kind"
    ]
    return {"type": "object", "required": ["kind"], "properties": properties, "x-kubernetes-validations": rules}
