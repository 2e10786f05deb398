"""How a stack's last reconciliation under this leader has ended."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from varsmith.fronts.operator.inputs import Reference
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict
from varsmith.language.tuples import NamedTuple


class Outcome(NamedTuple):
    verdict: Verdict
    layers: Mapping[Reference, Hashable] = {}  # the stamps of those that it took
    read_at: float = float("-inf")  # no input was read before this, by the monotonic clock
    ended_at: float = float("-inf")
    ready_since: float = 0  # by the calendar, and on its present version

    @property
    def is_ready(self) -> bool:
        return self.verdict.reason is ReadyReason.RECONCILED
