"""The Source port, and what a source gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from varsmith.language.hcl.evaluate import Invalid
from varsmith.language.places import Location
from varsmith.language.problems import Problem, did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value

if TYPE_CHECKING:
    from varsmith.model.manifest.sources import SourceSpec

# The codes that `optional: true` forgives. "no-cluster" is absence from the project with no cluster to ask.
ABSENT = ("not-found", "no-cluster")


class Reading(NamedTuple):
    label: str
    values: Mapping[str, Value]  # each with its own marks; Invalid for a key that cannot be read
    text: bool = False  # its strings are decoded by the variable's declared type
    notes: tuple[Problem, ...] = ()

    def pick(self, key: str, at: Location) -> Value:
        found = self.values.get(key)
        if found is None:
            raise failure("not-found", f'{self.label} has no key "{key}"', at, did_you_mean(key, self.values))
        if isinstance(found, Invalid):
            raise found.cause
        return found

    def as_sensitive(self) -> Reading:
        return self._replace(values={key: value.as_sensitive() for key, value in self.values.items()})


class Source(Protocol):
    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        """Raises `not-found` for absence only, since `optional` forgives it. Stacks that share a source ask often."""
