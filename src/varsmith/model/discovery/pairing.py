"""Discovery from end to end: survey, place each file, share, sort into environments, and name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.discovered import DiscoveredStack, Discovery, Reason, Undeployed, Unpaired
from varsmith.model.discovery import naming, sharing
from varsmith.model.discovery.backends import BackendFiles
from varsmith.model.discovery.environments import Environment, Member, as_member, keys_of, sort_into_environments
from varsmith.model.discovery.pipelines import Deployments, read_deployments
from varsmith.model.discovery.placing import Place, Placer, fits
from varsmith.model.discovery.roots import Root, find_roots
from varsmith.model.discovery.survey import LOOSE_SUFFIXES, Folder, survey
from varsmith.model.discovery.varfiles import VarFile, is_example, read_var_file
from varsmith.model.discovery.words import Parts
from varsmith.model.files.port import Files
from varsmith.model.module.filenames import load_order
from varsmith.model.module.model import Module


class Evidence(NamedTuple):
    """Each module and var file is asked for once. One that cannot be read raises VarsmithError."""

    files: Files
    module_in: Callable[[Path], Module]
    values_in: Callable[[Path], Mapping[str, Value]]
    tracked_in: Callable[[Path], Container[Path]]  # of a checkout: its files, and the folders that hold them


def discover(root: Path, evidence: Evidence, title: Parts = ()) -> Discovery:
    """`title` names the module that `root` itself may be."""
    return _Pairing(evidence.files.real(root), evidence).discovery(title)


class _Pairing:
    def __init__(self, folder: Path, evidence: Evidence) -> None:
        self.folder = folder
        self.evidence = evidence
        self.survey = survey(folder, evidence.files, evidence.tracked_in)
        self.modules = find_roots(folder, self.survey, evidence.module_in)
        self.placer = Placer(self.modules)
        self.auto_files: dict[Parts, list[VarFile]] = defaultdict(list)
        # Every file starts here, with the reason that holds if no stack takes it.
        self.unpaired: dict[Parts, Reason] = dict.fromkeys(self.survey.unreadable, Reason.UNREADABLE)
        self.undeployed: list[Undeployed] = []

    def discovery(self, title: Parts) -> Discovery:
        places = [place for folder in self.survey.folders for place in self._places_in(folder)]
        backends = BackendFiles(place for place in places if place.file.is_backend)
        members = self._members(self._as_deployed([place for place in places if not place.file.is_backend]), backends)
        environments = {
            root: found
            for root in self.modules.roots.values()
            if (found := self._environments(root, members.get(root, []), backends))
        }
        titles = naming.module_titles([root.parts for root in environments])
        stacks = [
            stack
            for root, found in environments.items()
            for stack in self._stacks(root, titles[root.parts] or title, found, backends)
        ]
        names = naming.distinct([stack.name for stack in stacks])
        stacks = [stack._replace(name=name) for stack, name in zip(stacks, names, strict=True)]
        return Discovery(
            self.folder,
            (self.folder,),
            tuple(sorted(stacks, key=lambda stack: stack.name)),
            tuple(Unpaired(self._path(parts), reason) for parts, reason in sorted(self.unpaired.items())),
            tuple(self.undeployed),
            tuple(map(self._path, self.survey.terragrunt_units)),
            title,
        )

    @cached_property
    def deployments(self) -> Deployments:
        return read_deployments(self.evidence.files, self.survey.pipelines, self.modules.roots.values())

    def _path(self, parts: Parts) -> Path:
        return self.folder.joinpath(*parts)

    def _places_in(self, folder: Folder) -> Iterator[Place]:
        for name in folder.var_files:
            parts = (*folder.parts, name)
            is_auto = folder.parts in self.modules.roots and bool(load_order(name))
            if not is_auto and (folder.aside or is_example(name)):
                if not name.endswith(LOOSE_SUFFIXES):
                    self.unpaired[parts] = folder.aside or Reason.EXAMPLE
                continue
            if not folder.configs and self._path(parts) in self.survey.linked:
                continue  # it counts where it is linked to
            file = read_var_file(self.folder, folder.parts, name, self.evidence.values_in)
            if file is None:
                continue
            if is_auto:
                self.auto_files[folder.parts].append(file)
            elif isinstance(place := self.placer.place(file), Reason):
                self.unpaired[parts] = place
            else:
                self.unpaired[parts] = _reason_if_left(place)
                yield place

    def _as_deployed(self, places: list[Place]) -> list[Place]:
        """A pipeline that deploys the module `staging` to `stg` alone gives it that file, and not staging.tfvars."""
        named = {place.owner: place for place in places if place.owner and not place.parts and place.is_outside}
        changed: dict[Place, Place | None] = {}
        for place in places if named else ():
            root = None if place.owner else self.deployments.sole_module("/".join(place.parts))
            if root and root in named and named[root].family == place.family and fits(place.file, root, is_named=True):
                changed |= {place: place._replace(owner=root, parts=()), named[root]: None}
                self.unpaired[named[root].file.parts] = Reason.PASSED_OVER
        return list(filter(None, (changed.get(place, place) for place in places)))

    def _members(self, places: list[Place], backends: BackendFiles) -> dict[Root, list[Member]]:
        members: dict[Root, list[Member]] = defaultdict(list)
        families: dict[tuple[Parts, Parts], list[Place]] = defaultdict(list)
        for place in places:
            families[place.family].append(place)
            if place.owner and backends.has_one_for(place.owner, place.parts):
                members[place.owner].append(Member(place.file, place.parts))  # even `shared`, with a state of its own
            elif place.owner:
                members[place.owner].append(as_member(place.file, place.parts))
        for (anchor, _), family in sorted(families.items(), key=lambda item: -len(item[0][0])):  # the nearest first
            orphans = sharing.orphans_among(family)
            self.unpaired |= {place.file.parts: Reason.ORPHAN for place in orphans}
            if shared := [place for place in family if not place.owner and place not in orphans]:
                for root, taken in sharing.share(shared, self.placer.below[anchor], members):
                    members[root] += taken
        return members

    def _environments(self, root: Root, members: list[Member], backends: BackendFiles) -> list[Environment]:
        environments, fragments = sort_into_environments(root, members)
        self.unpaired |= {file.parts: Reason.FRAGMENT for file in fragments}
        absent = self._undeployed(root, environments)
        if len(absent) < len(environments):
            for each, lacking in absent.items():
                self.unpaired[each.files[-1].parts] = Reason.UNDEPLOYED
                file_path = self._path(each.files[-1].parts)
                self.undeployed.append(Undeployed(self._path(root.parts), file_path, tuple(sorted(lacking))))
            environments = [each for each in environments if each not in absent]
        if any(each.parts for each in environments):
            return environments
        files = environments[0].files if environments else ()
        if named := backends.environments_of(root):
            return [Environment(parts, files) for parts in named]
        if not environments and (root.stands_alone or root.parts in self.auto_files):
            return [Environment((), ())]
        return environments

    def _undeployed(self, root: Root, environments: list[Environment]) -> dict[Environment, frozenset[str]]:
        """The shared environments that do not run this module, each with the variables whose lack says so."""
        shared = {"/".join(each.parts): each for each in environments if each.is_shared}
        if omitted := shared and self.deployments.omitted(root, shared):
            return {each: frozenset() for name, each in shared.items() if name in omitted}
        return dict(sharing.undeployed(root, environments))

    def _stacks(
        self, root: Root, module_title: Parts, environments: list[Environment], backends: BackendFiles
    ) -> Iterator[DiscoveredStack]:
        auto_files = self.auto_files.get(root.parts, [])
        every_file = [*auto_files, *(file for each in environments for file in each.files)]
        is_certain = not any(file.is_broken for file in every_file)
        unsupplied = tuple(sorted(root.required - keys_of(every_file))) if is_certain else ()
        titles = naming.environment_titles([each.parts for each in environments])
        for environment, title in zip(environments, titles, strict=True):
            backend_files = backends.files_of(root, environment, title)
            for file in (*environment.files, *backend_files):
                self.unpaired.pop(file.parts, None)
            name = naming.plain_name(module_title + title if module_title[-1:] != title else module_title)
            yield DiscoveredStack(
                name or naming.plain_name((self.folder.name,)) or "stack",
                naming.labels_of(module_title, title),
                self._path(root.parts),
                tuple(self._path(file.parts) for file in environment.files),
                tuple(self._path(file.parts) for file in backend_files),
                unsupplied,
            )


def _reason_if_left(place: Place) -> Reason:
    if place.file.is_backend:
        return Reason.BACKEND
    if place.file.is_broken:
        return Reason.UNREADABLE
    return Reason.NO_ENVIRONMENT if as_member(place.file, place.parts).is_weaker else Reason.FOREIGN_KEYS
