"""What of an evaluation goes into a version."""

from __future__ import annotations

from collections.abc import Callable, Set
from pathlib import Path

from varsmith.core.resolution.offers import Tier
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.versions.content import Content, Item
from varsmith.language.places import display_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.cache import Cache
from varsmith.model.module.content import FileDigest, Listing, ModuleFile, digest_files, list_module, read_listed
from varsmith.model.module.model import Module
from varsmith.model.module.walking import IGNORE_FILE, LOCK_FILE


class Contents:
    def __init__(self, modules: Modules, not_content: Callable[[], Set[Path]]) -> None:
        """`not_content` gives the resolved paths of manifests, value files and the store, wherever they lie."""
        self._modules, self._not_content = modules, not_content
        self._listings: Cache[Module, Listing] = Cache()
        self._left_out: Cache[None, Set[Path]] = Cache()
        self._digests: Cache[Module, tuple[str, dict[str, str]]] = Cache()

    def of(self, evaluation: Evaluation) -> Content:
        """`evaluation` must have been made without the shell and flags."""
        values = _delivered_values(evaluation)
        env = {
            name: Item(offer.value.as_sensitive(evaluation.is_secret(offer)), offer.origin)
            for name, offer in evaluation.environment.items()
        }
        module = evaluation.module
        if module is None:
            return Content(values, env)
        digest, files = self._digests.get(module, lambda: digest_files(self._with_children(module)))
        return Content(values, env, digest, module.checkout.commit if module.checkout else None, files)

    def digest_without_lock(self, module: Module) -> str:
        """The module's digest as it was before the first `init` wrote its lock file."""
        return digest_files([file for file in self._with_children(module) if file.name != LOCK_FILE])[0]

    def files_of(self, module: Module) -> list[ModuleFile]:
        return [read_listed(module, file) for file in self._listing(module).files]

    def _listing(self, module: Module) -> Listing:
        def list_files() -> Listing:
            left_out = self._left_out.get(None, self._not_content) if module.home else frozenset()
            return list_module(module, left_out)

        return self._listings.get(module, list_files)

    def _with_children(self, module: Module) -> list[FileDigest]:
        """Its files, and those of the local modules that it calls, wherever they lie: they all change what runs."""
        listing = self._listing(module)
        files = list(listing.files)
        seen, pending = {module}, [module]
        while pending:
            parent = pending.pop()
            for source in parent.children:
                try:
                    child = self._modules.called_by(parent, source)
                except VarsmithError:
                    continue  # the engine will say so, and the variables do not depend on it
                if child is None or child in seen:
                    continue
                seen.add(child)
                pending.append(child)
                if not (child.folder and module.folder):
                    continue
                if child.folder.is_relative_to(module.folder):
                    _refuse_ignored(child.folder, listing)
                else:
                    files += [file._replace(name=f"{source}/{file.name}") for file in self._listing(child).files]
        return files


def _refuse_ignored(called: Path, listing: Listing) -> None:
    """A change to that module would change what runs, and make no version."""
    for ignored in listing.ignored_folders:
        if called.is_relative_to(ignored):
            message = f"{display_path(called)} is called, but {IGNORE_FILE} leaves out {display_path(ignored)}"
            hint = "Narrow the pattern, so that a change to that module makes a version."
            raise failure("ignored-module", message, hint=hint)


def _delivered_values(evaluation: Evaluation) -> dict[str, Item]:
    routes = [Tier.MANIFEST, Tier.VARIABLES]
    if any(entry.capabilities.takes_module for entry in evaluation.targets):
        routes.append(Tier.MODULE_FILE)
    values = {}
    for name, resolved in evaluation.local.items():
        winner = resolved.winner
        if winner and resolved.value is not None and winner.tier in routes:
            described = (offer.description for offer in reversed(resolved.offers) if offer.description)
            values[name] = Item(
                resolved.value, winner.origin, next(described, resolved.variable.description), winner.tier
            )
    return values
