"""Secrets that only another stack's module marks. That stack is not evaluated: only its module is read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, partial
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
    offer_origins,
    overlap,
    template_inputs,
)
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.manifest.lost_modules import lost_modules
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.module.model import Module


class _Users:
    """The stacks of one module."""

    def __init__(self, subject: str, read: Callable[[], Module | None]) -> None:
        self.subject = subject  # for a message
        self.read = read
        self.stacks: list[Stack] = []  # none if their manifest cannot be read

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


class ForeignMarks:
    def __init__(self, project: Project, levels: Callable[[Stack], Sequence[Level]], modules: Modules) -> None:
        self._project, self._levels, self._modules = project, levels, modules
        self._indexes: Cache[None, _Index] = Cache()
        self._origins: Cache[_Users, Origins] = Cache()
        self._reasons: Cache[tuple[str, Origins], str] = Cache()

    def of(self, evaluation: Evaluation) -> dict[str, str]:
        """By name, why a value that this stack does not mark may be a secret."""
        reasons: dict[str, str] = {}
        for name, origins in offer_origins(evaluation):
            if name not in reasons and (reason := self._reason(name, origins)):
                reasons[name] = reason
        if evaluation.pinned:
            reasons |= self.of_stored(evaluation.local, evaluation.stack)
        elif evaluation.variables is not evaluation.local:
            held = [name for name, each in evaluation.variables.items() if _has_remote_offer(each)]
            reasons |= self.of_stored(held, evaluation.stack)
        return reasons

    def of_stored(self, names: Collection[str], stack: Stack | None) -> dict[str, str]:
        """The same for values in a version or a target, which may be from anything that the stack takes."""
        if not names or not any(self._indexes.get(None, self._read_index)):
            return {}
        own: Set[str] = frozenset()
        inputs: dict[str, set[str]] = {}
        with suppress(VarsmithError):
            if stack:
                inputs = template_inputs(self._levels(stack))
                own = _marks_in(self._modules.of_stack(stack))
        origins = cache(lambda: self._origins_of([stack] if stack else []))
        reasons = {}
        for name in names:
            variable = name.removeprefix(PREFIX)
            read = {variable, *inputs.get(variable, ())}
            if "" in read:
                read |= self._indexes.get(None, self._read_index).by_name.keys()
            for each in sorted(read - own):
                if self._suspects(each) and (reason := self._reason(each, origins())):
                    reasons[name] = reason
        return reasons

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
                    return f"{users.subject} cannot be read, and may mark what it shares as sensitive"
                if name in marks:
                    return f"{users.subject} marks what it shares as sensitive"
        return ""

    def _origins_of(self, stacks: Sequence[Stack]) -> Origins:
        try:
            levels = {level: stack for stack in stacks for level in self._levels(stack)}
        except VarsmithError:
            return ANYWHERE
        return frozenset().union(*map(level_origins, levels, levels.values())) if stacks else ANYWHERE

    def _read_index(self) -> _Index:
        index = _Index({}, [])
        for users in (*self._users_by_module(), *self._of_faulty_manifests()):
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

    def _of_faulty_manifests(self) -> Iterator[_Users]:
        def read(folder: Path | None) -> Module | None:
            return self._modules.in_folder(folder) if folder else None

        for manifest, folder in lost_modules(self._project):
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
