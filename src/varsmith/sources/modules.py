"""A stack's module, from a folder, git or a ConfigMap."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.files import read_document
from varsmith.module.declarations import load_inline_module, load_module
from varsmith.module.model import Module
from varsmith.places import NOWHERE, Location
from varsmith.problems import failure
from varsmith.sources.context import Context

if TYPE_CHECKING:
    from varsmith.manifest.project import Stack
    from varsmith.manifest.schema import GitModule

_REMOTE_URL = r"(?:https|ssh)://(?:[\w.-]+@)?(\w[\w.-]*(?::\d+)?)/[^\s\\]*|[\w.-]+@(\w[\w.-]*):[^\s:]\S*"


def folder_module(folder: Path, context: Context, at: Location = NOWHERE) -> Module:
    def load() -> Module:
        real = folder.resolve()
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


def selected_workspace(context: Context, module: Module | None, stack: Stack | None) -> str | None:
    """The stack's, else the one that plain Terraform would use in the module's folder."""
    if stack and stack.spec.workspace:
        return stack.spec.workspace
    if context.confined:
        return None
    if chosen := context.environ.get("TF_WORKSPACE"):
        return chosen
    data_folder = context.environ.get("TF_DATA_DIR") or ".terraform"
    marker = module.folder / data_folder / "environment" if module and module.folder else None
    return read_document(marker).text.strip() if marker and marker.is_file() else None


def git_credentials(spec: GitModule, context: Context, namespace: str | None) -> dict[str, str]:
    return _texts("Secret", spec.secret_ref.name, context, namespace, spec.at()) if spec.secret_ref else {}


def _texts(kind: str, name: str, context: Context, namespace: str | None, at: Location) -> dict[str, str]:
    from varsmith.sources.objects import read_named
    from varsmith.sources.single import pick

    reading = read_named(kind, name, context, namespace, at)
    return {key: pick(reading, key, at).text or "" for key in reading.values}


def _from_git(spec: GitModule, context: Context, namespace: str | None) -> Module:
    from platformdirs import user_cache_path

    from varsmith.module.git import fetch_module

    url, at = spec.url, spec.at("url")
    if re.match(r"\w+://[^/@]*:[^/@]*@", url):
        raise failure("git", "the URL holds a password, which git would show to every process", at, "Use secretRef.")
    environ = dict(context.environ)
    cache = Path(environ.get("VARSMITH_CACHE") or user_cache_path("varsmith")) / "git"
    if remote := re.fullmatch(_REMOTE_URL, url):
        context.permit((remote[1] or remote[2]).lower(), at)
    elif context.confined:
        raise failure("refused", "the operator fetches modules only from https and ssh URLs", at)
    elif ":" not in url:
        url = os.path.normpath(spec.local_path(url))
    if context.confined:
        # One namespace must not be handed a commit that only another's credentials could fetch.
        cache /= namespace or "default"
        environ |= {"GIT_ALLOW_PROTOCOL": "https:ssh", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        environ["GIT_SSH_COMMAND"] = "ssh -F none -o IdentityFile=none -o IdentityAgent=none -o BatchMode=yes"
    credentials = git_credentials(spec, context, namespace)
    key = ("git", url, spec.ref, cache, tuple(credentials.items()))
    checkout = context.once(key, lambda: fetch_module(url, spec.ref, cache, environ, credentials, at))
    folder = (checkout.root / spec.path).resolve()
    if not folder.is_relative_to(checkout.root.resolve()):
        raise failure("git", "the path leads out of the repository", spec.at("path"))
    module = folder_module(folder, context, spec.at("path"))
    module.checkout = checkout._replace(root=checkout.root.resolve())
    return module
