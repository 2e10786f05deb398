"""Which folders are root modules."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.discovery import words
from varsmith.model.discovery.survey import Folder, Survey
from varsmith.model.discovery.words import Parts
from varsmith.model.module.model import Module


@dataclass(frozen=True, eq=False)
class Root:
    """A module that no other calls."""

    parts: Parts
    declared: frozenset[str] = frozenset()
    required: frozenset[str] = frozenset()
    is_broken: bool = False  # its declarations cannot be read, so only position and names speak for a file
    is_library: bool = False  # it is kept as one, and takes only the files that lie in it or are named for it
    stands_alone: bool = True  # it is a stack even with no var file


class Modules(NamedTuple):
    roots: dict[Parts, Root]
    called: set[Parts]


def find_roots(root: Path, found: Survey, module_in: Callable[[Path], Module]) -> Modules:
    loaded: dict[Parts, Module | None] = {}
    called: set[Parts] = set()
    shown: set[Parts] = set()  # called by an example or a test
    for folder in found.folders:
        if not folder.configs or _only_lends_files(root, folder, found.linked):
            continue
        try:
            module = module_in(root.joinpath(*folder.parts))
        except VarsmithError:
            module = None
        callees = {_joined(folder.parts, source) for source in module.children} if module else set()
        if folder.aside:
            shown |= callees
        else:
            called |= callees - {folder.parts}
            loaded[folder.parts] = module
    if found.terragrunt_units:
        shown = set(loaded)  # any of them may be a unit's source
    roots = {
        parts: _root(parts, module, is_shown=parts in shown) for parts, module in loaded.items() if parts not in called
    }
    return Modules(roots, called & loaded.keys())


def _root(parts: Parts, module: Module | None, *, is_shown: bool) -> Root:
    is_library = is_shown or any(words.LIBRARIES.intersection(words.tokens(part)[-1:]) for part in parts)
    if module is None:
        return Root(parts, is_broken=True, is_library=is_library)
    declared = frozenset(module.variables)
    required = frozenset(name for name, variable in module.variables.items() if variable.default is None)
    if module.backend:
        return Root(parts, declared, required)
    # With no backend, a module that asks for values and shows no other sign of being run is someone's library.
    is_run = not required or bool(module.children or words.environment_words(parts[-1:]))
    is_run = is_run or ".terraform.lock.hcl" in module.names
    return Root(parts, declared, required, is_library=is_library, stands_alone=is_run and not is_library)


def _only_lends_files(root: Path, folder: Folder, linked: set[Path]) -> bool:
    """As does a folder with one variables.tf, which modules link to."""
    is_first_environment = len(folder.configs) > 1 and words.environment_words(folder.parts[-1:])
    if not linked or is_first_environment or "terraform.tfvars" in folder.var_files:
        return False
    return all(root.joinpath(*folder.parts, name) in linked for name in folder.configs)


def _joined(parts: Parts, source: str) -> Parts:
    path = posixpath.normpath(posixpath.join(*parts, source))
    return () if path == "." else tuple(path.split("/"))
