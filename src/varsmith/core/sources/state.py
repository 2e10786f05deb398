"""A state's outputs: asked of the engine in a module's folder, or of a remote workspace."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.places import Location, display_path
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.module.engine import Engine

if TYPE_CHECKING:
    from varsmith.model.manifest.sources import WorkspaceRef

_TIMEOUT = 120
Outputs = Mapping[str, tuple[object, bool]]  # each one's plain value, and whether it is sensitive


class RemoteOutputs(Protocol):
    def outputs(self, workspace: WorkspaceRef, namespace: str | None, at: Location) -> Outputs:
        """Never raises `not-found`: to a token without the permission, a workspace looks absent too."""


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
            # The engines can print warnings first.
            outputs = json.loads(re.sub(rb"(?ms)\A.*?^(?=\{)", b"", done.stdout, count=1), parse_float=Decimal)
            return {name: (output["value"], bool(output.get("sensitive"))) for name, output in outputs.items()}
        lines = done.stderr.decode(errors="replace").splitlines()
        cause = next((line[7:] for line in lines if line.startswith("Error: ")), f"exit code {done.returncode}")
    except subprocess.TimeoutExpired:
        cause = f"it took more than {_TIMEOUT} s"
    except ValueError:
        cause = "its answer is not JSON"
    hint = f"`{engine.name} output` must work in that folder, which may need `init` first."
    raise failure("source", f"cannot read the outputs of {display_path(folder)}: {cause}", at, hint)


def _environment(state: LocalState, shell: Mapping[str, str]) -> dict[str, str]:
    own = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_LOG")  # those are for the module that is given values
    environ = {name: text for name, text in shell.items() if not name.startswith(own)}
    if state.data_folder:
        environ["TF_DATA_DIR"] = str(state.data_folder)
    if state.workspace:
        environ["TF_WORKSPACE"] = state.workspace
    return environ
