"""Modules, from a folder, a repository or a ConfigMap. Each is read once."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.objects import Objects
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.module.loading import load_inline_module, load_module
from varsmith.model.module.model import Backend, Checkout, Folder, Module

if TYPE_CHECKING:
    from varsmith.core.ports.repository import ModuleFetcher
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.schema import GitModule


class Modules:
    def __init__(self, files: Files, engine: str, objects: Objects, fetcher: ModuleFetcher) -> None:
        self._files, self._engine, self._objects, self._fetcher = files, engine, objects, fetcher
        self._as_named: Cache[Path, Module] = Cache()
        self._by_folder: Cache[tuple[Path, Checkout | None], Module] = Cache()
        self._with_backend: Cache[tuple[Module, str], Module] = Cache()
        self._by_config_map: Cache[tuple[str | None, str], Module] = Cache()

    @property
    def engine(self) -> str:
        return self._engine

    def in_folder(self, folder: Path, at: Location = NOWHERE) -> Module:
        return self._as_named.get(folder, lambda: self._load(self._files, folder, None, at))

    def of_stack(self, stack: Stack) -> Module | None:
        """With the backend that the stack gives it, if it has none."""
        module, kind = self._referred_to(stack), stack.spec.backend_type
        if module is None or kind is None:
            return module
        if module.backend is None:
            return self._with_backend.get((module, kind), lambda: _given_backend(module, kind))
        if module.backend.kind != kind:
            message = f'backendType is {kind}, but the module has a "{module.backend.kind}" backend of its own'
            raise failure("state", message, stack.spec.at("backendType"), f"That is at {module.backend.where}.")
        return module

    def _referred_to(self, stack: Stack) -> Module | None:
        reference = stack.spec.module
        if reference is None:
            return None
        if reference.path is not None:
            return self.in_folder(reference.local_path(reference.path), reference.at())
        if reference.git:
            return self._fetched(reference.git, stack.namespace)
        assert reference.config_map
        name = reference.config_map.name
        return self._by_config_map.get(
            (stack.namespace, name), lambda: self._inline(name, stack.namespace, reference.at())
        )

    def called_by(self, parent: Module, source: str) -> Module | None:
        """The local module that `parent` calls. None if the parent has no folder, or it leaves their repository."""
        if parent.home is None:
            return None
        files, folder = parent.home
        if parent.checkout and not files.real(folder / source).is_relative_to(parent.checkout.root):
            return None
        return self._load(files, folder / source, parent.checkout, NOWHERE)

    def _load(self, files: Files, folder: Path, checkout: Checkout | None, at: Location) -> Module:
        real = files.real(folder)
        return self._by_folder.get(
            (real, checkout), lambda: load_module(Folder(files, real), self._engine, at, checkout)
        )

    def _fetched(self, spec: GitModule, namespace: str | None) -> Module:
        checkout, files = self._fetcher.checkout(spec, namespace)
        folder, at = files.real(checkout.root / spec.path), spec.at("path")
        if not folder.is_relative_to(checkout.root):
            raise failure("git", "the path leads out of the repository", at)
        if not files.is_folder(folder):
            raise failure("no-module", f'commit {checkout.commit[:12]} has no folder "{spec.path}"', at)
        return self._load(files, folder, checkout, at)

    def _inline(self, name: str, namespace: str | None, at: Location) -> Module:
        texts = self._objects.texts("ConfigMap", name, namespace, at)
        for filename in texts:
            if not re.fullmatch(r"(?!\.\.?\Z)[-._a-zA-Z0-9]+", filename):
                raise failure("no-module", f'ConfigMap {name} has a key that is no file name: "{filename}"', at)
        return load_inline_module(texts, self._engine, f"ConfigMap {name}", at)


def _given_backend(module: Module, kind: str) -> Module:
    settings = {}
    if kind == "local" and module.folder and not module.checkout:  # where they would be without a stand-in
        defaults = {"path": "terraform.tfstate", "workspace_dir": "terraform.tfstate.d"}
        settings = {name: Value(str(module.folder / default)) for name, default in defaults.items()}
    return module._replace(backend=Backend(kind, settings, Location(label="backendType"), is_given=True))
