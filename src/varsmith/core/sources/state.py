"""A state's outputs: asked of the engine in a module's folder, or of a remote workspace."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.places import Location, display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value, from_plain
from varsmith.model.module.engine import Engine

if TYPE_CHECKING:
    from varsmith.model.manifest.project import Stack
    from varsmith.model.manifest.sources import WorkspaceRef
    from varsmith.model.manifest.targets import TargetEntry
    from varsmith.model.module.model import Module

_TIMEOUT = 120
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


def ask_engine(state: LocalState, engine: Engine, shell: Mapping[str, str], clock: Clock, at: Location) -> Outputs:
    folder, environ = state.folder, _environment(state, shell)
    command = [engine.require(), "output", "-json", "-no-color"]
    if state.values:  # through a pipe, so that no passphrase reaches the disk
        command.append("-var-file=/dev/stdin")
    given = write_tfvars(state.values).encode()
    try:
        done = run_program(command, environ, _TIMEOUT, clock.cancelled, folder, given=given)
        if not done.returncode:
            return _outputs(json.loads(json_part(done.stdout), parse_float=Decimal))
        cause = engine_fault(done)
    except subprocess.TimeoutExpired:
        cause = f"it took more than {_TIMEOUT} s"
    except ValueError:
        cause = "its answer is not JSON"
    hint = f"`{engine.name} output` must work in that folder, which may need `init` first."
    raise failure("source", f"cannot read the outputs of {display_path(folder)}: {cause}", at, hint)


def read_state(content: bytes) -> StackState | None:
    """From a state file, or what `state pull` prints. None if it is encrypted, damaged or of another format."""
    if not content.strip():
        return NO_STATE
    try:
        state = json.loads(json_part(content), parse_float=Decimal)
        if state["version"] != _STATE_FORMAT:
            return None
        managed = (each for each in state.get("resources") or () if each["mode"] == "managed")
        return StackState(_outputs(state.get("outputs") or {}), any(each.get("instances") for each in managed))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def json_part(printed: bytes) -> bytes:
    """The engines can print warnings first."""
    start = re.search(rb"(?m)^\{", printed)
    return printed[start.start() :] if start else b""


def engine_fault(done: subprocess.CompletedProcess[bytes]) -> str:
    """Only the error's heading, since its details may quote a value."""
    lines = re.sub(r"\x1b\[[0-9;]*m|│ ", "", done.stderr.decode(errors="replace")).splitlines()
    return next((line[7:] for line in lines if line.startswith("Error: ")), f"exit code {done.returncode}")


def _outputs(listed: Mapping[str, Any]) -> Outputs:
    return {name: from_plain(each["value"]).as_sensitive(bool(each.get("sensitive"))) for name, each in listed.items()}


def _environment(state: LocalState, shell: Mapping[str, str]) -> dict[str, str]:
    own = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_LOG")  # those are for the module that is given values
    environ = {name: text for name, text in shell.items() if not name.startswith(own)}
    if state.data_folder:
        environ["TF_DATA_DIR"] = str(state.data_folder)
    if state.workspace:
        environ["TF_WORKSPACE"] = state.workspace
    return environ
