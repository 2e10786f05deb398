"""Where a stack runs on this machine, and which state it lands on."""

from __future__ import annotations

import json
import shutil
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from varsmith.files import file_failure, make_ignored_folder, write_atomically
from varsmith.module.model import Module
from varsmith.problems import VarsmithError, failure
from varsmith.sources.modules import selected_workspace, stack_module
from varsmith.stacks.session import Session
from varsmith.values.value import Value

if TYPE_CHECKING:
    from varsmith.manifest.project import Stack

# The settings that tell one state from another. For any other backend, all of them count.
_IDENTIFYING = {
    "s3": ("bucket", "key"),
    "gcs": ("bucket", "prefix"),
    "azurerm": ("storage_account_name", "container_name", "key"),
    "kubernetes": ("host", "config_context", "namespace", "secret_suffix"),
    "pg": ("conn_str", "schema_name"),
    "consul": ("address", "path"),
    "http": ("address",),
}


class Site(NamedTuple):
    folder: Path  # where the engine runs
    data_folder: Path
    shares_module: bool


def prepare_site(stack: Stack, module: Module, session: Session) -> Site:
    """Refuses a stack whose state another would also use. A git or ConfigMap module gets a working copy."""
    if stack.spec.backend_config and module.backend is None:
        hint = 'Add one to the module, such as: terraform { backend "local" {} }'
        raise failure("state", "backendConfig has no backend block to configure", stack.spec.at("backendConfig"), hint)
    assert session.project
    ours, shares_module = _state_of(stack, module, session), False
    for other in session.project.stacks.values():
        if other is not stack and (theirs := _comparable_module(other, stack, session)):
            shares_module = shares_module or theirs is module
            if _state_of(other, theirs, session) == ours:
                hint = "Give each its own `workspace` or `backendConfig`."
                raise failure(
                    "state", f"stacks {stack.title} and {other.title} would share one state", stack.spec.at(), hint
                )
    home = _home(stack, session)
    if module.checkout or module.folder is None:
        make_ignored_folder(home.parents[2])
        _refresh_copy(module, home / "work")
    return Site(_folder(stack, module, session), home / "data", shares_module)


def create_data_folder(site: Site) -> None:
    make_ignored_folder(site.data_folder.parents[3])


def _home(stack: Stack, session: Session) -> Path:
    root = (session.project and session.project.root) or Path.cwd()
    # By owner, so that a renamed stack keeps its folder, and with it any local state.
    namespace, _, name = stack.owner.rpartition("/")
    return root / ".varsmith" / "stacks" / _safe(namespace) / _safe(name)


def _safe(name: str) -> str:
    return name.replace("/", "%2F").replace(":", "%3A") if name.strip(".") else f"%{name}"


def _folder(stack: Stack, module: Module, session: Session) -> Path:
    if module.folder and not module.checkout:
        return module.folder
    inside = module.folder.relative_to(module.checkout.root) if module.folder and module.checkout else ""
    return _home(stack, session) / "work" / inside


def _comparable_module(other: Stack, stack: Stack, session: Session) -> Module | None:
    """Other stacks' repositories are not fetched for this, and their faults are not this stack's."""
    reference, own = other.spec.module, stack.spec.module
    if reference is None or (reference.git and not (own and own.git and own.git.url == reference.git.url)):
        return None
    try:
        return stack_module(other, session)
    except VarsmithError:
        return None


def _state_of(stack: Stack, module: Module, session: Session) -> Hashable:
    backend = module.backend
    settings = (backend.settings if backend else {}) | stack.spec.backend_config
    workspace = selected_workspace(session, module, stack) or "default"
    if backend is None or backend.kind == "local":
        folder = _folder(stack, module, session)
        if workspace == "default":
            return (folder / (settings.get("path", Value(None)).text or "terraform.tfstate")).resolve()
        return (
            folder / (settings.get("workspace_dir", Value(None)).text or "terraform.tfstate.d") / workspace
        ).resolve()
    names = [name for name in _IDENTIFYING.get(backend.kind, settings) if name in settings]
    # What is left unsaid comes from the environment, so only one module's stacks are known to agree on it.
    partial = len(names) < 2 and backend.kind != "http"
    named = workspace if "workspaces.name" not in settings else ""
    return backend.kind, frozenset((name, settings[name].identity()) for name in names), named, partial and module


def _refresh_copy(module: Module, copy: Path) -> None:
    """Only what the last refresh put there is removed, so state stays, whatever it is called."""
    listing = copy.with_name("copied.json")
    try:
        for name in json.loads(listing.read_bytes()) if listing.exists() else ():
            (copy / name).unlink(missing_ok=True)
        root = module.checkout.root if module.checkout else None
        found = (
            [path.relative_to(root) for path in root.rglob("*") if path.is_symlink() or path.is_file()] if root else []
        )
        names = [name for name in (*map(str, found), *module.inline) if ".tfstate" not in name]
        write_atomically(listing, json.dumps(names))
        for name in names:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            if root:
                shutil.copy(root / name, copy / name, follow_symlinks=False)
            else:
                write_atomically(copy / name, module.inline[name])
    except OSError as cause:
        raise file_failure("write", copy, cause) from None
