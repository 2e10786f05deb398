"""What the metadata of a VarStack or VarLayer says."""

from __future__ import annotations

from collections.abc import Hashable

from varsmith.language.tuples import NamedTuple
from varsmith.providers.kubernetes.client import Json

CLUSTER = "*"  # in place of the namespace of an object that has none


class StackKey(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def key_of(body: Json) -> StackKey:
    return StackKey(body["metadata"].get("namespace", CLUSTER), body["metadata"]["name"])


def is_deleting(body: Json) -> bool:
    return bool(body["metadata"].get("deletionTimestamp"))


def annotation(body: Json, name: str) -> str | None:
    annotations: dict[str, str] = body["metadata"].get("annotations") or {}
    return annotations.get(name)


def manifest_stamp(body: Json) -> Hashable:
    """Changes with the spec, the labels and the start of a deletion, but not with the status or an annotation."""
    metadata = body["metadata"]
    labels = frozenset((metadata.get("labels") or {}).items())
    return metadata.get("uid"), metadata.get("generation"), metadata.get("deletionTimestamp"), labels
