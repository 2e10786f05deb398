"""A history's events, as text and as JSON."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from varsmith.core.ownership.actions import Action
from varsmith.core.sync.audit import Query
from varsmith.core.sync.differences import ENV_PREFIX
from varsmith.core.sync.history import Ending
from varsmith.core.versions.records import Cause, Event
from varsmith.fronts.cli.output import count, tell

_FIELDS = ("time", "who", "action", "outcome", "digest", "commit", "dirty", "detail", "writes", "partial", "labels")
_SIGNS: dict[str, str] = {Action.CREATE: "+", Action.UPDATE: "~", Action.DELETE: "-"}
_MOST_NAMED = 8


def event_data(event: Event) -> dict[str, Any]:
    changed = event.changed
    return {field: getattr(event, field) for field in _FIELDS} | {
        "version": f"v{event.version}" if event.version else None,
        "previous": f"v{event.previous}" if event.previous else None,
        "changes": None if changed is None else [_name_data(key) | {"action": changed[key]} for key in changed],
        "errors": event.errors,
        "moduleChanged": event.module_changed,
        "causes": list(map(_cause_data, event.causes)),
    }


def _name_data(key: str) -> dict[str, str]:
    return {"name": key.removeprefix(ENV_PREFIX), "category": "env" if key.startswith(ENV_PREFIX) else "terraform"}


def _cause_data(cause: Cause) -> dict[str, Any]:
    fields = {field: getattr(cause, field) for field in ("kind", "name", "namespace", "manager", "deleted")}
    return fields | {"changes": list(map(_name_data, cause.variables))}


def event_row(event: Event) -> list[str]:
    """Beneath the headings WHAT, VERSION, WHO and COMMIT, and then a remark."""
    outcome = f" ({event.outcome})" if event.outcome != Ending.SUCCEEDED else ""
    return [
        " ".join([event.action, *event.partial]) + outcome,
        f"v{event.version}" if event.version else "",
        event.who,
        (event.commit or "")[:7] + ("-dirty" if event.dirty else ""),
        event.detail or (count(len(event.writes), "write") if event.writes else ""),
    ]


def event_lines(event: Event, query: Query) -> Iterator[str]:
    """Its errors, and what it changed, with a line for each cause. Of the changes, only those asked for."""
    yield from event.errors
    if event.changed is None:
        yield "what it changed is not known: the store no longer has the versions to compare"
    changed = event.changed or {}
    shown = {key: _SIGNS.get(action, "?") + key for key, action in changed.items()}
    if query.variables:
        shown = {key: text for key, text in shown.items() if key in query.names}
    explained = {key for cause in event.causes for key in cause.variables}
    rest = [text for key, text in shown.items() if key not in explained]
    if event.module_changed and not query.variables:
        rest.insert(0, "the module's files")
    if rest:
        yield _listed(rest)
    if not (shown or event.module_changed):
        writes = query.writes_in(event) if query.variables else event.writes
        yield from writes[:_MOST_NAMED]
        if writes[_MOST_NAMED:]:
            yield f"and {len(writes) - _MOST_NAMED} more"
    for cause in event.causes:
        if names := [shown[key] for key in cause.variables if key in shown]:
            yield f"{_listed(names)}: {_cause_text(cause)}"
        elif not cause.variables:
            yield _cause_text(cause)


def tell_of_more(shown: int) -> None:
    sys.stdout.flush()
    tell(f"These are the newest {shown}. `--limit 0` shows all.")


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _cause_text(cause: Cause) -> str:
    if cause.kind == "source":
        return cause.name
    name = f"{cause.namespace}/{cause.name}" if cause.namespace else cause.name
    return f"{cause.kind} {name}" + (", deleted" if cause.deleted else f", by {cause.manager}" if cause.manager else "")
