"""Files that lie in no module and are named for none: which of the modules around them share them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from varsmith.model.discovery import words
from varsmith.model.discovery.environments import Environment, Member, as_member, keys_of
from varsmith.model.discovery.placing import Place, own_name_index
from varsmith.model.discovery.roots import Root
from varsmith.model.discovery.words import Parts


def orphans_among(family: Sequence[Place]) -> set[Place]:
    """Where most files are named for modules, one that is not was left by a module that is gone."""
    named = [place for place in family if place.owner]
    if 2 * len(named) < len(family):
        return set()
    known = {part for place in named for part in place.parts}
    return {
        place
        for place in family
        if not place.owner
        and not all(part in known or words.is_environment(part) for part in as_member(place.file, place.parts).parts)
    }


def share(
    places: Sequence[Place], nearby: Sequence[Root], held: Mapping[Root, Sequence[Member]]
) -> Iterator[tuple[Root, list[Member]]]:
    """What each module takes of one family of files. `held` is what the modules have already."""
    anchor, top = places[0].family
    folders = {root.parts for root in nearby}
    nearby = [root for root in nearby if not _lies_in_another(root, folders, len(anchor))]
    wanting = {root for root in nearby if all(member.is_weaker for member in held.get(root, ()))}
    holds_values = all(words.CONTAINERS.intersection(words.tokens(name)) or _is_scope(name) for name in top)
    if not holds_values and 2 * len(wanting) <= len(nearby):
        return  # its neighbours keep their own files, so this folder is what is left of one of them

    declared = frozenset().union(*(root.declared for root in nearby))
    members = [as_member(place.file, place.parts, is_shared=True) for place in places if _is_known(place, declared)]
    offered = keys_of(member.file for member in members if not member.is_weaker)
    with_common = keys_of(member.file for member in members)
    served = {_parent(root) for root in wanting if _is_served(root, offered) or _is_served(root, with_common)}
    named = {root: words.environment_words(root.parts[len(anchor) :]) for root in nearby}
    are_environments = 2 * sum(map(bool, named.values())) > len(nearby)
    offered_for = {words.environment_words(member.parts) for member in members}
    for root in nearby:
        # A lone module called `review` among components is no environment.
        its_own = named[root] if are_environments or named[root] in offered_for else ()
        suitable = [member for member in members if _suits(member, its_own)]
        takes_all = _parent(root) in served and (root.is_broken or not offered.isdisjoint(root.declared))
        additions = _additions(root, suitable, held.get(root, ()), is_alone=root in wanting)
        # A module that needs the common file is run with the environments beside it.
        if root in wanting and (takes_all or additions) and not all(member.is_weaker for member in suitable):
            yield root, suitable
        elif additions:
            yield root, additions


def undeployed(root: Root, environments: Sequence[Environment]) -> Iterator[tuple[Environment, frozenset[str]]]:
    """A shared environment that lacks one required variable has a mistake in it.

    One that lacks several, which most others lack as well, does not run this module.
    """
    shared = [each for each in environments if each.is_shared]
    counts = Counter(name for each in shared for name in each.keys & root.required)
    rare = frozenset(name for name, count in counts.items() if 2 * count < len(shared))
    for each in shared:
        lacking = rare - each.keys
        if len(lacking) > 1 and not any(file.is_broken for file in each.files):
            yield each, lacking


def _parent(root: Root) -> Parts:
    """The same for `services/a/terraform` and `services/b/terraform`."""
    return root.parts[: own_name_index(root.parts)]


def _is_scope(name: str) -> bool:
    return name.lower() in words.COMMON or words.is_environment(name)


def _lies_in_another(root: Root, folders: set[Parts], depth: int) -> bool:
    return any(root.parts[:length] in folders for length in range(depth + 1, len(root.parts)))


def _is_known(place: Place, declared: frozenset[str]) -> bool:
    keys = place.file.keys
    if not keys:
        return place.file.is_broken or bool(words.environment_words(place.parts))
    return 2 * len(keys & declared) >= len(keys)


def _is_served(root: Root, offered: frozenset[str]) -> bool:
    """Whether the files are mostly about this module, or give it most of what it asks for."""
    taken = len(offered & root.declared)
    if not taken:
        return False
    gives_required = bool(root.required) and 2 * len(offered & root.required) >= len(root.required)
    return gives_required or 2 * taken >= min(len(offered), len(root.declared))


def _suits(member: Member, its_own: Parts) -> bool:
    """A module under `prod/` takes no other environment's file."""
    if not its_own:
        return True
    return words.environment_words(member.parts) == its_own or (member.is_weaker and not member.parts)


def _additions(root: Root, members: Sequence[Member], own: Sequence[Member], *, is_alone: bool) -> list[Member]:
    """The shared files that add to a module's own, as weaker ones."""
    own_keys = keys_of(member.file for member in own)
    additions = []
    for member in members:
        taken = member.file.keys & root.declared
        is_needed = bool((taken & root.required) - own_keys)
        if is_alone:
            adds = member.is_weaker and is_needed
        elif member.is_weaker:
            adds = bool(taken)
        else:
            mostly_declared = 2 * len(taken) >= len(member.file.keys)
            adds = 2 * len(taken & own_keys) < len(taken) and (is_needed or mostly_declared)
        if adds:
            additions.append(member._replace(is_weaker=True))
    return additions
