"""The Outputs source: another configuration's outputs, from its state or its workspace."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from varsmith.core.ports.programs import run_program
from varsmith.core.sources.context import Context
from varsmith.core.sources.modules import folder_module
from varsmith.core.sources.reading import Reading
from varsmith.language.hcl.write import write_tfvars
from varsmith.language.places import Location, display_path
from varsmith.language.problems import failure
from varsmith.language.values.value import Value, from_plain
from varsmith.model.manifest.sources import OutputsSource

_TIMEOUT = 120
_Outputs = dict[str, tuple[object, bool]]


class State(NamedTuple):
    """One of the states of a module's folder, and what opens it."""

    folder: Path
    workspace: str | None
    data_folder: Path | None = None
    values: Mapping[str, Value] = {}


def read(source: OutputsSource, context: Context, namespace: str | None) -> Reading:
    """Those of a workspace. For a folder, stacks/upstream.py chooses the state and calls `read_state`."""
    assert source.workspace
    label = f"outputs of workspace {source.workspace.organization}/{source.workspace.name}"
    return _reading(label, _of_workspace(source, context, namespace), source.at())


def read_state(state: State, context: Context, at: Location) -> Reading:
    label = f"outputs of {display_path(state.folder)}"
    if state.workspace not in (None, "default"):
        label += f" in workspace {state.workspace}"
    return _reading(label, context.once(("Outputs", state.folder), lambda: _of_module(state, context, at)), at)


def _reading(label: str, outputs: _Outputs, at: Location) -> Reading:
    if not outputs:
        raise failure("not-found", f"there are no {label}", at, "Apply that configuration first.")
    values = {name: from_plain(data, Location(label=f"{label}, {name}")) for name, (data, _) in outputs.items()}
    return Reading(label, values, sensitive_keys=frozenset(name for name, (_, hidden) in outputs.items() if hidden))


def _of_workspace(source: OutputsSource, context: Context, namespace: str | None) -> _Outputs:
    from varsmith.providers.hcp.connections import hcp_client

    reference = source.workspace
    assert reference
    client = hcp_client(context, namespace, reference.address, reference.token_from, None, source.at())
    workspace = client.workspace(reference.organization, reference.name)
    # A 404 here may be a missing permission, so it is an error even for an optional source.
    return context.once(("Outputs", client, workspace.id), lambda: client.outputs(workspace))


def _of_module(state: State, context: Context, at: Location) -> _Outputs:
    folder = state.folder
    if context.offline and (backend := folder_module(folder, context, at).backend) and backend.kind != "local":
        context.permit(f"the {backend.kind} backend of {display_path(folder)}", at)
    environ = _environment(state, context.environ)
    command = [context.engine.require(), "output", "-json", "-no-color"]
    if state.values:  # through a pipe, so that no passphrase reaches the disk
        command.append("-var-file=/dev/stdin")
    given = write_tfvars(state.values).encode()
    try:
        done = run_program(command, environ, _TIMEOUT, context.cancelled, folder, given=given)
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
    hint = f"`{context.engine.name} output` must work in that folder, which may need `init` first."
    raise failure("source", f"cannot read the outputs of {display_path(folder)}: {cause}", at, hint)


def _environment(state: State, shell: Mapping[str, str]) -> dict[str, str]:
    own = ("TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "TF_LOG")  # those are for the module that is given values
    environ = {name: text for name, text in shell.items() if not name.startswith(own)}
    if state.data_folder:
        environ["TF_DATA_DIR"] = str(state.data_folder)
    if state.workspace:
        environ["TF_WORKSPACE"] = state.workspace
    return environ
