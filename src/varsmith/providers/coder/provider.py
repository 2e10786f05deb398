"""Coder behind the core's ports: a target, and the values that a template holds."""

from __future__ import annotations

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.remote import Ranking
from varsmith.model.manifest.targets import TargetEntry
from varsmith.plugins import Assignment, Ports, Provider, TargetTools
from varsmith.providers.coder.connections import Connections
from varsmith.providers.coder.ranking import rank_in_template
from varsmith.providers.coder.schema import CoderSpec
from varsmith.providers.coder.target import CoderTarget
from varsmith.providers.common.retry import Retrier


class CoderProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._retrier = Retrier(ports.clock.cancelled, ports.progress.announce)
        self._connections = Connections(ports.files, ports.access, ports.texts, self._retrier)
        self.cleanup.callback(self._connections.close)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> CoderTarget:
        spec = assignment.entry.spec
        assert isinstance(spec, CoderSpec)
        return CoderTarget(spec, self._connections, self._retrier, assignment, tools)

    def rank(self, entry: TargetEntry | None, evaluation: Evaluation) -> Ranking:
        spec = entry.spec if entry else None
        assert isinstance(spec, CoderSpec)
        return rank_in_template(self._connections.open(spec, evaluation.namespace), spec.template, evaluation)


def provide(ports: Ports) -> CoderProvider:
    return CoderProvider(ports)
