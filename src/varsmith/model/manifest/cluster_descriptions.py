"""What `kubectl explain` says, where a description that is written for a project's files would mislead."""

from __future__ import annotations

from typing import Any

from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import fields_of

_REFUSED = "For the command line only: the operator lends no files or environment, and refuses it."
_DEPENDS_ON = (
    "A new version waits until these stacks are Ready on the same inputs. Each entry is a stack's name, or a map with"
    " `stack` (a name) or `selector` (a label selector), and `soak` (how long they must have been Ready, such as 10m)."
)
_OF_PARTS = {
    "FileSource": _REFUSED,
    "SopsSource": _REFUSED,
    "FileTarget": _REFUSED,
    "ConfigMapSource": "A ConfigMap of the stack's namespace, or for a ClusterVarLayer a shared one of the operator's.",
    "SecretSource": "The same for a Secret. Its values are sensitive.",
}
_OF_FIELDS = {
    ("StackSpec", "dependsOn"): _DEPENDS_ON,
    ("LayerSpec", "dependsOn"): _DEPENDS_ON,
    ("ClusterLayerSpec", "dependsOn"): (
        f"{_DEPENDS_ON} Here a name may be NAMESPACE/STACK, and a selector looks in every namespace"
        " unless the entry has a `namespaceSelector`."
    ),
    ("LayerSpec", "selector"): "The stacks of this namespace that take it, besides those that name it. {} takes all.",
    ("ClusterLayerSpec", "selector"): (
        "The stacks that take it, besides those that name it. Tenants set a stack's labels, so a guard rail has none."
    ),
    ("StackSpec", "owner"): "The name on claims and history. It starts with NAMESPACE/. Default: NAMESPACE/STACK.",
    ("StackSetSpec", "template"): "The spec of each stack. Its templates can read ${label.KEY} and ${stack.name}.",
    ("OutputsSource", "stack"): "A stack of this namespace with a job target. This one waits for it.",
    ("OutputsSource", "mock"): "Stand-ins for that stack's outputs, for `varsmith check`. The operator delivers none.",
    ("Var", "sensitive"): (
        "Keep the value out of statuses and logs, and seal it in history."
        " One that is written inline can still be read here."
    ),
}


def describe_for_cluster(definitions: dict[str, Any]) -> None:
    for name, text in _OF_PARTS.items():
        definitions[name]["description"] = text
    for (name, field_name), text in _OF_FIELDS.items():
        definitions[name]["properties"][field_name]["description"] = text
    pending = [Part]
    while pending:
        part = pending.pop()
        pending += part.__subclasses__()
        properties = definitions.get(part.schema_name(), {}).get("properties", {})
        for name, field in fields_of(part).items():
            if field.attribute in part.local_fields and name in properties:
                properties[name]["description"] = _REFUSED
