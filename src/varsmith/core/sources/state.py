"""A state's outputs, and where a state may be: in a module's folder, or in a remote workspace."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from varsmith.language.places import Location
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value, from_plain

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.sources import WorkspaceRef
    from varsmith.model.manifest.targets import TargetEntry
    from varsmith.model.module.model import Module

_STATE_FORMAT = 4
Outputs = Mapping[str, Value]  # each with its own mark


class StackState(NamedTuple):
    outputs: Outputs
    has_resources: bool

    @property
    def is_empty(self) -> bool:
        return not (self.outputs or self.has_resources)


NO_STATE = StackState({}, has_resources=False)


class RemoteOutputs(Protocol):
    def outputs(self, workspace: WorkspaceRef, namespace: str | None, at: Location) -> Outputs:
        """Never raises `not-found`: to a token without the permission, a workspace looks absent too."""

    def state_of(self, entry: TargetEntry | None, stack: Stack, module: Module | None) -> StackState | None:
        """As it is now, in a target that holds state or else in the module's remote backend.

        None if the module's own backend has it after all.
        """


class LocalState(NamedTuple):
    """One of the states of a module's folder, and what opens it."""

    folder: Path
    workspace: str | None
    data_folder: Path | None = None
    values: Mapping[str, Value] = {}


def read_state(content: bytes) -> StackState | None:
    """From a state file, or what `state pull` prints. None if it is encrypted, damaged or of another format."""
    if not content.strip():
        return NO_STATE
    try:
        state = json.loads(json_part(content), parse_float=Decimal)
        if state["version"] != _STATE_FORMAT:
            return None
        managed = (each for each in state.get("resources") or () if each["mode"] == "managed")
        return StackState(listed_outputs(state.get("outputs") or {}), any(each.get("instances") for each in managed))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def read_printed_outputs(printed: bytes) -> Outputs | None:
    """From what `output -json` prints. None for anything else."""
    try:
        return listed_outputs(json.loads(json_part(printed), parse_float=Decimal))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def json_part(printed: bytes) -> bytes:
    """The engines can print warnings first."""
    start = re.search(rb"(?m)^\{", printed)
    return printed[start.start() :] if start else b""


def listed_outputs(listed: Mapping[str, Any]) -> Outputs:
    return {name: from_plain(each["value"]).as_sensitive(bool(each.get("sensitive"))) for name, each in listed.items()}
