"""Where several stacks may get one value from: a layer, a set's template, a file, a ConfigMap or the environment."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.project import Level, Stack
from varsmith.model.manifest.references import parts
from varsmith.model.manifest.sources import EnvVar, ValueFrom, Var

Origins = frozenset[Hashable]

SHELL: Origins = frozenset(["the shell"])  # every stack takes it
ANYWHERE: Origins = frozenset(["anywhere"])  # where it cannot be told


def overlap(one: Origins, other: Origins) -> bool:
    return one >= ANYWHERE or other >= ANYWHERE or not one.isdisjoint(other)


def level_origins(level: Level, stack: Stack) -> Origins:
    """All that it gives values from."""
    return _written_in(level, stack).union(_references(level))


def part_origins(part: Part) -> Iterator[Hashable]:
    yield from part.objects()
    if path := part.value_file():
        yield path
    if isinstance(part, ValueFrom) and part.env:
        yield "environment", part.env


def offer_origins(evaluation: Evaluation) -> Iterator[tuple[str, Origins]]:
    """The name of each value that other stacks may get too, with where it may be from."""
    stack = evaluation.stack
    assert stack
    written = {level.label: _written_in(level, stack) for level in evaluation.levels}
    referred: dict[str, Origins] = {}
    for offer in _unmarked(evaluation):
        if offer.tier is Tier.SHELL:
            origins = SHELL
        elif offer.file_key:
            origins = frozenset(offer.file_key[:1])
        elif offer.inline:
            origins = written[offer.supplier]
        else:
            referred = referred or {level.label: level_origins(level, stack) for level in evaluation.levels}
            origins = referred.get(offer.supplier, frozenset())  # no level gives a pinned version's values
        if origins:
            yield offer.name, origins


def names_from_sources(evaluation: Evaluation) -> set[str]:
    """Those with an unmarked value that no manifest spells out."""
    return {offer.name for offer in _unmarked(evaluation) if not offer.inline and offer.tier is not Tier.SHELL}


def template_inputs(levels: Sequence[Level]) -> dict[str, set[str]]:
    """By computed variable or entry of the environment, the variables that it may read, however indirectly."""
    reads: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for spec in (level.spec for level in levels if level.spec.templates):
        entries: list[Var | EnvVar] = [*spec.vars, *(entry for group in spec.variables for entry in group.env)]
        sources = [("local", name, source) for name, source in spec.locals.items()]
        sources += [("var", name, source) for name, source in spec.computed.items()]
        for entry in entries:
            if entry.computed is not None and (source := entry.node.find(["computed"])):
                sources.append(("var", entry.name.removeprefix(PREFIX), source))
        for root, name, source in sources:
            reads.setdefault((root, name), set()).update(spec.template(source).references)
    reads["local", ""] = {key for key in reads if key[0] == "local"}  # "" stands for a name that is not written out

    def inputs(start: tuple[str, str]) -> set[str]:
        found = [*reads[start]]
        for key in found:
            found += reads.get(key, set()).difference(found)
        return {name for root, name in found if root == "var"}

    return {key[1]: inputs(key) for key in reads if key[0] == "var"}


def _unmarked(evaluation: Evaluation) -> Iterator[Offer]:
    for offer in evaluation.offers:
        resolved = evaluation.local.get(offer.name)
        if offer.tier not in (Tier.MODULE_FILE, Tier.FLAG) and not (resolved or offer).sensitive:
            yield offer


def _written_in(level: Level, stack: Stack) -> Origins:
    return frozenset([level.spec.at()] if level.is_layer or stack.origin else [])


def _references(level: Level) -> Iterator[Hashable]:
    spec = level.spec
    for part in parts([*spec.vars, *spec.vars_from, *spec.variables]):
        yield from part_origins(part)
