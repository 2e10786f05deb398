"""Values that a service holds for a stack, ranked with ours."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from varsmith.core.resolution.offers import Offer
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from varsmith.model.manifest.targets import TargetEntry


class Ranking(NamedTuple):
    offers: Sequence[Offer]  # the service's and ours, weakest first
    hint: str  # for a required variable that is still not set
    hints: Mapping[str, str] = {}  # by variable, where there is a better one
    environment: Mapping[str, Offer] = {}
    problems: Sequence[Problem] = ()
    executes_locally: bool = False


class RemoteValues(Protocol):
    def rank(self, entry: TargetEntry | None, evaluation: Evaluation) -> Ranking:
        """As a run in that target would. None stands for the workspace in the module's backend block."""
