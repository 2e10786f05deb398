"""Where a stack runs on this machine."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from varsmith.core.sources.modules import Modules
from varsmith.core.sources.workspaces import DATA_FOLDER, selected_workspace, stack_home
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.neighbours import Neighbours
from varsmith.core.tasks.backend_values import Unevaluated, backend_variables, filled_settings
from varsmith.core.tasks.given_backend import place_block, refresh_stand_in, stand_in_top
from varsmith.core.tasks.states import backend_kind, refuse_unplaced_state, state_identity
from varsmith.core.tasks.working_copy import refresh_copy
from varsmith.language.formats.json import write_json
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import make_ignored_folder, write_atomically
from varsmith.model.manifest.project import Stack
from varsmith.model.module.model import Module

_STAND_IN = "stand-in"


class Site(NamedTuple):
    folder: Path  # where the engine runs
    home: Path  # what Varsmith keeps for the stack
    workspace: str | None  # None only where a cloud or remote block chooses
    shares_module: bool
    settings: dict[str, Value]  # the backend's
    data_name: str = DATA_FOLDER

    @property
    def data_folder(self) -> Path:
        return self.home / self.data_name


class Sites:
    def __init__(self, root: Path, files: Files, modules: Modules, neighbours: Neighbours) -> None:
        self._root, self._files, self._modules, self._neighbours = root, files, modules, neighbours
        self._backend_variables: Cache[Module, list[str]] = Cache()
        self._peers: Cache[str | None, dict[Module, list[Stack]]] = Cache()
        self._users: Cache[tuple[str | None, str], dict[object, list[Stack]]] = Cache()

    def find(self, evaluation: Evaluation) -> Site:
        """Refuses a stack whose state another would also use."""
        stack, module = evaluation.stack, evaluation.module
        assert stack
        assert module
        if stack.spec.backend_config and module.backend is None:
            hint = 'Add `backendType`, or give the module a block, such as `backend "local" {}`.'
            at = stack.spec.at("backendConfig")
            raise failure("state", "backendConfig has no backend block to configure", at, hint)
        refuse_unplaced_state(evaluation)
        given = evaluation.environment.get("TF_WORKSPACE")
        workspace = stack.spec.workspace or (given and given.value.text) or self._selected(module, stack)
        settings = filled_settings(module, evaluation.values()) | stack.spec.backend_config
        folder = self._folder(stack, module)
        ours, repository = state_identity(module, folder, settings, workspace), _repository_of(stack)
        peers = self._peers.get(repository, lambda: self._find_peers(repository))
        kind = backend_kind(module)
        users = self._users.get((repository, kind), lambda: self._find_users(peers, kind))
        if other := next((each for each in users.get(ours, ()) if each.id != stack.id), None):
            message = f"stacks {stack.title} and {other.title} would share one state"
            raise failure("state", message, stack.spec.at(), "Give each its own `workspace` or `backendConfig`.")
        shares_module = any(each.id != stack.id for each in peers.get(module, ()))
        if not module.remote_backend:
            workspace = workspace or "default"
        return Site(folder, stack_home(self._root, stack), workspace, shares_module, settings)

    def locate(self, stack: Stack, module: Module, values: Mapping[str, Value]) -> Site:
        """Where a stack's state is, for one who only reads it. `values` are those that its backend is made of."""
        workspace = self._neighbours.workspace_of(stack) or self._selected(module, stack)
        settings = filled_settings(module, values) | stack.spec.backend_config
        return Site(self._folder(stack, module), stack_home(self._root, stack), workspace, False, settings)

    def _selected(self, module: Module, stack: Stack) -> str | None:
        return selected_workspace(self._files, self._neighbours.shell, module, stack)

    def _folder(self, stack: Stack, module: Module) -> Path:
        if module.folder and not module.checkout:
            if not (module.backend and module.backend.is_given):
                return module.folder
            inside = module.folder.relative_to(stand_in_top(module, self._root))
            return stack_home(self._root, stack) / _STAND_IN / inside
        return stack_home(self._root, stack) / "work" / module.path_in_checkout

    def _find_peers(self, repository: str | None) -> dict[Module, list[Stack]]:
        """Other stacks' repositories are not fetched for this, and their faults are not this stack's."""
        peers: dict[Module, list[Stack]] = {}
        for stack in self._neighbours.project.stacks.values():
            with suppress(VarsmithError):
                if _repository_of(stack) in (None, repository) and (module := self._modules.of_stack(stack)):
                    peers.setdefault(module, []).append(stack)
        return peers

    def _find_users(self, peers: Mapping[Module, list[Stack]], kind: str) -> dict[object, list[Stack]]:
        """The stacks of each state in one kind of backend."""
        users: dict[object, list[Stack]] = {}
        for module, stacks in peers.items():
            for stack in stacks if backend_kind(module) == kind else ():
                users.setdefault(self._state_of_other(stack, module), []).append(stack)
        return users

    def _state_of_other(self, stack: Stack, module: Module) -> object:
        """Its sources are read only if its backend is made of variables. None if its faults keep it from running."""
        try:
            stack = self._neighbours.settled(stack, module)
            names = self._backend_variables.get(module, lambda: backend_variables(module))
            values = self._neighbours.values_of(names, stack, module).values if names else {}
            site = self.locate(stack, module, values)
        except VarsmithError:
            return None
        return state_identity(module, site.folder, site.settings, site.workspace)


def _repository_of(stack: Stack) -> str | None:
    return stack.spec.module.git.url if stack.spec.module and stack.spec.module.git else None


def prepare_site(site: Site, module: Module, *, afresh: bool) -> None:
    """A git or ConfigMap module gets a working copy, which is left as it is unless it is out of date or `afresh`."""
    make_ignored_folder(site.home.parents[2])
    marker = site.data_folder / "environment"
    try:
        site.data_folder.mkdir(parents=True, exist_ok=True)
        marker.unlink(missing_ok=True)  # the manifest chooses the workspace, and not an earlier run
    except OSError as cause:
        raise file_failure("write", site.data_folder, cause) from None
    if site.folder != module.folder:
        if module.folder and not module.checkout:
            refresh_stand_in(module, site.folder, site.home / _STAND_IN)
        else:
            refresh_copy(module, site.home / "work", afresh=afresh)
        place_block(site.folder, module.backend)
    if module.backend and module.backend.kind == "local":
        _keep_local_states_in_place(site)


def _keep_local_states_in_place(site: Site) -> None:
    """In a new data folder, `init` would want to move every state in the module's folder into this stack's backend.

    Where those are other stacks', or are in their place already, the backend is recorded as set up.
    """
    record, settings = site.data_folder / "terraform.tfstate", site.settings
    if any(isinstance(value, Unevaluated) for value in settings.values()):
        return
    has_states = any((site.folder / name).exists() for name in ("terraform.tfstate", "terraform.tfstate.d"))
    # Where the module is shared, another stack may make its state between now and our init.
    if (site.shares_module or (has_states and not settings)) and not record.exists():
        config = {name: settings.get(name) for name in ("path", "workspace_dir")}
        write_atomically(record, write_json({"version": 3, "backend": {"type": "local", "config": config}}))
