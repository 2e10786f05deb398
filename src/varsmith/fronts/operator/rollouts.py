"""Holding a stack back until its dependencies are Ready on the new inputs.

The stack plans a version, then each dependency is reconciled on reads that began after that, and then the stack plans
the same version on reads that began after those ended. So all have seen the same inputs, whether those are in the
cluster, in git or in Vault. No status is taken on trust, and a new leader simply asks again.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Lock

from varsmith.core.order.graph import Graph
from varsmith.fronts.operator.outcomes import Outcome
from varsmith.fronts.operator.resources import StackKey
from varsmith.fronts.operator.settling import Unsettled
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.project import Stack

_NEVER = float("-inf")
_QUIET_SECONDS = 2.0  # a wait for an answer is worth a status only after this long
_MOST_NAMED = 10


class Needs(NamedTuple):
    """What one stack depends on."""

    soaks: Mapping[StackKey, float] = {}  # all that is upstream of it, each with the seconds that it must soak
    outputs_of: Set[StackKey] = frozenset()


def needs_of(graph: Graph, stack: Stack) -> Needs:
    """A dependency that a change leaves alone does not hide one behind it that the change has broken."""
    soaks: dict[StackKey, float] = {}
    for link in (link for each in graph.upstream([stack]) for link in graph.sound_links(each.id)):
        for key in map(_key_of, link.ids):
            soaks[key] = max(soaks.get(key, 0), link.soak)
    return Needs(soaks, {_key_of(id) for link in graph.sound_links(stack.id) if link.source for id in link.ids})


@dataclass
class _Hold:
    subject: Hashable  # what is to be delivered
    since: float
    awaited: Set[StackKey] = frozenset()
    unanswered: Set[StackKey] = frozenset()
    cleared_at: float | None = None  # when all were found Ready


class Rollouts:
    def __init__(self, outcomes: dict[StackKey, Outcome], wake: Callable[[StackKey], None]) -> None:
        self._outcomes, self._wake = outcomes, wake
        self._guard = Lock()
        self._holds: dict[StackKey, _Hold] = {}
        self._outputs_read: dict[StackKey, Set[StackKey]] = {}
        self._asked: dict[StackKey, float] = {}

    def read_not_before(self, key: StackKey) -> float:
        return self._asked.get(key, _NEVER)

    def note_needs(self, key: StackKey, needs: Needs) -> None:
        """Call before any outputs are read."""
        with self._guard:
            if needs.outputs_of:
                self._outputs_read[key] = needs.outputs_of
            else:
                self._outputs_read.pop(key, None)

    def note_outcome(self, key: StackKey, outcome: Outcome | None) -> None:
        """None if the stack is gone."""
        with self._guard:
            earlier = self._outcomes.pop(key, None)
            if outcome:
                self._outcomes[key] = outcome
            else:
                self._asked.pop(key, None)
                self._outputs_read.pop(key, None)
            if not (outcome and outcome.verdict.reason is ReadyReason.WAITING):
                self._holds.pop(key, None)
            is_news = _gist(earlier) != _gist(outcome)
            if not (outcome or is_news):  # it is still going, and would only be asked again
                return
            woken = {
                each for each, hold in self._holds.items() if key in (hold.awaited if is_news else hold.unanswered)
            }
            if is_news:
                woken |= {each for each, read in self._outputs_read.items() if key in read}
        for each in woken:
            self._wake(each)

    def hold(self, key: StackKey, needs: Needs, subject: Hashable, read_at: float, *, is_told: bool) -> Verdict | None:
        """None if the stack may go. Raises Unsettled for a moment's wait. `is_told`: its status says Waiting."""
        with self._guard:
            now, hold = time.monotonic(), self._holds.get(key)
            if hold is None or hold.subject != subject:
                hold = self._holds[key] = _Hold(subject, now)
            hold.awaited = needs.soaks.keys()
            hold.unanswered = {each for each, soak in needs.soaks.items() if self._ask_if_stale(each, soak, hold.since)}
            obstacles = {each: self._obstacle(each, needs.soaks[each]) for each in hold.awaited - hold.unanswered}
            told = {each: obstacle for each, obstacle in obstacles.items() if obstacle}
            if not (told or hold.unanswered):
                self._require_read_again(key, hold, read_at)
                return None
            hold.cleared_at = None
            if hold.unanswered and (is_told or now - hold.since < _QUIET_SECONDS):
                raise Unsettled(_QUIET_SECONDS)
            told |= dict.fromkeys(hold.unanswered, _Obstacle("not yet on these inputs"))
        return _waiting(key, told)

    def _ask_if_stale(self, key: StackKey, soak: float, since: float) -> bool:
        """A soak counts only if the stack is still Ready at its end."""
        outcome, now = self._outcomes.get(key), time.monotonic()
        if outcome and outcome.is_ready and soak and (left := outcome.ready_since + soak - time.time()) <= 0:
            since = max(since, now + left)
        if outcome and outcome.read_at >= since:
            return False
        if self.read_not_before(key) < since:
            self._asked[key] = now
        self._wake(key)
        return True

    def _obstacle(self, key: StackKey, soak: float) -> _Obstacle | None:
        outcome = self._outcomes[key]
        if not outcome.is_ready:
            return _Obstacle(outcome.verdict.reason)
        end = outcome.ready_since + soak
        if soak and end > time.time() - (time.monotonic() - outcome.read_at):
            return _Obstacle(f"soaks until {datetime.fromtimestamp(end, UTC):%Y-%m-%dT%H:%M:%SZ}", end - time.time())
        return None

    def _require_read_again(self, key: StackKey, hold: _Hold, read_at: float) -> None:
        """Other stacks keep asking the same dependencies, so it is the first answers that must be outlasted."""
        if hold.cleared_at is None:
            hold.cleared_at = max(self._outcomes[each].ended_at for each in hold.awaited)
        if read_at < hold.cleared_at:
            self._asked[key] = max(hold.cleared_at, self.read_not_before(key))
            raise Unsettled(0)


class _Obstacle(NamedTuple):
    text: str
    seconds: float = float("inf")  # until it ends by itself


def _waiting(key: StackKey, obstacles: Mapping[StackKey, _Obstacle]) -> Verdict:
    named = [
        f"{each.name if each.namespace == key.namespace else each} ({obstacle.text})"
        for each, obstacle in sorted(obstacles.items())
    ]
    more = f" and {len(named) - _MOST_NAMED} more" if named[_MOST_NAMED:] else ""
    seconds = max(0, min(each.seconds for each in obstacles.values()))
    return Verdict(ReadyReason.WAITING, f"waiting for {', '.join(named[:_MOST_NAMED])}{more}", again_in=seconds)


def _gist(outcome: Outcome | None) -> Hashable:
    return outcome and (outcome.verdict.reason, outcome.verdict.version, outcome.ready_since)


def _key_of(id: str) -> StackKey:
    return StackKey(*id.split("/"))
