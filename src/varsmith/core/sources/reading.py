"""What a source gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from varsmith.language.problems import Problem
from varsmith.language.values.value import Value

# The codes that `optional: true` forgives. "no-cluster" is absence from the project with no cluster to ask.
ABSENT = ("not-found", "no-cluster")


class Reading(NamedTuple):
    label: str
    values: Mapping[str, Value | Problem]
    text: bool = False  # its strings are decoded by the variable's declared type
    sensitive: bool = False
    sensitive_keys: frozenset[str] = frozenset()
    notes: tuple[Problem, ...] = ()
