"""The Source port, and what a source gives."""

from __future__ import annotations

import re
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
    noun: str = "key"
    awaits: str = ""  # the stack that must be applied for its unknown values to be known
    mocks: Mapping[str, Value] = {}  # stand-ins for those
    whole: Value | None = None  # if it is one text, or one value
    keyless: str = ""  # why that text gives no keys

    def require_keys(self, at: Location) -> None:
        if self.keyless:
            hint = "To take all of it as one value, use valueFrom with `source` and no `key`."
            raise failure("source", f"{self.label} gives no keys: {self.keyless}", at, hint)

    def pick(self, key: str, at: Location) -> Value:
        found = self.values.get(key)
        if found is None:
            hint = did_you_mean(key, self.values) or did_you_mean(re.split(r"[.\[]", key)[0], self.values)
            raise failure("not-found", f'{self.label} has no {self.noun} "{key}"', at, hint)
        if isinstance(found, Invalid):
            raise found.cause
        return found

    def as_sensitive(self) -> Reading:
        values = {key: value.as_sensitive() for key, value in self.values.items()}
        return self._replace(values=values, whole=self.whole and self.whole.as_sensitive())


class Source(Protocol):
    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        """Raises `not-found` for absence only, since `optional` forgives it. Stacks that share a source ask often."""
