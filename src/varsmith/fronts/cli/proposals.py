"""Showing an edit: the lines that change, and the stacks that it reaches."""

from __future__ import annotations

import sys

from varsmith.core.editing.diffs import FileDiff
from varsmith.core.editing.proposal import Proposal
from varsmith.core.editing.remarks import listed
from varsmith.core.editing.trial import Change
from varsmith.fronts.cli.output import columns, count, paint, printable, report
from varsmith.language.hcl.write import write_value
from varsmith.language.places import display_path
from varsmith.language.values.value import MASKED, Step, Value, format_path

_CELL_WIDTH = 48


def show(proposal: Proposal) -> None:
    for diff in proposal.diffs:
        print("\n".join(_diff_lines(diff)), end="\n\n")
    stacks: dict[tuple[str, str], list[str]] = {}
    for change in proposal.changes:
        for row in _rows(change, (), change.before, change.after):
            stacks.setdefault(row, []).append(change.stack.title)
    if stacks:
        print("\n".join(columns([[listed(titles), *row] for row, titles in stacks.items()])), end="\n\n")
    sys.stdout.flush()
    report(proposal.notes)


def summary(proposal: Proposal, *, is_written: bool) -> str:
    if not proposal.rewrites:
        return "Nothing to change."
    reached = len({change.stack.id for change in proposal.changes})
    effect = f"new values for {count(reached, 'stack')}" if reached else "no stack's values differ"
    return f"{'Changed' if is_written else 'Would change'} {count(len(proposal.rewrites), 'file')}: {effect}."


def _diff_lines(diff: FileDiff) -> list[str]:
    name = printable(display_path(diff.path))
    if not diff.hunks:
        return [paint(f"{name} (encrypted)", "bold")]
    lines = []
    for hunk in diff.hunks:
        place = " (new)" if diff.is_new else " (removed)" if diff.is_gone else f":{hunk.line}"
        lines.append(paint(name + place, "bold"))
        lines += [paint(printable(f"- {line}".rstrip()), "red") for line in hunk.removed]
        lines += [paint(printable(f"+ {line}".rstrip()), "green") for line in hunk.added]
    return lines


def _rows(change: Change, path: tuple[Step, ...], old: Value | None, new: Value | None) -> list[tuple[str, str]]:
    """A map is told of key by key."""
    if change.is_masked:
        return [(change.name, MASKED)]
    if old and new and isinstance(old.data, dict) and isinstance(new.data, dict):
        parts = ((key, old.find([key]), new.find([key])) for key in sorted({*old.data, *new.data}))
        return [row for key, a, b in parts if not (a and b and a.same(b)) for row in _rows(change, (*path, key), a, b)]
    return [(format_path(change.name, path), f"{_cell(old)} -> {_cell(new)}")]


def _cell(value: Value | None) -> str:
    text = "(none)" if value is None else write_value(value.masked())
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
