"""Where a stack runs on this machine, and which state it lands on."""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from varsmith.core.sources.modules import DATA_FOLDER, selected_workspace, stack_home, stack_module
from varsmith.core.stacks.engine_inputs import shell_offers
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.other_stack import declared_workspace, values_of
from varsmith.core.stacks.session import Session
from varsmith.core.tasks.backend_values import Unevaluated, backend_variables, filled_settings
from varsmith.core.tasks.working_copy import refresh_copy
from varsmith.language.formats.json import write_json
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import file_failure, make_ignored_folder, write_atomically
from varsmith.model.module.model import Module, with_workspaces_flattened

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack

# The settings that tell one state from another, each with its default. For any other backend, all of them count.
# None stands for a setting that may be given elsewhere: to `init`, or in the environment.
_IDENTIFYING: dict[str, dict[str, str | None]] = {
    "azurerm": {"storage_account_name": None, "container_name": None, "key": None},
    "cloud": {"hostname": "", "organization": None, "workspaces.name": ""},
    "consul": {"address": None, "path": None},
    "cos": {"bucket": None, "prefix": "", "key": "terraform.tfstate"},
    "gcs": {"bucket": None, "prefix": None},
    "http": {"address": None},
    "kubernetes": {"host": "", "config_context": "", "namespace": None, "secret_suffix": None},
    "oci": {"namespace": None, "bucket": None, "key": "terraform.tfstate"},
    "oss": {"bucket": None, "prefix": "env:", "key": "terraform.tfstate"},
    "pg": {"conn_str": None, "schema_name": "terraform_remote_state"},
    "remote": {"hostname": "", "organization": None, "workspaces.name": "", "workspaces.prefix": ""},
    "s3": {"bucket": None, "key": None},
}


class Site(NamedTuple):
    folder: Path  # where the engine runs
    home: Path  # what Varsmith keeps for the stack
    workspace: str | None  # None only where a cloud or remote block chooses
    shares_module: bool
    settings: dict[str, Value]  # the backend's

    @property
    def data_folder(self) -> Path:
        return self.home / DATA_FOLDER


def find_site(evaluation: Evaluation, session: Session) -> Site:
    """Refuses a stack whose state another would also use."""
    stack, module = evaluation.stack, evaluation.module
    assert stack
    assert module
    assert session.project
    if stack.spec.backend_config and module.backend is None:
        hint = 'Give the module one, such as `backend "local" {}` in its `terraform` block.'
        raise failure("state", "backendConfig has no backend block to configure", stack.spec.at("backendConfig"), hint)
    given = evaluation.environment.get("TF_WORKSPACE")
    workspace = stack.spec.workspace or (given and given.value.text) or selected_workspace(session, module, stack)
    settings = filled_settings(module, evaluation.values()) | stack.spec.backend_config
    ours, shares_module = _state_of(stack, module, settings, workspace, session), False
    for other in session.project.stacks.values():
        if other is not stack and (theirs := _comparable_module(other, stack, session)):
            shares_module = shares_module or theirs is module
            if _kind(theirs) == _kind(module) and _state_of_other(other, theirs, session) == ours:
                message = f"stacks {stack.title} and {other.title} would share one state"
                raise failure("state", message, stack.spec.at(), "Give each its own `workspace` or `backendConfig`.")
    if not (module.backend and module.backend.remote):
        workspace = workspace or "default"
    return Site(_folder(stack, module, session), stack_home(stack, session), workspace, shares_module, settings)


def prepare_site(site: Site, stack: Stack, module: Module, *, afresh: bool) -> None:
    """A git or ConfigMap module gets a working copy, which is left as it is unless it is out of date or `afresh`."""
    make_ignored_folder(site.home.parents[2])
    marker = site.data_folder / "environment"
    try:
        site.data_folder.mkdir(parents=True, exist_ok=True)
        marker.unlink(missing_ok=True)  # the manifest chooses the workspace, and not an earlier run
    except OSError as cause:
        raise file_failure("write", site.data_folder, cause) from None
    if site.folder != module.folder:
        refresh_copy(module, site.home / "work", afresh=afresh)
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
    if has_states and (site.shares_module or not settings) and not record.exists():
        config = {name: settings.get(name) for name in ("path", "workspace_dir")}
        write_atomically(record, write_json({"version": 3, "backend": {"type": "local", "config": config}}))


def _folder(stack: Stack, module: Module, session: Session) -> Path:
    if module.folder and not module.checkout:
        return module.folder
    return stack_home(stack, session) / "work" / module.path_in_checkout


def _comparable_module(other: Stack, stack: Stack, session: Session) -> Module | None:
    """Other stacks' repositories are not fetched for this, and their faults are not this stack's."""
    reference, own = other.spec.module, stack.spec.module
    if reference is None or (reference.git and not (own and own.git and own.git.url == reference.git.url)):
        return None
    try:
        return stack_module(other, session)
    except VarsmithError:
        return None


def _kind(module: Module) -> str:
    return module.backend.kind if module.backend else "local"


def _state_of_other(stack: Stack, module: Module, session: Session) -> Hashable:
    """Its sources are read only if its backend is made of variables. None if its own faults keep it from running."""
    try:
        names = session.once(("backend variables", module), lambda: backend_variables(module))
        values = values_of(names, stack, module, session, shell_offers(session.environ)).values if names else {}
        workspace = declared_workspace(stack, session) or selected_workspace(session, module, stack)
    except VarsmithError:
        return None
    return _state_of(stack, module, filled_settings(module, values) | stack.spec.backend_config, workspace, session)


def _state_of(
    stack: Stack, module: Module, settings: dict[str, Value], workspace: str | None, session: Session
) -> Hashable:
    backend, workspace = module.backend, workspace or "default"
    if backend and backend.kind != "local":
        return _remote_state(backend.kind, settings, workspace, module)
    texts = {name: value.text for name, value in settings.items()}
    folder = _folder(stack, module, session)
    if workspace == "default":
        return real_path(folder / (texts.get("path") or "terraform.tfstate"))
    return real_path(folder / (texts.get("workspace_dir") or "terraform.tfstate.d") / workspace / "terraform.tfstate")


def _remote_state(kind: str, settings: dict[str, Value], workspace: str, module: Module) -> Hashable:
    settings = with_workspaces_flattened(settings)
    defaults = _IDENTIFYING.get(kind) or dict.fromkeys(settings)
    if kind == "s3" and workspace != "default":
        defaults = defaults | {"workspace_key_prefix": "env:"}
    known = {name: settings[name].identity() if name in settings else default for name, default in defaults.items()}
    # Only one module's stacks are known to agree on what is left unsaid. Its commits count as one module.
    origin = (module.checkout.url, module.path_in_checkout) if module.checkout else module
    is_whole = known and None not in known.values()
    return kind, frozenset(known.items()), "workspaces.name" in settings or workspace, None if is_whole else origin
