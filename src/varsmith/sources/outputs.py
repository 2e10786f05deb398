"""The Outputs source: another configuration's outputs, from its state or its workspace."""

from __future__ import annotations

import json
import re
import subprocess
from decimal import Decimal
from pathlib import Path

from varsmith.language.places import Location, display_path, real_path
from varsmith.language.problems import failure
from varsmith.language.values.value import from_plain
from varsmith.manifest.sources import OutputsSource
from varsmith.sources.context import Context
from varsmith.sources.modules import DATA_FOLDER, folder_module, selected_workspace, stack_home
from varsmith.sources.reading import Reading

_TIMEOUT = 120
_Outputs = dict[str, tuple[object, bool]]


def read(source: OutputsSource, context: Context, namespace: str | None) -> Reading:
    if source.workspace:
        label = f"outputs of workspace {source.workspace.organization}/{source.workspace.name}"
        outputs = _of_workspace(source, context, namespace)
    else:
        folder = real_path(source.local_path(source.module or "."))
        label = f"outputs of {display_path(folder)}"
        outputs = context.once(("Outputs", folder), lambda: _of_module(folder, context, source.at()))
    if not outputs:
        raise failure("not-found", f"there are no {label}", source.at(), "Apply that configuration first.")
    values = {name: from_plain(data, Location(label=f"{label}, {name}")) for name, (data, _) in outputs.items()}
    return Reading(label, values, sensitive_keys=frozenset(name for name, (_, hidden) in outputs.items() if hidden))


def _of_workspace(source: OutputsSource, context: Context, namespace: str | None) -> _Outputs:
    from varsmith.sources.services import hcp_client

    reference = source.workspace
    assert reference
    client = hcp_client(context, namespace, reference.address, reference.token_from, None, source.at())
    workspace = client.workspace(reference.organization, reference.name)
    # A 404 here may be a missing permission, so it is an error even for an optional source.
    return context.once(("Outputs", client, workspace.id), lambda: client.outputs(workspace))


def _of_module(folder: Path, context: Context, at: Location) -> _Outputs:
    if not folder.is_dir():
        raise failure("not-found", f"there is no folder {display_path(folder)}", at)
    if context.offline and (backend := folder_module(folder, context, at).backend) and backend.kind != "local":
        context.permit(f"the {backend.kind} backend of {display_path(folder)}", at)
    environ = _environment(folder, context)
    command = [context.engine.require(), "output", "-json", "-no-color"]
    try:
        done = subprocess.run(command, cwd=folder, env=environ, input=b"", capture_output=True, timeout=_TIMEOUT)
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


def _environment(folder: Path, context: Context) -> dict[str, str]:
    """Where the folder is the module of one stack, its state is the one that `run` and `exec` use."""
    own = ("TF_DATA_DIR", "TF_CLI_ARGS", "TF_LOG")  # those are for the module that is being given values
    environ = {name: text for name, text in context.environ.items() if not name.startswith(own)}
    stacks = context.project.stacks_using(folder) if context.project else []
    if len(stacks) == 1:
        if (data_folder := stack_home(stacks[0], context) / DATA_FOLDER).is_dir():
            environ["TF_DATA_DIR"] = str(data_folder)
        if workspace := selected_workspace(context, folder_module(folder, context), stacks[0]):
            environ["TF_WORKSPACE"] = workspace
    return environ
