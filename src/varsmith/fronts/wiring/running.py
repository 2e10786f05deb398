"""The parts that take stacks in the order of their dependencies."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from varsmith.core.sync.plans import StackPlan
from varsmith.core.sync.sequencer import Sequencer
from varsmith.core.sync.standing import Gate
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.wiring.delivery import Deliverers
from varsmith.fronts.wiring.reading import Readers, upstream_of
from varsmith.fronts.wiring.tasks import build_runner

if TYPE_CHECKING:
    from varsmith.core.sync.fleet import Fleet
    from varsmith.core.tasks.benches import Benches


def build_fleet(readers: Readers, deliverers: Deliverers, benches: Benches) -> Fleet:
    from varsmith.core.sync.fleet import Fleet
    from varsmith.core.sync.runs import Runs

    runner = build_runner(readers, benches)
    runs = Runs(readers.evaluator, deliverers.contents, deliverers.history, deliverers.guards, runner)
    return Fleet(runs, upstream_of(readers), _gate(readers, deliverers, for_runs=True), readers.setup.access)


def build_sequencer(
    readers: Readers, deliverers: Deliverers, intent: Intent, approve: Callable[[StackPlan], None]
) -> Sequencer:
    gate = _gate(readers, deliverers, for_runs=False)
    return Sequencer(deliverers.planner, upstream_of(readers), gate, readers.setup.workers, intent, approve)


def _gate(readers: Readers, deliverers: Deliverers, *, for_runs: bool) -> Gate:
    graph = upstream_of(readers).graph
    return Gate(graph, readers.evaluator, deliverers.contents, deliverers.history, for_runs=for_runs)
