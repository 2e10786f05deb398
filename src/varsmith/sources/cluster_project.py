"""A project whose stacks and layers are a cluster's custom resources."""

from __future__ import annotations

from varsmith.clients.kube import Json, Kind, Kube
from varsmith.manifest.base import API_VERSION
from varsmith.manifest.project import Project, add_documents
from varsmith.places import Location
from varsmith.problems import VarsmithError
from varsmith.values.value import Value, from_plain

VAR_STACK = Kind(API_VERSION, "VarStack")
VAR_LAYER = Kind(API_VERSION, "VarLayer")


def as_document(kind: Kind, body: Json) -> Value:
    metadata = {field: body["metadata"].get(field) for field in ("name", "namespace", "labels")}
    where = Location(label=f"{kind.name} {metadata['name']}")
    return from_plain(kind.header | {"metadata": metadata, "spec": body.get("spec")}, where)


def read_project(kube: Kube, namespace: str, *kinds: Kind) -> Project:
    """A layer that cannot be read fails its whole namespace, since we cannot know which stacks would take it."""
    project = Project(None)
    documents = (as_document(kind, body) for kind in kinds for body in kube.list(kind, namespace))
    if problems := add_documents(project, documents):
        raise VarsmithError(*problems)
    return project
