"""ConfigMaps and Secrets: a document in the project, else the cluster's object."""

from __future__ import annotations

from typing import TYPE_CHECKING

from varsmith.core.ports.cluster import ClusterObjects
from varsmith.core.sources.reading import Reading
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Project
    from varsmith.model.manifest.sources import KeyRef


class Objects(NamedTuple):
    project: Project | None
    cluster: ClusterObjects

    def read(self, kind: str, name: str, namespace: str | None, at: Location) -> Reading:
        found = self.project.data_object(kind, name, namespace) if self.project else None
        try:
            found = found or self.cluster.data_object(kind, name, namespace)
        except VarsmithError as cause:
            raise VarsmithError(*(problem._replace(location=at) for problem in cause.problems)) from None
        return Reading(f"{kind} {name}", found.entries, text=True)

    def key(self, kind: str, reference: KeyRef, namespace: str | None) -> Value:
        return self.read(kind, reference.name, namespace, reference.at()).pick(reference.key, reference.at())

    def texts(self, kind: str, name: str, namespace: str | None, at: Location) -> dict[str, str]:
        reading = self.read(kind, name, namespace, at)
        return {key: reading.pick(key, at).text or "" for key in reading.values}
