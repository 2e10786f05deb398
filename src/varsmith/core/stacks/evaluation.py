"""What is asked of a stack or a plain module folder, and the answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_arguments import EngineCall
from varsmith.language.problems import Problem, has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import Type
from varsmith.language.values.value import Value
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.core.versions.records import Version
    from varsmith.model.manifest.project import Level, Stack
    from varsmith.model.manifest.targets import TargetEntry


class Secrets(StrEnum):
    """Which secrets go with a stored version's values."""

    OLD = auto()
    CURRENT = auto()


class PinnedValues(NamedTuple):
    """A stored version's values, in place of the manifests'."""

    version: Version
    secrets: Secrets
    by_manifest: bool = False  # `spec.pin` asks for them, and not one command


class Request(NamedTuple):
    flags: tuple[Offer, ...] = ()
    shell: bool = True
    remote: bool = False  # also ask the targets that hold values of their own
    validate: bool = True
    pinned: PinnedValues | None = None
    call: EngineCall = EngineCall()
    mocks: bool = False  # they stand in for outputs that do not exist yet; only for what delivers nothing
    shows: bool = False  # values will be printed, so `shown` must mask what only another stack's module marks
    withheld: Mapping[str, str] = {}  # names to treat as if the module marked them, each with the reason


class Evaluation(NamedTuple):
    title: str
    stack: Stack | None = None
    folder: Path | None = None  # if it is of a plain folder
    module: Module | None = None
    levels: Sequence[Level] = ()  # weakest first
    offers: Sequence[Offer] = ()  # weakest first
    dropped: Sequence[Offer] = ()  # the module declares no such variable
    local: Mapping[str, Resolved] = {}
    variables: Mapping[str, Resolved] = {}  # the same, or ranked with the remote values if those were read
    read_by_templates: frozenset[str] = frozenset()  # names under `var`, whether the module has them or not
    environment: Mapping[str, Offer] = {}
    remote_environment: Mapping[str, Offer] = {}
    problems: Sequence[Problem] = ()
    complete: bool = True  # every source was read
    executes_locally: bool = False  # the module has a workspace, and that runs nothing itself
    pinned: PinnedValues | None = None
    masked: Evaluation | None = None  # see `shown`
    withheld: Mapping[str, str] = {}  # as in its request

    def __repr__(self) -> str:
        return f"<Evaluation of {self.title}>"  # its manifests may hold secrets

    @property
    def targets(self) -> Sequence[TargetEntry]:
        return self.stack.spec.targets if self.stack else ()

    @property
    def namespace(self) -> str | None:
        return self.stack.namespace if self.stack else None

    @property
    def shown(self) -> Evaluation:
        """For printing, never for delivering: the secrets of stacks that it shares values with are marked too."""
        return self.masked or self

    @property
    def failed(self) -> bool:
        return has_errors(self.problems)

    @property
    def runs_remotely(self) -> bool:
        return bool(self.module and self.module.remote_backend) and not self.executes_locally

    def with_problems(self, problems: Iterable[Problem]) -> Evaluation:
        more = tuple(problems)
        return self._replace(problems=(*self.problems, *more)) if more else self

    def as_the_engine_would(self, *also: str) -> Evaluation:
        """With warnings for the errors that only `check` and `apply` stop for, and for those with the codes given."""
        forgiven = ("unknown-attribute", *also)
        problems = [each._replace(severity="warning") if each.code in forgiven else each for each in self.problems]
        return self._replace(problems=tuple(problems))

    def with_unsupplied_missing(self) -> Evaluation:
        """For a command that needs the values: no pipeline is going to supply one now."""
        problems = [
            each._replace(severity="error", code="missing") if each.code == "unsupplied" else each
            for each in self.problems
        ]
        return self._replace(problems=tuple(problems))

    def values(self) -> dict[str, Value]:
        return {name: each.value for name, each in self.variables.items() if each.value is not None}

    def unknowns(self) -> dict[str, Value]:
        """By variable, the first part of its value that is not known yet."""
        values = ((name, each.value) for name, each in self.local.items())
        return {name: unknown for name, value in values if value and (unknown := value.first_unknown())}

    def declared_type(self, name: str) -> Type | None:
        """With no module to ask, a value is taken to suit its variable, and a null to be for a string."""
        resolved = self.variables[name] if name in self.variables else self.local[name]
        if self.module or resolved.value is None or resolved.value.data is None:
            return resolved.variable.type
        return resolved.value.type

    def is_secret(self, entry: Offer) -> bool:
        """An entry of the environment is as sensitive as the variable that it sets."""
        if entry.name.removeprefix("TF_VAR_") in self.withheld:
            return True
        if entry.sensitive or not entry.name.startswith("TF_VAR_"):
            return entry.sensitive
        resolved = self.local.get(entry.name.removeprefix("TF_VAR_"))
        # What a layer takes from the shell for other stacks' modules may well be their secret.
        return resolved.sensitive if resolved else entry.shared and entry.from_environment
