"""The result of evaluating a stack or a plain module folder."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.stacks.engine_arguments import EngineCall
from varsmith.language.problems import Problem, has_errors
from varsmith.language.values.types import Type
from varsmith.language.values.value import Value
from varsmith.model.module.model import Module

if TYPE_CHECKING:
    from varsmith.core.versions.records import Version
    from varsmith.model.manifest.project import Level, Stack


class PinnedValues(NamedTuple):
    """Take a stored version's values in place of the manifest's."""

    version: Version
    secrets: Literal["old", "current"]
    pinned: bool = False


class Request(NamedTuple):
    flags: tuple[Offer, ...] = ()
    shell: bool = True
    remote: bool = False  # also ask the workspace or Coder
    validate: bool = True
    hold: PinnedValues | None = None
    call: EngineCall = EngineCall()


class Evaluation:
    def __init__(self, title: str, stack: Stack | None = None, folder: Path | None = None) -> None:
        self.title, self.stack, self.folder = title, stack, folder
        self.module: Module | None = None
        self.levels: list[Level] = []
        self.offers: list[Offer] = []  # weakest first
        self.dropped: list[Offer] = []
        self.local: dict[str, Resolved] = {}
        self.variables: dict[str, Resolved] = {}  # the same, or ranked with the remote values if those were read
        self.environment: dict[str, Offer] = {}
        self.remote_environment: dict[str, Offer] = {}
        self.problems: list[Problem] = []
        self.left_to_arguments: set[str] = set()  # set by arguments of the engine's that are not ranked here
        self.complete = True  # every source was read
        self.executes_locally = False  # the module has a workspace, and that runs nothing itself
        self.hold: PinnedValues | None = None
        self.displaced: list[Offer] = []  # the final offers that the hold has set aside

    @property
    def failed(self) -> bool:
        return has_errors(self.problems)

    @property
    def runs_remotely(self) -> bool:
        backend = self.module and self.module.backend
        return bool(backend and backend.remote) and not self.executes_locally

    def values(self) -> dict[str, Value]:
        return {name: each.value for name, each in self.variables.items() if each.value is not None}

    def declared_type(self, name: str) -> Type | None:
        """With no module to ask, a value is taken to suit its variable, and a null to be for a string."""
        resolved = self.variables[name] if name in self.variables else self.local[name]
        if self.module or resolved.value is None or resolved.value.data is None:
            return resolved.variable.type
        return resolved.value.type

    def is_secret(self, entry: Offer) -> bool:
        """An entry of the environment is as sensitive as the variable that it sets."""
        if entry.sensitive or not entry.name.startswith("TF_VAR_"):
            return entry.sensitive
        resolved = self.local.get(entry.name.removeprefix("TF_VAR_"))
        # What a layer takes from the shell for other stacks' modules may well be their secret.
        return resolved.sensitive if resolved else entry.shared and entry.from_environment


def as_the_engine_would(evaluation: Evaluation, *also: str) -> Evaluation:
    """Turns into warnings the errors that only `check` and `apply` stop for, and those with the codes given."""
    forgiven = ("unknown-attribute", *also)
    evaluation.problems = [
        problem._replace(severity="warning") if problem.code in forgiven else problem for problem in evaluation.problems
    ]
    return evaluation
