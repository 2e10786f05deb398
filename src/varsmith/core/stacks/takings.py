"""Values that a manifest takes from a source under a name of its own choosing, so that stacks may name them apart."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator, Sequence

from varsmith.core.sources.keys import read_choice
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.origins import part_origins
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step
from varsmith.model.manifest.project import Level
from varsmith.model.manifest.schema import LevelSpec
from varsmith.model.manifest.sources import EnvVar, SourceSpec, ValueFrom, Var


class Taking(NamedTuple):
    variable: str
    reference: SourceSpec | ValueFrom
    steps: tuple[Step, ...]  # to the value within its source; none for the whole

    @property
    def renames(self) -> bool:
        return self.steps != (self.variable,)

    def origins(self) -> frozenset[Hashable]:
        return frozenset(part_origins(self.reference))


def takings(spec: LevelSpec) -> Iterator[Taking]:
    for source in spec.vars_from:
        for entry in source.vars_keys or ():
            yield _chosen(source, entry)
    entries: list[Var | EnvVar] = [*spec.vars, *(entry for group in spec.variables for entry in group.env)]
    for each in entries:
        if reference := each.value_from:
            key = reference.config_map_key_ref.key if reference.config_map_key_ref else reference.key
            taken = reference.source or reference
            yield Taking(each.name.removeprefix(PREFIX), taken, _chosen(taken, key).steps if key else ())


def places_of(names: Collection[str], levels: Sequence[Level]) -> Iterator[Taking]:
    """Wherever the levels may take these variables from."""
    for level in levels:
        yield from (each for each in takings(level.spec) if each.variable in names)
        for source in level.spec.vars_from:
            if source.vars_keys is None:
                yield from (Taking(name, source, (name,)) for name in names)


def is_nested(one: tuple[Step, ...], other: tuple[Step, ...]) -> bool:
    """Whether they lead to the same value, or one to a part of the other's."""
    return one[: len(other)] == other[: len(one)]


def _chosen(reference: SourceSpec | ValueFrom, entry: str) -> Taking:
    """The source is not read, so a key with dots counts as a path. That is so for every stack alike."""
    choice = read_choice(entry, re.split(r"[.\[:]", entry)[:1])
    return Taking(choice.variable, reference, (choice.key, *choice.path))
