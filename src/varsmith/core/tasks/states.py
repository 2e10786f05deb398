"""Telling whether two stacks would land on one state."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.formats.json import write_json
from varsmith.language.places import real_path
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.model.module.backends import PLACES, places_state
from varsmith.model.module.model import Module, with_workspaces_flattened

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


def backend_kind(module: Module) -> str:
    return module.backend.kind if module.backend else "local"


def state_identity(module: Module, folder: Path, settings: dict[str, Value], workspace: str | None) -> object:
    """Equal for the same state. `folder` is where the engine runs."""
    kind, workspace = backend_kind(module), workspace or "default"
    if kind != "local":
        return _remote_state(kind, settings, workspace, module)
    return local_state_file(folder, settings, workspace)


def local_state_file(folder: Path, settings: dict[str, Value], workspace: str | None) -> Path:
    workspace = workspace or "default"
    texts = {name: value.text for name, value in settings.items()}
    if workspace == "default":
        return real_path(folder / (texts.get("path") or "terraform.tfstate"))
    workspaces = texts.get("workspace_dir") or "terraform.tfstate.d"
    return real_path(folder.joinpath(workspaces, workspace, "terraform.tfstate"))


def state_name(module: Module, settings: dict[str, Value], workspace: str | None, origin: str) -> str:
    """A remote state's identity as text, the same in any process. `origin` names a module that is not from git."""
    kind, workspace, settings = backend_kind(module), workspace or "default", with_workspaces_flattened(settings)
    defaults = _identifying(kind, settings, workspace)
    known = {name: settings.get(name) or Value(default) for name, default in sorted(defaults.items())}
    if module.checkout:
        origin = f"{module.checkout.url} {module.path_in_checkout}"
    is_whole = known and not any(value.null for value in known.values())
    return write_json([kind, known, workspace, None if is_whole else origin])


def _identifying(kind: str, settings: dict[str, Value], workspace: str) -> dict[str, str | None]:
    defaults = _IDENTIFYING.get(kind) or dict.fromkeys(settings)
    return defaults | {"workspace_key_prefix": "env:"} if kind == "s3" and workspace != "default" else defaults


def _remote_state(kind: str, settings: dict[str, Value], workspace: str, module: Module) -> object:
    settings = with_workspaces_flattened(settings)
    defaults = _identifying(kind, settings, workspace)
    known = {name: settings[name].identity() if name in settings else default for name, default in defaults.items()}
    # Only one module's stacks are known to agree on what is left unsaid. Its commits count as one module.
    origin = (module.checkout.url, module.path_in_checkout) if module.checkout else module
    is_whole = known and None not in known.values()
    return kind, frozenset(known.items()), "workspaces.name" in settings or workspace, None if is_whole else origin


def refuse_unplaced_state(evaluation: Evaluation) -> None:
    """A stack that left its state to a pipeline would otherwise start on a new, empty one, or on another's."""
    stack, module = evaluation.stack, evaluation.module
    if not (stack and module and stack.spec.state_from_pipeline):
        return
    kind, configs = backend_kind(module), (level.spec.backend_config for level in evaluation.levels)
    if stack.spec.workspace or "TF_WORKSPACE" in evaluation.environment or places_state(kind, configs):
        return
    places = PLACES.get(kind)
    wanted = f" ({', '.join(places)})" if places else ""
    hint = f"Give it the backendConfig{wanted} or the workspace that your pipeline does."
    hint += " For a new state, remove stateFromPipeline."
    raise failure(
        "state", f"nothing says where the state of stack {stack.title} is", stack.spec.at("stateFromPipeline"), hint
    )
