"""Whether a change is complete. Kubernetes takes one object at a time, so a change to several passes through mixes.

Inputs are settled once they have been read twice, a quiet period apart, and were the same. That rests on reads alone,
so a late or broken watch, a resync, a retry and a new leader all meet the same test. The first read of a layer
may have been for another stack, so a fleet need not look at each stack twice.
"""

from __future__ import annotations

import time
from collections import Counter

from varsmith.fronts.operator.inputs import Inputs

_NEVER = float("-inf")
_MAX_PERIODS = 10


class Unsettled(Exception):
    """Look again after `seconds`. A `reason`, if there is one, goes into the status."""

    def __init__(self, seconds: float, reason: str = "") -> None:
        self.seconds, self.reason = seconds, reason


class ReadTooEarly(Unsettled):
    """The quiet period is over, but the reads that would show that are from before its end."""

    def __init__(self) -> None:
        super().__init__(0)


class _Patience:
    """How long is left of a bounded wait. Time in the queue is not counted, or a backlog would use it all up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = self._left = seconds
        self._pause_began = self._pause = 0.0

    def is_spent(self) -> bool:
        return self._left <= self._paused()

    def pause_until(self, due: float) -> float:
        now = time.monotonic()
        self._left -= self._paused()
        self._pause_began, self._pause = now, max(0, min(due - now, self._left))
        return self._pause

    def renew(self) -> None:
        self._left, self._pause = self._seconds, 0.0

    def _paused(self) -> float:
        return min(time.monotonic() - self._pause_began, self._pause)


class Settling:
    """One stack's. Its reconciliations, which never overlap, call `require_settled` and then `require_grace`."""

    def __init__(self, settle: float, grace: float, *, inherited: bool) -> None:
        """An `inherited` stack was there before this leader, which cannot know what has just gone away from it."""
        self._settle, self._grace, self._inherited = settle, grace, inherited
        self._settle_patience = _Patience(settle * _MAX_PERIODS)
        self._grace_patience = _Patience(grace * _MAX_PERIODS)
        self._latest: Inputs | None = None
        self._since = _NEVER  # when the latest inputs were first seen
        self._settled: int | None = None  # the stamp of the last inputs that were
        self._baseline: Inputs | None = None  # what is missing from these has gone away
        self._baseline_offers: Counter[object] = Counter()
        self._offers_lost_since: float | None = None
        self._due = _NEVER
        self.is_overdue = False  # it has waited long enough, so a further edit must not stop the delivery

    @property
    def since(self) -> float:
        """When the present inputs were first seen."""
        return self._since

    def read_not_before(self) -> float:
        """How fresh the next reads must be, to show that the quiet period is over."""
        return self._due if self._due <= time.monotonic() else _NEVER

    def require_settled(self, inputs: Inputs, read_at: float, namespace_edited: float) -> None:
        """An edit of any stack or layer in the namespace prolongs the wait: the rest of its change may yet come."""
        self._observe(inputs)
        if inputs.stamp != self._settled:
            due = max(self._since, namespace_edited) + self._settle
            if read_at < due and not self._settle_patience.is_spent():
                self._due = due
                pause = self._settle_patience.pause_until(due)
                raise Unsettled(pause) if pause else ReadTooEarly
            self._settled = inputs.stamp
            self.is_overdue = self.is_overdue or read_at < due
        self._settle_patience.renew()

    def require_grace(self, offers: Counter[object], read_at: float, *, writes: bool, has_history: bool) -> None:
        """For a plan that could be applied. `offers` show the loss of an optional source outside the cluster."""
        assert self._latest
        assert self._baseline
        gone = [f"{each.kind} {each.name}" for each in self._latest.gone_since(self._baseline)]
        due = self._since + self._grace
        if self._latest.stamp == self._baseline.stamp and self._baseline_offers - offers:
            self._offers_lost_since = self._offers_lost_since or time.monotonic()
            gone, due = ["an optional source"], self._offers_lost_since + self._grace
        must_wait = writes and (gone or (self._inherited and has_history))
        if must_wait and read_at < due and not self._grace_patience.is_spent():
            self._due = due
            reason = f"waiting {self._grace:g} s for the rest of the change that removed {', '.join(gone)}"
            raise Unsettled(self._grace_patience.pause_until(due), reason if gone else "")
        self._accept(self._latest, offers)

    def note_superseded(self) -> None:
        """An edit has stopped a delivery. If the next could too, a stack that is edited often would starve."""
        self.is_overdue = True

    def end_attempt(self) -> None:
        self.is_overdue = False

    def _observe(self, inputs: Inputs) -> None:
        now, earlier = time.monotonic(), self._latest
        if earlier is None:
            self._baseline, self._since = inputs, now
        elif earlier.stamp != inputs.stamp:
            if now - self._since >= self._grace:  # a stack that was failing or suspended has had its grace too
                self._accept(earlier, Counter())
            only_layers_differ = earlier.other_stamp == inputs.other_stamp
            self._since = max(self._since, inputs.layers_since) if only_layers_differ else now
        self._latest = inputs

    def _accept(self, inputs: Inputs, offers: Counter[object]) -> None:
        self._baseline, self._baseline_offers = inputs, offers
        self._inherited, self._offers_lost_since = False, None
        self._grace_patience.renew()
