"""The parts that take stacks in the order of their dependencies."""

from __future__ import annotations

from collections.abc import Callable

from varsmith.core.sync.plans import StackPlan
from varsmith.core.sync.sequencer import Sequencer
from varsmith.core.sync.standing import Gate
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.wiring.delivery import Deliverers
from varsmith.fronts.wiring.reading import Readers, upstream_of


def build_sequencer(
    readers: Readers, deliverers: Deliverers, intent: Intent, approve: Callable[[StackPlan], None]
) -> Sequencer:
    gate = build_gate(readers, deliverers, for_runs=False)
    return Sequencer(deliverers.planner, upstream_of(readers), gate, readers.setup.workers, intent, approve)


def build_gate(readers: Readers, deliverers: Deliverers, *, for_runs: bool) -> Gate:
    graph = upstream_of(readers).graph
    return Gate(graph, readers.evaluator, deliverers.contents, deliverers.history, for_runs=for_runs)
