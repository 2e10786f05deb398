"""The parts that read and resolve values. A plain folder loads nothing that only manifests need."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from varsmith.core.provider import Ports
from varsmith.core.resolution.resolver import Resolver
from varsmith.core.sources.modules import Modules
from varsmith.core.sources.objects import Objects
from varsmith.core.sources.texts import Texts
from varsmith.core.stacks.evaluator import Manifests, StackEvaluator
from varsmith.fronts.wiring.setup import Setup
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.providers.registry import Providers

if TYPE_CHECKING:
    from varsmith.core.sources.reading import Reading
    from varsmith.core.stacks.evaluation import Evaluation
    from varsmith.core.stacks.foreign_marks import ForeignMarks
    from varsmith.core.stacks.outputs import OutputsReader
    from varsmith.core.stacks.pins import Pins
    from varsmith.core.stacks.shared_attributes import SharedAttributes
    from varsmith.core.stacks.upstream import StackStates, Upstream
    from varsmith.model.manifest.project import Project, Stack
    from varsmith.model.manifest.sources import SourceSpec

_T = TypeVar("_T")


class Readers(NamedTuple):
    setup: Setup
    providers: Providers
    objects: Objects
    modules: Modules
    manifests: Manifests | None  # None without a project
    evaluator: StackEvaluator


def build_reading(setup: Setup) -> Readers:
    objects = Objects(setup.project, setup.cluster)
    providers = Providers(_ports(setup, objects, lambda: readers), setup.cleanup, {"kubernetes": (setup.cluster,)})
    readers: Readers = _assembled(
        setup, objects, providers, Modules(setup.files, setup.engine.name, objects, providers)
    )
    return readers


def with_project(readers: Readers, project: Project) -> Readers:
    """Keeps all that has been read. The project must hold no ConfigMap or Secret."""
    return _assembled(readers.setup._replace(project=project), readers.objects, readers.providers, readers.modules)


def _ports(setup: Setup, objects: Objects, finished: Callable[[], Readers]) -> Ports:
    def read_source(spec: SourceSpec, namespace: str | None) -> Reading:
        """One provider's token may come from any other source."""
        manifests = finished().manifests
        assert manifests
        return manifests.gatherer.read(spec, namespace)

    files, access, workers = setup.files, setup.access, setup.workers
    texts = Texts(files, access.environ, objects, read_source)
    return Ports(files, access, workers.clock, workers.progress, objects, texts, setup.engine.name, setup.root)


def _assembled(setup: Setup, objects: Objects, providers: Providers, modules: Modules) -> Readers:
    files, workers, ports = setup.files, setup.workers, _ports(setup, objects, lambda: readers)

    def finished() -> StackEvaluator:
        """Another stack's state is opened with that stack's own values, so the parts need each other."""
        return evaluator

    manifests = _manifests(setup, setup.project, ports, providers, modules, finished) if setup.project else None
    evaluator = StackEvaluator(files, setup.shell, setup.engine.name, modules, manifests, providers, workers)
    readers: Readers = Readers(setup, providers, objects, modules, manifests, evaluator)
    return readers


def _manifests(
    setup: Setup,
    project: Project,
    ports: Ports,
    providers: Providers,
    modules: Modules,
    evaluator: Callable[[], StackEvaluator],
) -> Manifests:
    from varsmith.core.order.graph import Graph
    from varsmith.core.stacks.gatherer import Gatherer
    from varsmith.core.stacks.upstream import Upstream

    def outputs() -> OutputsReader:
        from varsmith.core.stacks.outputs import OutputsReader

        return OutputsReader(ports.files, ports.access, ports.clock, setup.engine, modules, providers)

    def bind(evaluation: Evaluation) -> Evaluation:
        from varsmith.core.stacks.binding import Binder, manifest_readers

        readers = manifest_readers(ports.files, setup.shell.get("HOME"))
        return Binder(evaluation, Resolver(evaluation.module), setup.engine.name, readers).bound()

    def states() -> StackStates:
        from varsmith.fronts.wiring.states import build_state_reader

        return build_state_reader(setup, modules, providers, evaluator(), ports.objects, gatherer)

    def has_run(stack: Stack) -> bool:
        from varsmith.fronts.wiring.states import has_run_as_written

        return has_run_as_written(stack, setup, modules)

    def marks() -> ForeignMarks:
        from varsmith.core.stacks.foreign_marks import ForeignMarks

        others = project if setup.prints_values else project._replace(stacks={}, problems=())
        return ForeignMarks(others, upstream.graph.levels, modules)

    @cache
    def shared_attributes() -> SharedAttributes:
        from varsmith.core.stacks.shared_attributes import SharedAttributes

        return SharedAttributes(project, modules)

    upstream = Upstream(Graph(project), modules, states, has_run)
    gatherer = Gatherer(project, ports.access, ports.objects, ports.texts, _once(outputs), upstream, providers, bind)
    return Manifests(
        gatherer,
        lambda: build_pins(setup, modules),
        ports.access.is_offline,
        _once(marks),
        shared_attributes,
    )


def _once(make: Callable[[], _T]) -> Callable[[], _T]:
    """For a part that is loaded only if it is needed. Threads that ask together get the same one."""
    made: Cache[None, _T] = Cache()
    return lambda: made.get(None, make)


def marks_of(readers: Readers) -> ForeignMarks:
    assert readers.manifests
    return readers.manifests.marks()


def upstream_of(readers: Readers) -> Upstream:
    assert readers.manifests
    return readers.manifests.gatherer.upstream


def build_pins(setup: Setup, modules: Modules) -> Pins:
    from varsmith.core.stacks.pins import Pins

    storage = setup.storage()
    return Pins(storage.store, storage.keyring, setup.project, modules)
