"""Which state an `Outputs` source reads in a module's folder."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.sources.context import Context
from varsmith.core.sources.modules import DATA_FOLDER, folder_module, marked_workspace, stack_home
from varsmith.core.sources.reading import Reading
from varsmith.core.sources.state import State, read_state
from varsmith.core.stacks.engine_inputs import shell_offers
from varsmith.core.stacks.other_stack import declared_workspace, values_of
from varsmith.language.places import Location, display_path, real_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import Stack
from varsmith.model.manifest.sources import OutputsSource
from varsmith.model.module.dependencies import early_variables
from varsmith.model.module.model import Module


def read_module_outputs(source: OutputsSource, context: Context, trail: tuple[Path, ...]) -> Reading:
    """`trail` holds the folders whose states cannot be opened until this is read."""
    folder, at = real_path(source.local_path(source.module or ".")), source.at()
    if folder in trail:  # as through a layer that every stack takes; no state is opened by its own outputs
        return Reading(f"outputs of {display_path(folder)}", {})
    if not folder.is_dir():
        raise failure("not-found", f"there is no folder {display_path(folder)}", at)
    project = context.project
    stacks = context.once(("stacks using", folder), lambda: project.stacks_using(folder) if project else [])
    in_shell = context.environ.get("TF_WORKSPACE")
    if len(stacks) == 1:
        return read_state(_state_of_stack(stacks[0], folder, context, trail, at), context, at)
    workspace = (None if stacks else in_shell) or marked_workspace(folder / ".terraform")
    read = f"the outputs of {display_path(folder)} are those of workspace {workspace or 'default'}"
    if stacks and in_shell:
        read += ": the folder belongs to several stacks, so TF_WORKSPACE does not choose"
    elif in_shell:
        read += ", which TF_WORKSPACE chooses"
    try:
        reading = read_state(State(folder, workspace), context, at)
    except VarsmithError as cause:
        if stacks and in_shell and cause.code == "not-found":  # another state was meant, so `optional` must not pass it
            raise failure("source", f"{read}, and there are none", at) from None
        raise
    return reading._replace(notes=(Problem("note", "workspace", read, at),)) if in_shell else reading


def _state_of_stack(stack: Stack, folder: Path, context: Context, trail: tuple[Path, ...], at: Location) -> State:
    """The one that `run` and `exec` use when the shell chooses none."""
    module = folder_module(folder, context, at)
    workspace = declared_workspace(stack, context) or marked_workspace(folder / ".terraform")
    if not (module.backend and module.backend.remote):
        workspace = workspace or "default"  # its data folder remembers the last run's, which a shell may have chosen
    data_folder = stack_home(stack, context) / DATA_FOLDER
    values = _opening_values(stack, module, context, (*trail, folder), at) if context.engine.name == "tofu" else {}
    return State(folder, workspace, data_folder if data_folder.is_dir() else None, values)


def _opening_values(
    stack: Stack, module: Module, context: Context, trail: tuple[Path, ...], at: Location
) -> dict[str, Value]:
    """OpenTofu's backend and encryption may be made of variables."""
    names = context.once(("early variables", module), lambda: early_variables(module))
    if not names:
        return {}
    values, errors = values_of(names, stack, module, context, shell_offers(context.environ), trail)
    if errors:
        code = "offline" if errors[0].code == "offline" else "source"
        raise failure(code, f"the state of stack {stack.title} needs its values: {errors[0].message}", at)
    return values
