"""Secrets that only another stack's module marks. That stack is not evaluated: only its module is read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, partial
from itertools import product
from pathlib import Path

from varsmith.core.resolution.offers import Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.origins import (
    ANYWHERE,
    SHELL,
    Origins,
    level_origins,
    names_from_sources,
    offer_origins,
    overlap,
    template_inputs,
)
from varsmith.core.stacks.takings import Taking, is_nested, places_of, takings
from varsmith.core.stacks.withholding import MARKS, MAY_MARK
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Step
from varsmith.model.cache import Cache
from varsmith.model.manifest.lost_modules import lost_modules
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.module.model import Module


class _Users:
    """The stacks of one module."""

    def __init__(self, subject: str, read: Callable[[], Module | None]) -> None:
        self.subject = subject  # for a message
        self.read = read
        self.stacks: list[Stack] = []  # none if their manifest is faulty or unread

    def marks(self) -> Set[str] | None:
        """None if the module cannot be read, and so may mark anything."""
        try:
            module = self.read()
        except VarsmithError:
            return None
        return None if module is None else _marks_in(module)


class _Index(NamedTuple):
    by_name: dict[str, list[_Users]]
    unread: list[_Users]  # their module is faulty, or is fetched only once they are known to share a value


# By origin and first step, what is taken from there under another name than its key.
_Renamed = dict[tuple[Hashable, tuple[Step, ...]], dict[tuple[str, tuple[Step, ...], _Users], None]]


class ForeignMarks:
    def __init__(self, project: Project, levels: Callable[[Stack], Sequence[Level]], modules: Modules) -> None:
        self._partly = partly = project.partly_read
        self._project = project if partly is None else project._replace(stacks=partly.at_hand)
        self._levels, self._modules = levels, modules
        self._indexes: Cache[None, _Index] = Cache()
        self._origins: Cache[_Users, Origins] = Cache()
        self._reasons: Cache[tuple[str, Origins], str] = Cache()
        self._renamed: Cache[None, _Renamed] = Cache()

    def of(self, evaluation: Evaluation) -> dict[str, str]:
        """By name, why a value that this stack does not mark may be a secret."""
        from_sources = names_from_sources(evaluation)
        reasons = self._under_other_names(from_sources, evaluation.levels)
        for name, origins in offer_origins(evaluation):
            if name not in reasons and (reason := self._reason(name, origins)):
                reasons[name] = reason
        if evaluation.pinned:
            entries = (name for name in evaluation.environment if not name.startswith(PREFIX))
            reasons |= self.of_stored([*evaluation.local, *entries], evaluation.stack)
        elif evaluation.variables is not evaluation.local:
            held = [name for name, each in evaluation.variables.items() if _has_remote_offer(each)]
            reasons |= self.of_stored(held, evaluation.stack)
        if self._partly is not None and (reasons or (from_sources and self._renamed.get(None, self._read_renamed))):
            # Unread stacks count as sharing everything, which can only rule a mark out.
            return ForeignMarks(self._partly.whole, self._levels, self._modules).of(evaluation)
        return reasons

    def of_stored(self, names: Collection[str], stack: Stack | None) -> dict[str, str]:
        """The same for values in a version or a target, which may be from anything that the stack takes."""
        if not names or not any(self._indexes.get(None, self._read_index)):
            return {}
        own: Set[str] = frozenset()
        levels: Sequence[Level] = ()
        with suppress(VarsmithError):
            if stack:
                levels = self._levels(stack)
                own = _marks_in(self._modules.of_stack(stack))
        origins = cache(lambda: self._origins_of([stack] if stack else []))
        inputs = template_inputs(levels)
        involved = {name.removeprefix(PREFIX) for name in names}.union(*inputs.values())
        renamed = self._under_other_names(involved, levels)
        reasons = {}
        for name in names:
            variable = name.removeprefix(PREFIX)
            read = {variable, *inputs.get(variable, ())}
            if "" in read:
                read |= self._indexes.get(None, self._read_index).by_name.keys()
            for each in sorted(read - own):
                if self._suspects(each) and (reason := self._reason(each, origins())):
                    reasons[name] = reason
                elif each in renamed:
                    reasons[name] = renamed[each]
        return reasons

    def _under_other_names(self, names: Collection[str], levels: Sequence[Level]) -> dict[str, str]:
        """Those that come from where a marked variable of another name comes from."""
        if not names or not any(self._indexes.get(None, self._read_index)):
            return {}
        renamed = self._renamed.get(None, self._read_renamed)
        reasons = {}
        for place in places_of(names, levels):
            if (renamed or place.renames) and (reason := self._reason_of_place(place, renamed)):
                reasons[place.variable] = reason
        return reasons

    def _reason_of_place(self, place: Taking, renamed: _Renamed) -> str:
        origins = place.origins()
        for origin, first in product(origins, {place.steps[:1], ()}):
            for variable, steps, users in renamed.get((origin, first), ()):
                if is_nested(steps, place.steps) and variable in (users.marks() or ()):
                    return f"{users.subject} {MARKS}"
        return self._reason(str(place.steps[0]), origins) if origins and place.steps and place.renames else ""

    def _read_renamed(self) -> _Renamed:
        """Layers are looked up only for the stacks whose module may mark a name that something is taken under."""
        project = self._project
        specs = [*(stack.spec for stack in project.stacks.values()), *project.layer_specs()]
        names = {each.variable for spec in specs for each in takings(spec) if each.renames}
        renamed: _Renamed = {}
        for users in dict.fromkeys(users for name in sorted(names) for users in self._suspects(name)):
            for taking in self._takings_of(users.stacks):
                for origin in taking.origins() if taking.renames else ():
                    renamed.setdefault((origin, taking.steps[:1]), {})[taking.variable, taking.steps, users] = None
        return renamed

    def _takings_of(self, stacks: Sequence[Stack]) -> Iterator[Taking]:
        if not stacks:  # their manifest is faulty or unread, and they may take any layer
            return (taking for spec in self._project.layer_specs() for taking in takings(spec))
        levels: dict[Level, None] = {}
        for stack in stacks:
            with suppress(VarsmithError):
                levels |= dict.fromkeys(self._levels(stack))
        return (taking for level in levels for taking in takings(level.spec))

    def _suspects(self, name: str) -> list[_Users]:
        index = self._indexes.get(None, self._read_index)
        return [*index.by_name.get(name, ()), *index.unread]

    def _reason(self, name: str, origins: Origins) -> str:
        if suspects := self._suspects(name):
            return self._reasons.get((name, origins), partial(self._find_reason, name, origins, suspects))
        return ""

    def _find_reason(self, name: str, origins: Origins, suspects: Sequence[_Users]) -> str:
        for users in suspects:
            if origins == SHELL or overlap(origins, self._origins.get(users, partial(self._origins_of, users.stacks))):
                marks = users.marks()
                if marks is None:
                    return f"{users.subject} {MAY_MARK}"
                if name in marks:
                    return f"{users.subject} {MARKS}"
        return ""

    def _origins_of(self, stacks: Sequence[Stack]) -> Origins:
        try:
            levels = {level: stack for stack in stacks for level in self._levels(stack)}
        except VarsmithError:
            return ANYWHERE
        return frozenset().union(*map(level_origins, levels, levels.values())) if stacks else ANYWHERE

    def _read_index(self) -> _Index:
        index = _Index({}, [])
        for users in (*self._users_by_module(), *self._of_lost_manifests()):
            reference = users.stacks[0].spec.module if users.stacks else None
            marks = None if reference and reference.path is None else users.marks()
            if marks is None:
                index.unread.append(users)
            for name in marks or ():
                index.by_name.setdefault(name, []).append(users)
        return index

    def _users_by_module(self) -> Iterable[_Users]:
        found: dict[Hashable, _Users] = {}
        for stack in self._project.stacks.values():
            if stack.spec.module or stack.faults:  # a faulty one may not have got its layer's module
                key = _module_key(stack)
                if key not in found:
                    found[key] = _Users(f"the module of stack {stack.title}", partial(self._modules.of_stack, stack))
                found[key].stacks.append(stack)
        return found.values()

    def _of_lost_manifests(self) -> Iterator[_Users]:
        def read(folder: Path | None) -> Module | None:
            return self._modules.in_folder(folder) if folder else None

        for manifest, folder in lost_modules(self._project, () if self._partly is None else self._partly.unread):
            yield _Users(f"the module of a stack in {manifest}", partial(read, folder))


def _marks_in(module: Module | None) -> Set[str]:
    return {name for name, variable in module.variables.items() if variable.secret} if module else set()


def _has_remote_offer(resolved: Resolved) -> bool:
    return not resolved.sensitive and any(offer.tier is Tier.REMOTE for offer in resolved.offers)


def _module_key(stack: Stack) -> Hashable:
    """Equal for stacks that name one module alike. No file is touched for it."""
    reference = stack.spec.module
    if reference is None:
        return None
    if reference.path is not None:
        return reference.local_path(reference.path)
    if reference.git:
        return reference.git.url, reference.git.ref, reference.git.path, stack.namespace
    return reference.config_map and reference.config_map.name, stack.namespace
