"""How much a saved plan would change, from the engine's own account of it."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping
from pathlib import Path

import msgspec

from varsmith.core.ports.programs import run_program
from varsmith.core.sources.state import json_part
from varsmith.language.tuples import NamedTuple

_TIMEOUT = 600


class Counts(NamedTuple):
    """As in the engine's own summary, a replacement is an add and a destroy."""

    add: int = 0
    change: int = 0
    destroy: int = 0
    outputs: int = 0


class Changes(NamedTuple):
    pending: bool  # also true if that cannot be told
    counts: Counts | None  # None if that cannot be told


NO_CHANGES = Changes(False, Counts())
UNTOLD = Changes(True, None)


class _Change(msgspec.Struct):
    actions: list[str]
    importing: object = None


class _Resource(msgspec.Struct):
    change: _Change
    mode: str = "managed"
    previous_address: str | None = None


class _Plan(msgspec.Struct):
    format_version: str
    resource_changes: list[_Resource] = []
    output_changes: dict[str, _Change] = {}


def read_changes(program: str, plan_file: str, folder: Path, environ: Mapping[str, str]) -> Changes:
    """What `show` prints holds secrets, so none of it is passed on."""
    try:
        done = run_program([program, "show", "-json", plan_file], environ, _TIMEOUT, None, folder)
        plan = msgspec.json.decode(json_part(done.stdout), type=_Plan)
    except (subprocess.TimeoutExpired, msgspec.DecodeError):
        return UNTOLD
    actions = [action for each in plan.resource_changes if each.mode == "managed" for action in each.change.actions]
    outputs = sum(change.actions != ["no-op"] for change in plan.output_changes.values())
    counts = Counts(actions.count("create"), actions.count("update"), actions.count("delete"), outputs)
    moves = any(
        each.change.actions != ["no-op"] or each.previous_address or each.change.importing
        for each in plan.resource_changes
    )
    return Changes(moves or outputs > 0, counts)
