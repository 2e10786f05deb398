"""The Outputs source: which state it means, and that state's outputs as values."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.ports.access import Access
from varsmith.core.ports.clock import Clock
from varsmith.core.sources.modules import Modules
from varsmith.core.sources.reading import Reading
from varsmith.core.sources.state import LocalState, Outputs, RemoteOutputs
from varsmith.core.sources.workspaces import DATA_FOLDER, marked_workspace, stack_home
from varsmith.core.stacks.neighbours import Neighbours, Trail
from varsmith.language.places import Location, display_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import OutputsSource
from varsmith.model.module.dependencies import early_variables
from varsmith.model.module.engine import Engine
from varsmith.model.module.model import Module


class OutputsReader:
    def __init__(
        self, files: Files, access: Access, clock: Clock, engine: Engine, modules: Modules, remote: RemoteOutputs
    ) -> None:
        self._files, self._access, self._clock = files, access, clock
        self._engine, self._modules, self._remote = engine, modules, remote
        self._users: Cache[Path, list[Stack]] = Cache()
        self._early: Cache[Module, list[str]] = Cache()
        self._outputs: Cache[Path, Outputs] = Cache()

    def read(self, source: OutputsSource, namespace: str | None, neighbours: Neighbours, trail: Trail) -> Reading:
        at = source.at()
        if workspace := source.workspace:
            label = f"outputs of workspace {workspace.organization}/{workspace.name}"
            return _reading(label, self._remote.outputs(workspace, namespace, at), at)
        folder = self._files.real(source.local_path(source.module or "."))
        if folder in trail:  # as through a layer that every stack takes; no state is opened by its own outputs
            return Reading(f"outputs of {display_path(folder)}", {})
        if not self._files.is_folder(folder):
            raise failure("not-found", f"there is no folder {display_path(folder)}", at)
        stacks = self._users.get(folder, lambda: neighbours.project.stacks_using(folder, self._files))
        if len(stacks) == 1:
            return self._read_state(self._state_of(stacks[0], folder, neighbours, trail, at), at)
        return self._read_folder(folder, at, has_stacks=bool(stacks))

    def _read_folder(self, folder: Path, at: Location, *, has_stacks: bool) -> Reading:
        """A folder that is not one stack's. Where the shell names a workspace, it says which one was read."""
        in_shell = self._access.environ.get("TF_WORKSPACE")
        workspace = (None if has_stacks else in_shell) or marked_workspace(self._files, folder / ".terraform")
        state = LocalState(folder, workspace)
        if not in_shell:
            return self._read_state(state, at)
        told = f"the outputs of {display_path(folder)} are those of workspace {workspace or 'default'}"
        if has_stacks:
            told += ": the folder belongs to several stacks, so TF_WORKSPACE does not choose"
        else:
            told += ", which TF_WORKSPACE chooses"
        try:
            return self._read_state(state, at)._replace(notes=(Problem("note", "workspace", told, at),))
        except VarsmithError as cause:
            if has_stacks and cause.code == "not-found":  # another state was meant, so `optional` must not pass it
                raise failure("source", f"{told}, and there are none", at) from None
            raise

    def _state_of(self, stack: Stack, folder: Path, neighbours: Neighbours, trail: Trail, at: Location) -> LocalState:
        """The one that `run` and `exec` use when the shell chooses none."""
        module = self._modules.in_folder(folder, at)
        stack = neighbours.settled(stack, module, (*trail, folder))
        workspace = neighbours.workspace_of(stack) or marked_workspace(self._files, folder / ".terraform")
        if not module.remote_backend:
            workspace = (
                workspace or "default"
            )  # its data folder remembers the last run's, which a shell may have chosen
        data_folder = stack_home(neighbours.project.root or Path.cwd(), stack) / DATA_FOLDER
        values = self._opening_values(stack, module, neighbours, (*trail, folder), at)
        return LocalState(folder, workspace, data_folder if self._files.is_folder(data_folder) else None, values)

    def _opening_values(
        self, stack: Stack, module: Module, neighbours: Neighbours, trail: Trail, at: Location
    ) -> dict[str, Value]:
        """OpenTofu's backend and encryption may be made of variables."""
        names = self._early.get(module, lambda: early_variables(module)) if self._engine.name == "tofu" else []
        if not names:
            return {}
        values, errors = neighbours.values_of(names, stack, module, trail)
        if errors:
            code = "offline" if errors[0].code == "offline" else "source"
            raise failure(code, f"the state of stack {stack.title} needs its values: {errors[0].message}", at)
        return values

    def _read_state(self, state: LocalState, at: Location) -> Reading:
        def ask() -> Outputs:
            from varsmith.core.sources.engine_outputs import ask_engine  # few projects need `subprocess`

            backend = self._modules.in_folder(state.folder, at).backend if self._access.is_offline else None
            if backend and backend.kind != "local":
                self._access.permit_host(f"the {backend.kind} backend of {display_path(state.folder)}", at)
            return ask_engine(state, self._engine, self._access.environ, self._clock, at)

        label = f"outputs of {display_path(state.folder)}"
        if state.workspace not in (None, "default"):
            label += f" in workspace {state.workspace}"
        return _reading(label, self._outputs.get(state.folder, ask), at)


def _reading(label: str, outputs: Outputs, at: Location) -> Reading:
    if not outputs:
        raise failure("not-found", f"there are no {label}", at, "Apply that configuration first.")
    values = {name: value.relocated(Location(label=f"{label}, {name}")) for name, value in outputs.items()}
    return Reading(label, values)
