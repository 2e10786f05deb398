"""What a stack's manifests offer, level by level."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from varsmith.core.order.graph import has_links
from varsmith.core.ports.access import Access
from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.reading import Reading, Source
from varsmith.core.sources.texts import Texts
from varsmith.core.stacks.engine_inputs import terraform_variables
from varsmith.core.stacks.environment import environment_ties
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.level_reader import LevelReader
from varsmith.core.stacks.upstream import Upstream
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.sources import ObjectSource, OutputsSource, SourceSpec

if TYPE_CHECKING:
    from varsmith.core.stacks.neighbours import Neighbours, Trail
    from varsmith.core.stacks.outputs import OutputsReader


class Gathered(NamedTuple):
    """Offers are weakest first."""

    values: Sequence[Offer]
    from_environment: Sequence[Offer]  # what the TF_VAR_ entries of `environment` offer
    environment: Mapping[str, Offer]
    problems: Sequence[Problem]
    ties: Sequence[tuple[Offer, Problem]] = ()  # among the entries of the environment
    awaits: bool = False  # some of `values` wait for another stack


class Gatherer:
    def __init__(
        self,
        project: Project,
        access: Access,
        objects: Objects,
        texts: Texts,
        outputs: Callable[[], OutputsReader],
        upstream: Upstream,
        provided: Source,
        bind: Callable[[Evaluation], Evaluation],
    ) -> None:
        self._access, self.upstream = access, upstream
        self._objects, self._texts, self._outputs, self._provided = objects, texts, outputs, provided
        self._layers: Cache[tuple[Level, str | None], Gathered] = Cache()
        self._project, self._bind = project, bind

    @cached_property
    def neighbours(self) -> Neighbours:
        from varsmith.core.stacks.neighbours import Neighbours

        return Neighbours(self._project, self._access.environ, self.reader, self._bind)

    def levels(self, stack: Stack) -> list[Level]:
        """Weakest first. Raises VarsmithError if this caller may not read them, or its dependencies are at fault."""
        graph = self.upstream.graph
        levels = graph.levels(stack)
        self._access.permit_stack(stack, levels)
        if has_links(levels):
            graph.require_sound(stack)
        return levels

    def gather(self, levels: Sequence[Level], namespace: str | None) -> Gathered:
        values: list[Offer] = []
        from_environment: list[Offer] = []
        problems: list[Problem] = []
        environment: dict[str, Offer] = {}
        entries, awaits = [], False
        for level in levels:
            gathered = self._of_level(level, namespace)
            values += gathered.values
            from_environment += gathered.from_environment
            environment |= gathered.environment
            problems += gathered.problems
            entries.append((level, gathered.environment))
            awaits = awaits or gathered.awaits
        ties = list(environment_ties(entries)) if environment else []
        return Gathered(values, from_environment, environment, problems, ties, awaits)

    def reader(self, level: Level, namespace: str | None, trail: Trail = ()) -> LevelReader:
        home = level.home(namespace)

        def read(source: SourceSpec) -> Reading:
            names_stack = isinstance(source, OutputsSource) and source.stack
            return self.read(source, namespace if names_stack else home, trail)

        return LevelReader(level, home, self._objects, self._texts, read)

    def read(self, source: SourceSpec, namespace: str | None, trail: Trail = ()) -> Reading:
        if isinstance(source, ObjectSource):
            return self._objects.read(source.kind, source.name, namespace, source.at())
        if isinstance(source, OutputsSource) and source.stack:
            return self.upstream.read(source, namespace)
        if isinstance(source, OutputsSource):
            return self._outputs().read(source, namespace, self.neighbours, trail)
        return self._provided.read(source, namespace)

    def _of_level(self, level: Level, namespace: str | None) -> Gathered:
        def read() -> Gathered:
            reader = self.reader(level, namespace)
            values = reader.values()
            environment = reader.environment(level.spec.variables) if level.spec.variables else []
            entries = {offer.name: offer for offer in environment}
            awaits = any(offer.awaits for offer in values) if level.spec.vars_from else False
            return Gathered(values, terraform_variables(environment), entries, reader.problems, awaits=awaits)

        return self._layers.get((level, namespace), read) if level.is_layer else read()
