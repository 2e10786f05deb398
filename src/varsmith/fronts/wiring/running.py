"""The parts that run stacks on this machine."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.sync.fleet import Fleet
from varsmith.core.sync.runs import Runs
from varsmith.core.tasks.benches import Benches
from varsmith.core.tasks.inits import Inits
from varsmith.core.tasks.runner import TaskRunner
from varsmith.fronts.wiring.delivery import Deliverers
from varsmith.fronts.wiring.reading import Readers, upstream_of
from varsmith.fronts.wiring.sequencing import build_gate
from varsmith.fronts.wiring.sites import build_sites
from varsmith.fronts.wiring.tasks import build_lister
from varsmith.providers.catalog import LOGIN_PREFIXES, LOGIN_VARIABLES


def build_fleet(readers: Readers, deliverers: Deliverers, benches: Benches) -> Fleet:
    setup = readers.setup
    lister, sites = build_lister(readers), build_sites(readers)
    runner = TaskRunner(setup.engine, setup.shell, _logins(setup.shell), lister, sites, Inits(setup.root), benches)
    runs = Runs(readers.evaluator, deliverers.contents, deliverers.history, deliverers.guards, runner)
    return Fleet(runs, upstream_of(readers), build_gate(readers, deliverers, for_runs=True), setup.access)


def _logins(shell: Mapping[str, str]) -> list[str]:
    """The keys and tokens that Varsmith itself knows of."""
    names = ("VARSMITH_KEY", *LOGIN_VARIABLES)
    logins = [text for name, text in shell.items() if name in names or name.startswith(LOGIN_PREFIXES)]
    return logins + shell.get("VARSMITH_PREVIOUS_KEYS", "").split(",")
