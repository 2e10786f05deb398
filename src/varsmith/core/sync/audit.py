"""Searching the histories of many stacks. It takes no key, and opens no value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import tee

from msgspec import structs

from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.last_run import DELIVERIES, all_events
from varsmith.core.sync.comparison import compare_contents
from varsmith.core.sync.differences import ENV_PREFIX, RUN_APPLY, baseline_before, note_changes
from varsmith.core.targets.changes import Change
from varsmith.core.versions.content import Content, stored_content
from varsmith.core.versions.records import Event
from varsmith.core.versions.store import Store
from varsmith.language.tuples import NamedTuple
from varsmith.model.manifest.schema import Selector
from varsmith.model.manifest.selectors import matches

_VERSIONS_AT_HAND = 4  # neighbouring events compare the same ones


class Query(NamedTuple):
    selector: Selector | None = None
    since: str = ""  # as events write their time
    variables: Sequence[str] = ()
    limit: int | None = None
    needs_changes: bool = True  # otherwise, versions are read only to find `variables`

    @property
    def names(self) -> set[str]:
        """As events spell the variables that are asked for."""
        return {prefix + name for name in self.variables for prefix in ("", ENV_PREFIX, ENV_PREFIX + PREFIX)}

    def writes_in(self, event: Event) -> list[str]:
        """Those to the variables that are asked for, such as the repair of an outside edit."""
        wanted = {prefix + name for name in self.variables for prefix in ("", PREFIX)}
        return [write for write in event.writes if write.rpartition(": ")[2].partition(" ")[2] in wanted]


class Found(NamedTuple):
    """What one stack's history has for a query."""

    events: Sequence[Event] = ()  # newest first; `changed` is None only where it cannot be known
    has_more: bool = False  # beyond the limit
    unlabelled: int = 0  # the events that the selector could not judge
    untold: int = 0  # the events that may have changed a variable that is asked for
    begins: str | None = None  # the oldest event's time, if the store has dropped some that the query covers


def search(store: Store, owner: str, labels: Mapping[str, str] | None, query: Query) -> Found:
    """`labels` are the stack's today, or None if it is gone. A selector takes those, or the ones that an event has."""
    versions, found = _Versions(store, owner), list[Event]()
    unlabelled = untold = 0
    oldest = None
    events = all_events(store, owner)
    while event := next(events, None):
        oldest = event.time
        if labels is None:
            labels = event.labels
        if event.time < query.since:
            continue
        if query.selector:
            known = [each for each in (labels, event.labels) if each is not None]
            unlabelled += not known
            if not any(matches(query.selector, each) for each in known):
                continue
        is_one_too_many = len(found) == query.limit
        if event.changed is None and (query.variables or (query.needs_changes and not is_one_too_many)):
            events, older = tee(events)
            event = versions.with_changes(event, older)
        if query.variables and not _touches(event, query):
            untold += event.changed is None
        elif is_one_too_many:
            return Found(found, True, unlabelled, untold)
        else:
            found.append(event)
    is_wanted = not query.selector or (labels is not None and matches(query.selector, labels))
    is_cut = is_wanted and oldest is not None and oldest > query.since and store.has_dropped_events(owner)
    return Found(found, False, unlabelled, untold, oldest if is_cut else None)


def _touches(event: Event, query: Query) -> bool:
    return bool(query.names & {*(event.changed or ()), *event.replaced} or query.writes_in(event))


class _Versions:
    """The first release's events name no variables, but its versions can be compared."""

    def __init__(self, store: Store, owner: str) -> None:
        self._store, self._owner = store, owner
        self._content = lru_cache(_VERSIONS_AT_HAND)(partial(_sealed_content, store, owner))

    def with_changes(self, event: Event, older: Iterator[Event]) -> Event:
        if event.action not in (*DELIVERIES, RUN_APPLY) or event.version is None or event.outcome == "declined":
            return structs.replace(event, changed={})
        baseline = baseline_before(event.action, older)
        if baseline.is_first and self._store.has_dropped_events(self._owner):
            return event
        changes = self._changes(baseline.versions, event.version)
        event = structs.replace(event, previous=baseline.held)
        if changes is not None:
            note_changes(event, baseline.held, changes)
        return event

    def _changes(self, earlier: Iterable[int | None], number: int) -> list[Change] | None:
        """None if the store no longer has one of the versions."""
        changes = []
        for other in earlier:
            if other == number:
                continue
            after = self._content(number)
            before = self._content(other) if other else after and Content({}, {}, after.module)
            if before is None or after is None:
                return None
            changes += compare_contents(before, after)
        return changes


def _sealed_content(store: Store, owner: str, number: int) -> Content | None:
    version = store.numbered(owner, number)
    return stored_content(version, None) if version else None
