"""Where a file belongs by position and name: to the module around it, to one that it names, or to several."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from varsmith.language.tuples import NamedTuple
from varsmith.model.discovered import Reason
from varsmith.model.discovery import words
from varsmith.model.discovery.roots import Modules, Root
from varsmith.model.discovery.varfiles import VarFile
from varsmith.model.discovery.words import Parts

_FEW_KEYS = 2  # so few that all of them may be mistakes
_SEPARATOR = re.compile(r"[-_.]")


class Place(NamedTuple):
    """`anchor` is the nearest folder around the file that is or holds a root module."""

    file: VarFile
    anchor: Parts
    parts: Parts  # what its path says of an environment
    owner: Root | None = None  # None for a file that modules may share

    @property
    def is_outside(self) -> bool:
        """Of the module that it belongs to."""
        return not self.owner or self.anchor != self.owner.parts

    @property
    def family(self) -> tuple[Parts, Parts]:
        """The same for the files under one child of the anchor."""
        return self.anchor, self.file.folder[len(self.anchor) :][:1]


class Placer:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.below: dict[Parts, list[Root]] = defaultdict(list)
        self.named: dict[tuple[Parts, Parts], list[Root]] = defaultdict(list)
        for root in modules.roots.values():
            for depth in range(len(root.parts)):
                anchor = root.parts[:depth]
                self.named[anchor, words.tokens(own_name(root.parts[depth:]))].append(root)
                if not root.is_library:
                    self.below[anchor].append(root)

    def place(self, file: VarFile) -> Place | Reason:
        for depth in range(len(file.folder), -1, -1):
            anchor = file.folder[:depth]
            path = (*file.folder[depth:], file.stem)
            around = self.modules.roots.get(anchor)
            by_name = self._by_name(file, anchor, path)
            if around and not _beats(by_name, around):
                place = Place(file, anchor, words.telling_parts(path), around)
                is_named = bool(words.environment_words(path))
                if fits(file, around, is_named=is_named):
                    return place
            if by_name:
                return by_name
            if anchor in self.modules.called:
                return Reason.CALLED
            if anchor in self.below:
                return Place(file, anchor, words.telling_parts(path))
            if around:
                return Reason.FOREIGN_KEYS
        return Reason.NO_MODULE

    def _by_name(self, file: VarFile, anchor: Parts, path: Parts) -> Place | Reason | None:
        for name, rest in _readings(path):
            roots = self.named.get((anchor, words.tokens(name)))
            if not roots or words.is_made_of(name, words.CONTAINERS):
                continue
            # Among modules of one name, such as aws/network and gcp/network, the rest of the path decides.
            shared = {root: set(root.parts[len(anchor) :]).intersection(rest) for root in roots}
            most = max(map(len, shared.values()))
            best = [root for root in roots if len(shared[root]) == most]
            if len(best) > 1:
                return Reason.AMBIGUOUS
            if fits(file, best[0], is_named=name in path):
                parts = words.telling_parts(part for part in rest if part != name and part not in shared[best[0]])
                return Place(file, anchor, parts, best[0])
        return None


def own_name(parts: Parts) -> str:
    """What a module is known by: `billing/terraform` is billing."""
    return parts[own_name_index(parts)]


def own_name_index(parts: Parts) -> int:
    telling = [index for index, part in enumerate(parts) if not words.is_made_of(part, words.PLAIN_FOLDERS)]
    return telling[-1] if telling else len(parts) - 1


def fits(file: VarFile, root: Root, *, is_named: bool) -> bool:
    """Whether the keys bear out what the position suggests. A telling name makes up for mistakes among them."""
    if root.is_broken or file.is_backend:
        return True
    declared = len(file.keys & root.declared)
    if 2 * declared >= len(file.keys) or 2 * len(file.keys & root.required) > len(root.required):
        return True
    return is_named and (declared > 0 or len(file.keys) <= _FEW_KEYS)


def _beats(by_name: Place | Reason | None, around: Root) -> bool:
    """Whether a module further in, which the file names, has a better claim than the one around it."""
    if not isinstance(by_name, Place) or by_name.owner is None or by_name.file.is_backend:
        return False
    keys = by_name.file.keys
    return len(keys & by_name.owner.declared) > len(keys & around.declared)


def _readings(path: Parts) -> Iterator[tuple[str, Parts]]:
    """Each piece of a path that may be a module's name, with the rest. Whole segments come first, then `app-prod`."""
    for index in reversed(range(len(path))):
        if not words.is_environment(path[index]):
            yield path[index], (*path[:index], *path[index + 1 :])
    *folders, stem = path
    cuts = [found.start() for found in _SEPARATOR.finditer(stem)]
    halves = [pair for cut in cuts for pair in ((stem[:cut], stem[cut + 1 :]), (stem[cut + 1 :], stem[:cut]))]
    for name, rest in sorted(halves, key=lambda pair: -len(pair[0])):
        if not words.is_environment(name):
            yield name, (*folders, rest)
    for index in reversed(range(len(path))):
        if words.is_environment(path[index]):
            yield path[index], (*path[:index], *path[index + 1 :])
