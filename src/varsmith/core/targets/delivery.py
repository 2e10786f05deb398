"""What a target is asked to do, as data."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, StrEnum, auto

from varsmith.core.ownership.actions import Remedies
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.targets.changes import Change
from varsmith.core.versions.content import Content
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.targets import TargetEntry


class Purpose(StrEnum):
    """Histories keep these words."""

    APPLY = auto()
    PROMOTE = auto()
    ROLLBACK = auto()
    RELEASE = auto()
    DESTROY = auto()
    REKEY = auto()


class Intent(NamedTuple):
    purpose: Purpose = Purpose.APPLY
    adopt: bool = False
    rewrite_secrets: bool = False
    force: bool = False
    retry: bool = True  # start a run, import or Job again after it failed for this version
    previews: bool = False  # plan a suspended stack too
    waits: bool = True  # otherwise, raise Pending where one of those has yet to end
    remedies: Remedies = Remedies()


class Delivery(NamedTuple):
    """One version of one stack, on its way to the targets."""

    stack: Stack
    evaluation: Evaluation
    intent: Intent
    content: Content
    digest: str = ""
    changes: Sequence[Change] = ()  # since the active version

    def is_secret(self, name: str) -> bool:
        resolved = self.evaluation.local.get(name)
        return bool(resolved and resolved.sensitive)


class Mode(Enum):
    DELIVER = auto()
    RELEASE = auto()  # give the target up, and leave its values
    DELETE = auto()  # give it up, and delete them
    REKEY = auto()  # move its claims to the current key, and change nothing else

    @property
    def leaves(self) -> bool:
        return self in (Mode.RELEASE, Mode.DELETE)


class Assignment(NamedTuple):
    entry: TargetEntry
    delivery: Delivery
    mode: Mode
