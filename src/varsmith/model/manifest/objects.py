"""ConfigMaps and Secrets, whether written in the project or read from a cluster."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from typing import Any

from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, error
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.decode import text_of

KINDS = ("ConfigMap", "Secret")
SHARED_LABEL = "varsmith.dev/shared"
# Stands for the operator's namespace, as a ClusterVarLayer sees it. No manifest can name it.
SHARED_NAMESPACE = "(shared)"
_FIELDS = ("apiVersion", "kind", "metadata", "data", "binaryData", "stringData", "type", "immutable")


class DataObject(NamedTuple):
    kind: str
    name: str
    namespace: str | None
    entries: dict[str, Value]  # one that cannot be read as text is Invalid: a problem only for whoever uses it
    where: Location
    is_shared: bool = False  # a ClusterVarLayer may read it
    managed_fields: Sequence[Mapping[str, Any]] = ()  # if it was read from a cluster


def read_object(document: Value, kind: str) -> DataObject:
    assert isinstance(document.data, dict)
    name, namespace = (document.find(["metadata", field]) for field in ("name", "namespace"))
    problems = [
        error(
            "unknown-field",
            f'unknown field "{field}" in a {kind}',
            item.key or item.where,
            did_you_mean(field, _FIELDS),
        )
        for field, item in document.data.items()
        if field not in _FIELDS
    ]
    if "sops" in document.data:
        hint = "Move the values to a file of their own, and name it in a Sops source."
        problems = [error("manifest", f"this {kind} is encrypted with SOPS", document.where, hint)]
    if name is None or name.text is None:
        raise VarsmithError(*problems, error("manifest", f"a {kind} needs metadata.name", document.where))
    entries: dict[str, Value] = {}
    for field in ("binaryData", "data", "stringData"):
        section = document.data.get(field) or Value(None)
        if isinstance(section.data, dict):
            encoded = field == "binaryData" or (field == "data" and kind == "Secret")
            for key, item in section.data.items():
                entry = _entry(item, f"{kind} {name.text}, key {key}", encoded)
                if isinstance(entry, Problem):
                    entry = Invalid(VarsmithError(entry), entry.location, entry.location)
                entries[key] = entry.as_sensitive(kind == "Secret")
        elif section.data is not None:
            problems.append(error("manifest", f'"{field}" must be a map, not {section.noun}', section.where))
    if problems:
        raise VarsmithError(*problems)
    shared = document.find(["metadata", "labels", SHARED_LABEL])
    is_shared = shared is not None and shared.text == "true"
    return DataObject(kind, name.text, namespace.text if namespace else None, entries, document.where, is_shared)


def _entry(item: Value, label: str, encoded: bool) -> Value | Problem:
    text = "" if item.data is None else text_of(item, label)
    if isinstance(text, Problem):
        return text
    if encoded:
        try:
            text = base64.b64decode("".join(text.split()), validate=True).decode()
        except UnicodeDecodeError:
            return error("source", f"{label} is not UTF-8 text", item.where)
        except ValueError:
            return error("source", f"{label} is not base64", item.where, "Plain text goes under stringData.")
    return Value(text, item.where.named(label), key=item.key and item.key.named(label))
