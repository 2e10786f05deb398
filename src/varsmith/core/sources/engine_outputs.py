"""Asking the engine for the outputs of a module's folder."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Mapping
from decimal import Decimal

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.programs import run_program
from varsmith.core.sources.state import LocalState, Outputs, json_part, listed_outputs
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.places import Location, display_path
from varsmith.language.problems import failure
from varsmith.model.module.engine import Engine

_TIMEOUT = 120


def ask_engine(state: LocalState, engine: Engine, shell: Mapping[str, str], clock: Clock, at: Location) -> Outputs:
    folder, environ = state.folder, _environment(state, shell)
    command = [engine.require(), "output", "-json", "-no-color"]
    if state.values:  # through a pipe, so that no passphrase reaches the disk
        command.append("-var-file=/dev/stdin")
    given = write_tfvars(state.values).encode()
    try:
        done = run_program(command, environ, _TIMEOUT, clock.cancelled, folder, given=given)
        if not done.returncode:
            return listed_outputs(json.loads(json_part(done.stdout), parse_float=Decimal))
        cause = engine_fault(done)
    except subprocess.TimeoutExpired:
        cause = f"it took more than {_TIMEOUT} s"
    except ValueError:
        cause = "its answer is not JSON"
    hint = f"`{engine.name} output` must work in that folder, which may need `init` first."
    raise failure("source", f"cannot read the outputs of {display_path(folder)}: {cause}", at, hint)


def engine_fault(done: subprocess.CompletedProcess[bytes]) -> str:
    """Only the error's heading, since its details may quote a value."""
    lines = re.sub(r"\x1b\[[0-9;]*m|│ ", "", done.stderr.decode(errors="replace")).splitlines()
    return next((line[7:] for line in lines if line.startswith("Error: ")), f"exit code {done.returncode}")


def _environment(state: LocalState, shell: Mapping[str, str]) -> dict[str, str]:
    own = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_LOG")  # those are for the module that is given values
    environ = {name: text for name, text in shell.items() if not name.startswith(own)}
    if state.data_folder:
        environ["TF_DATA_DIR"] = str(state.data_folder)
    if state.workspace:
        environ["TF_WORKSPACE"] = state.workspace
    return environ
