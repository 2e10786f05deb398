"""What a stack is made of, as far as that is known without reading a source or fetching a module."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.modules import Modules
from varsmith.language.places import NOWHERE, real_path
from varsmith.language.problems import Problem, VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.module.backends import describe_state, places_state
from varsmith.model.module.filenames import auto_var_files
from varsmith.model.module.model import Backend

if TYPE_CHECKING:
    from varsmith.core.order.graph import Graph
    from varsmith.model.manifest.project import Level, Stack


class Listed(NamedTuple):
    stack: Stack
    module: Path | str | None = None  # a folder, or the address of one elsewhere
    files: Sequence[Path] = ()  # weakest first
    backend_files: Sequence[Path] = ()
    state: str | None = None
    problems: Sequence[Problem] = ()
    depends_on: Sequence[str] = ()  # titles


def list_stack(stack: Stack, graph: Graph, modules: Modules) -> Listed:
    return _described(stack, graph, modules)._replace(depends_on=[each.title for each in graph.dependencies(stack)])


def _described(stack: Stack, graph: Graph, modules: Modules) -> Listed:
    reference = stack.spec.module
    address: Path | str | None = None
    if reference and reference.path:
        address = real_path(reference.local_path(reference.path))
    elif reference and reference.git:
        address = f"{reference.git.url}//{reference.git.path}?ref={reference.git.ref}"
    elif reference and reference.config_map:
        address = f"ConfigMap {reference.config_map.name}"
    try:
        graph.require_sound(stack)
        levels = graph.levels(stack)
        module = modules.of_stack(stack) if isinstance(address, Path) else None
    except VarsmithError as cause:
        return Listed(stack, address, problems=[each._replace(stack=stack.title) for each in cause.problems])
    files = [module.folder / name for name in auto_var_files(module.names)] if module and module.folder else []
    files += filter(None, (source.value_file() for level in levels for source in level.spec.vars_from))
    spec = stack.spec
    backend = module.backend if module else Backend(spec.backend_type, {}, NOWHERE) if spec.backend_type else None
    state = None
    if (module or backend) and not _only_a_pipeline_knows(stack, levels, backend):
        state = describe_state(backend, spec.backend_config, spec.workspace)
    return Listed(stack, address, files, spec.from_files.paths, state)


def _only_a_pipeline_knows(stack: Stack, levels: Sequence[Level], backend: Backend | None) -> bool:
    spec = stack.spec
    if stack.discovered:
        return not spec.backend_config
    configs = (level.spec.backend_config for level in levels)
    is_placed = spec.workspace or places_state(backend.kind if backend else "local", configs)
    return bool(spec.state_from_pipeline) and not is_placed
