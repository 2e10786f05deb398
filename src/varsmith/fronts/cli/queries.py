"""What `history` is asked for, and what it must say of an answer that may be incomplete."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from varsmith.core.sync.audit import Found, Query
from varsmith.fronts.cli.output import count
from varsmith.language.durations import read_seconds
from varsmith.language.problems import Problem, failure, warning
from varsmith.model.manifest.selectors import parse_selector

_NAMED_STACKS = 5


def query_of(args: Namespace) -> Query:
    if any("=" in name for name in args.variables or ()):
        raise failure("usage", "--variable takes a name alone", hint="History is searched by name, never by value.")
    selector = parse_selector(args.selector) if args.selector else None
    since = "" if args.since is None else _timestamp(args.since)
    return Query(selector, since, args.variables or (), args.limit or None)


def _timestamp(text: str) -> str:
    """A date or time with no zone is in UTC, as history's own are."""
    seconds = None if re.fullmatch(r"[0-9.]+", text) else read_seconds(text)  # 7 may as well mean days
    try:
        moment = datetime.fromisoformat(text) if seconds is None else datetime.now(UTC) - timedelta(seconds=seconds)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        hint = "Examples: 36h, 7d, 2w, 2026-01-31, 2026-01-31T09:00 (in UTC), 2026-01-31T09:00+01:00"
        raise failure("usage", f'--since takes a duration, a date or a time, not "{text}"', hint=hint) from None
    return f"{moment.replace(tzinfo=None).isoformat(timespec='seconds')}Z"


def gaps(found: Mapping[str, Found]) -> Iterator[Problem]:
    """`found` is by stack."""
    if stacks := [name for name, each in found.items() if each.unlabelled]:
        message = f"-l leaves out events of {_named(stacks)}, which are not here and whose labels were not recorded"
        yield warning("incomplete", message, hint="Leave out -l, or name the stack.")
    if stacks := [name for name, each in found.items() if each.untold]:
        events = count(sum(each.untold for each in found.values()), "old event")
        message = f"--variable leaves out {events} of {_named(stacks)}: the versions to compare are no longer kept"
        yield warning("incomplete", message)
    if starts := {name: each.begins for name, each in found.items() if each.begins}:
        message = f"the store has dropped the oldest events of {_named(list(starts))}"
        yield warning("incomplete", f"{message}, so the answer is complete only from {max(starts.values())}")


def _named(stacks: Sequence[str]) -> str:
    more = f" and {len(stacks) - _NAMED_STACKS} more" if stacks[_NAMED_STACKS:] else ""
    return ", ".join(stacks[:_NAMED_STACKS]) + more
