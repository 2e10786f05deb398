"""A stack's module, from a folder, git or a ConfigMap."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.context import Context
from varsmith.language.places import NOWHERE, Location, real_path
from varsmith.language.problems import failure
from varsmith.model.files.writing import read_document
from varsmith.model.module.declarations import load_inline_module, load_module
from varsmith.model.module.model import Checkout, Module

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.schema import GitModule

DATA_FOLDER = "data"  # in a stack's home: its TF_DATA_DIR
_REMOTE_URL = r"(?:https|ssh)://(?:[\w.-]+@)?(\w[\w.-]*(?::\d+)?)/[^\s\\]*|[\w.-]+@(\w[\w.-]*):[^\s:]\S*"


def folder_module(folder: Path, context: Context, at: Location = NOWHERE) -> Module:
    def load() -> Module:
        real = real_path(folder)
        return context.once(("module", real), lambda: load_module(real, context.engine.name, at))

    return context.once(("module at", folder), load)


def stack_module(stack: Stack, context: Context) -> Module | None:
    reference = stack.spec.module
    if reference is None:
        return None
    if reference.path is not None:
        return folder_module(reference.local_path(reference.path), context, reference.at())
    if reference.git:
        return _from_git(reference.git, context, stack.namespace)
    assert reference.config_map
    name, at = reference.config_map.name, reference.at()

    def load() -> Module:
        files = _texts("ConfigMap", name, context, stack.namespace, at)
        for filename in files:
            if not re.fullmatch(r"(?!\.\.?\Z)[-._a-zA-Z0-9]+", filename):
                raise failure("no-module", f'ConfigMap {name} has a key that is no file name: "{filename}"', at)
        return load_inline_module(files, context.engine.name, f"ConfigMap {name}", at)

    return context.once(("module", stack.namespace, name), load)


def stack_home(stack: Stack, context: Context) -> Path:
    """By owner, so that a renamed stack keeps its folder, and with it any local state."""
    root = (context.project and context.project.root) or Path.cwd()
    namespace, _, name = stack.owner.rpartition("/")
    return root / ".varsmith" / "stacks" / _folder_name(namespace) / _folder_name(name)


def _folder_name(name: str) -> str:
    return name.replace("/", "%2F").replace(":", "%3A") if name.strip(".") else f"%{name}%"


def selected_workspace(context: Context, module: Module | None, stack: Stack | None) -> str | None:
    """The stack's, else the one that plain Terraform would use in the module's folder."""
    if stack and stack.spec.workspace:
        return stack.spec.workspace
    if context.confined:
        return None
    if chosen := context.environ.get("TF_WORKSPACE"):
        return chosen
    data_folder = context.environ.get("TF_DATA_DIR") or ".terraform"
    return marked_workspace(module.folder / data_folder) if module and module.folder else None


def marked_workspace(data_folder: Path) -> str | None:
    """The one that `workspace select` last chose."""
    marker = data_folder / "environment"
    return read_document(marker).text.strip() if marker.is_file() else None


def git_credentials(spec: GitModule, context: Context, namespace: str | None) -> dict[str, str]:
    return _texts("Secret", spec.secret_ref.name, context, namespace, spec.at()) if spec.secret_ref else {}


def _texts(kind: str, name: str, context: Context, namespace: str | None, at: Location) -> dict[str, str]:
    from varsmith.core.sources.objects import read_named
    from varsmith.core.sources.texts import pick

    reading = read_named(kind, name, context, namespace, at)
    return {key: pick(reading, key, at).text or "" for key in reading.values}


def _from_git(spec: GitModule, context: Context, namespace: str | None) -> Module:
    checkout, at = _checkout(spec, context, namespace), spec.at("path")
    folder = real_path(checkout.root / spec.path)
    if not folder.is_relative_to(checkout.root):
        raise failure("git", "the path leads out of the repository", at)
    if not folder.is_dir():
        raise failure("no-module", f'commit {checkout.commit[:12]} has no folder "{spec.path}"', at)
    module = folder_module(folder, context, at)
    module.checkout = checkout
    return module


def _checkout(spec: GitModule, context: Context, namespace: str | None) -> Checkout:
    from platformdirs import user_cache_path

    from varsmith.providers.git.fetching import Remote, cached_module, fetch_module

    (url, host), at = _repository(spec, context), spec.at("url")
    cache = Path(context.environ.get("VARSMITH_CACHE") or user_cache_path("varsmith")) / "git"
    if context.confined:
        # One namespace must not be handed a commit that only another's credentials could fetch.
        cache /= namespace or "default"
    cached = cached_module(url, spec.ref, cache)
    if host and not (cached and context.offline):
        context.permit(host, at)
    if cached:
        return cached
    credentials = git_credentials(spec, context, namespace)
    if spec.secret_ref and not credentials.keys() & {"password", "identity", "known_hosts"}:
        hint = "It needs username and password for https, or identity and known_hosts for ssh."
        raise failure("git", f"Secret {spec.secret_ref.name} holds no login for git", spec.at("secretRef"), hint)
    if "password" in credentials and url.startswith("http://"):
        from varsmith.providers.common.addresses import base_url

        base_url(f"http://{host}", at)  # which refuses all but loopback
    remote = Remote(url, credentials, at, context.confined, redirects=not context.allowed_addresses)
    key = ("git", url, spec.ref, cache, tuple(credentials.items()))
    return context.once(key, lambda: fetch_module(remote, spec.ref, cache, context.environ, context.cancelled))


def _repository(spec: GitModule, context: Context) -> tuple[str, str | None]:
    """The URL to give git, and its host, unless it is on this machine."""
    url, at = spec.url, spec.at("url")
    if re.search(r"://[^/@]*:[^/@]*@", url):
        raise failure("git", "the URL holds a password, which git would show to every process", at, "Use secretRef.")
    if url.startswith("git::") or "?ref=" in url:
        hint = "Give the repository alone as url, and the rest as ref and path."
        raise failure("git", "the URL is a Terraform module source, and not one that git takes", at, hint)
    if remote := re.fullmatch(_REMOTE_URL, url):
        return url, (remote[1] or remote[2]).lower()
    if context.confined:
        raise failure("refused", "the operator fetches modules only from https and ssh URLs", at)
    if other := re.match(r"(?!file:)(?:[\w+]+://(?:[^/@]*@)?([^/]+)|([^/:]{2,}):)", url):
        return url, (other[1] or other[2]).lower()
    return url if url.startswith("file:") else os.path.normpath(spec.local_path(url)), None
