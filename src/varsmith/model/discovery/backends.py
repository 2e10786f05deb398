"""Which files of backend settings go with which environment. A wrong one is another stack's state."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from varsmith.model.discovery import words
from varsmith.model.discovery.environments import Environment, keys_of
from varsmith.model.discovery.placing import Place
from varsmith.model.discovery.roots import Root
from varsmith.model.discovery.varfiles import VarFile
from varsmith.model.discovery.words import Parts

_FILLER = words.BACKEND | words.CONTAINERS | {"remote", "s3", "gcs", "azurerm", "http", "pg", "consul", "kubernetes"}


class BackendFiles:
    def __init__(self, places: Iterable[Place]) -> None:
        self.owned: dict[Root, dict[str, list[Place]]] = defaultdict(lambda: defaultdict(list))
        self.shared: dict[tuple[Parts, str], list[Place]] = defaultdict(list)
        for place in places:
            if place.owner:
                self.owned[place.owner][_spelling(place.parts)].append(place)
            else:
                self.shared[place.anchor, _spelling(place.parts)].append(place)

    def has_one_for(self, root: Root, parts: Parts) -> bool:
        return bool(_spelling(parts)) and _spelling(parts) in self.owned.get(root, {})

    def environments_of(self, root: Root) -> list[Parts]:
        """Those that the module's backend files name."""
        return [_named(places[0].parts) for spelling, places in self.owned.get(root, {}).items() if spelling]

    def files_of(self, root: Root, environment: Environment, title: Parts) -> tuple[VarFile, ...]:
        """Weakest first. `title` is the environment's name without the folders that all of the module's share."""
        owned = self.owned.get(root, {})
        general = _only(owned.get("", ()), root)
        for spelling in filter(None, map(_spelling, (environment.parts, title))):
            places = owned.get(spelling) or self._shared_with(root, environment, spelling)
            if specific := _only(places, root):
                # A plain `backend` that sets what `backend-prod` sets is some other environment's.
                return (*general, *specific) if keys_of(general).isdisjoint(keys_of(specific)) else specific
        return general if len(owned) == 1 else ()

    def _shared_with(self, root: Root, environment: Environment, spelling: str) -> Sequence[Place]:
        """Those that lie as near to the module as a var file that it takes from outside its own folder."""
        for depth in reversed(range(len(root.parts))):
            anchor = root.parts[:depth]
            branch = root.parts[: depth + 1]
            for file in environment.files:
                if file.folder[:depth] == anchor and file.folder[: depth + 1] != branch:
                    return self.shared.get((anchor, spelling), ())
        return ()


def _only(places: Sequence[Place], root: Root) -> tuple[VarFile, ...]:
    """The one file, if there is no doubt. One inside the module beats one that is named for it."""
    inside = [place for place in places if place.anchor == root.parts]
    chosen = inside or places
    return (chosen[0].file,) if len(chosen) == 1 else ()


def _named(parts: Parts) -> Parts:
    names = ("-".join(token for token in words.tokens(part) if token not in _FILLER) for part in parts)
    return tuple(dict.fromkeys(filter(None, names)))


def _spelling(parts: Parts) -> str:
    """The same for `pre-prod`, `preprod` and `backend_pre_prod.s3`."""
    return "".join(words.all_tokens(_named(parts)))
