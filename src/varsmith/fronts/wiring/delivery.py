"""The parts that version, plan and apply."""

from __future__ import annotations

from functools import cache

from varsmith.core.ports.repository import Repository
from varsmith.core.ports.workers import Turns
from varsmith.core.stacks.contents import Contents
from varsmith.core.stacks.target_files import TargetFiles
from varsmith.core.sync.applier import Applier
from varsmith.core.sync.guards import Guards
from varsmith.core.sync.history import History
from varsmith.core.sync.planner import Planner
from varsmith.core.sync.release import Releaser
from varsmith.core.sync.target_planner import TargetPlanner
from varsmith.core.sync.working_tree import WorkingTree
from varsmith.core.targets.target import TargetTools
from varsmith.fronts.wiring.contents import build_contents
from varsmith.fronts.wiring.reading import Readers, marks_of
from varsmith.fronts.wiring.tasks import build_lister
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.discover import manifest_files
from varsmith.model.manifest.project import Project, Stack
from varsmith.providers.catalog import kinds_permitting
from varsmith.providers.git.repository import GitRepository


class Deliverers(NamedTuple):
    project: Project
    contents: Contents
    history: History
    guards: Guards
    targets: TargetPlanner
    planner: Planner
    applier: Applier
    releaser: Releaser


def build_delivery(readers: Readers, actor: str, turns: Turns | None = None) -> Deliverers:
    """`actor` is who the history names. Callers that work side by side share their `turns`."""
    setup, project = readers.setup, readers.setup.project
    assert project
    store, keyring, store_is_own = setup.storage()
    workers = setup.workers
    contents = build_contents(setup, readers.modules)
    tasks = build_lister(readers)
    tree = WorkingTree(project, build_repository(readers))
    history = History(store, keyring, workers.clock, tree, actor)
    guards = Guards(project, keyring, setup.cluster, tree)
    tools = TargetTools(keyring, contents, tasks, workers.clock, workers.progress)
    kinds = kinds_permitting(setup.access.permit_plugin)
    targets = TargetPlanner(readers.providers, tools, setup.access, kinds, TargetFiles(project), marks_of(readers))

    @cache
    def own_manifests() -> set[object]:
        return set(map(setup.files.real, manifest_files(setup.files, project.root))) if project.root else set()

    def is_in_project(stack: Stack) -> bool:
        document = stack.spec.at().document
        return document is not None and document.path in own_manifests()

    planner = Planner(readers.evaluator, contents, history, guards, targets, workers)
    applier = Applier(history, guards, targets, turns or Turns(), workers, is_in_project)
    releaser = Releaser(project, readers.modules, store, store_is_own, targets)
    return Deliverers(project, contents, history, guards, targets, planner, applier, releaser)


def build_repository(readers: Readers) -> Repository | None:
    setup = readers.setup
    root = setup.project.root if setup.project else None
    return GitRepository(root, setup.shell, setup.workers.clock) if root else None
