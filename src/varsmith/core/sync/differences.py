"""What an event changed: how its version differs from those that the stack may have held before."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from varsmith.core.stacks.last_run import DELIVERIES, RUNS
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.versions.records import Event
from varsmith.language.tuples import NamedTuple

ENV_PREFIX = "env."  # sets an entry of the environment apart from a variable of its name
RUN_APPLY = "run apply"
_TRACKS = ((*DELIVERIES, "release", "destroy"), RUNS)


class Baseline(NamedTuple):
    """By number, the versions that a stack may have held."""

    held: int | None = None  # the last one that it got whole
    tried: int | None = None  # a later one, of which it may have got a part
    is_first: bool = False  # nothing was found before it, not even a release or a destroy

    @property
    def versions(self) -> list[int | None]:
        """None stands for no values at all."""
        return [self.held, self.tried] if self.tried else [self.held]


def baseline_before(action: str, older: Iterable[Event]) -> Baseline:
    """`older` is newest first. Targets and local runs each have their own past."""
    track = next(each for each in _TRACKS if action in each)
    tried = None
    for event in older:
        if event.action not in track or event.outcome in ("declined", "planned"):
            continue
        brings_version = event.action in (*DELIVERIES, RUN_APPLY)
        if event.outcome == "succeeded" and not event.partial:
            return Baseline(event.version if brings_version else None, tried)
        if brings_version:
            tried = tried or event.version
    return Baseline(None, tried, is_first=True)


def note_changes(event: Event, previous: int | None, changes: Sequence[Change]) -> None:
    """Of two changes to one name, the first counts. No value is kept."""
    changed: dict[str, str] = {}
    for change in changes:
        if change.category != ITSELF:
            prefix = ENV_PREFIX if change.category == "env" else ""
            changed.setdefault(prefix + change.name, change.action.value)
    event.previous, event.changed = previous, changed
    event.module_changed = any(change.category == ITSELF for change in changes)
