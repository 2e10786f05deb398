"""The parts that read another stack's state. Only a project that takes a stack's outputs loads them."""

from __future__ import annotations

from functools import partial

from varsmith.core.sources.modules import Modules
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.state import RemoteOutputs
from varsmith.core.stacks.evaluator import StackEvaluator
from varsmith.core.stacks.gatherer import Gatherer
from varsmith.core.stacks.last_run import has_run_last, has_run_module
from varsmith.core.tasks.inits import Inits
from varsmith.core.tasks.listing import TaskLister
from varsmith.core.tasks.sites import Sites
from varsmith.core.tasks.stack_states import StateReader
from varsmith.fronts.wiring.contents import build_contents
from varsmith.fronts.wiring.setup import Setup
from varsmith.model.manifest.project import Stack


def build_state_reader(
    setup: Setup,
    modules: Modules,
    remote: RemoteOutputs,
    evaluator: StackEvaluator,
    objects: Objects,
    gatherer: Gatherer,
) -> StateReader:
    lister = TaskLister(setup.files, objects, gatherer)
    sites = Sites(setup.root, setup.files, modules, gatherer.neighbours)
    clock, inits = setup.workers.clock, Inits(setup.root)
    files = setup.state_files or setup.files
    return StateReader(
        files,
        setup.access,
        clock,
        setup.engine,
        modules,
        remote,
        evaluator,
        lister,
        sites,
        inits,
        partial(_ran_here_last, setup),
    )


def _ran_here_last(setup: Setup, stack: Stack) -> bool:
    if setup.engine.program is None or setup.access.is_offline:
        return False
    return has_run_last(setup.storage().store, stack.owner)


def has_run_as_written(stack: Stack, setup: Setup, modules: Modules) -> bool:
    project, module, store = setup.project, modules.of_stack(stack), setup.storage().store
    if project is None or module is None or (store.is_service and setup.access.is_offline):
        return False
    return has_run_module(stack, module, store, build_contents(setup, modules))
