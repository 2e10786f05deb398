"""`exec`: any command that calls the engine, with the values."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.tasks.arguments import value_commands, with_flag, without_outer_values
from varsmith.core.tasks.command import Command
from varsmith.core.tasks.handover import handover, passed_values, values_beside_plan
from varsmith.core.tasks.interrupts import Interrupts
from varsmith.core.tasks.listing import TaskLister
from varsmith.core.tasks.process import run_attached
from varsmith.core.tasks.sites import Sites, prepare_site
from varsmith.language.tuples import NamedTuple
from varsmith.model.module.engine import ENGINES

_LOCAL_EVEN_IF_REMOTE = ("import", "console")


class CommandStart(NamedTuple):
    """What a command starts with, beside the shell and the values."""

    folder: Path | None  # the module's
    environment: Mapping[str, str] = {}


def stack_start(command: Command, evaluation: Evaluation, lister: TaskLister, sites: Sites) -> CommandStart:
    """The stack's environment and its choice of state."""
    stack, module = evaluation.stack, evaluation.module
    assert stack
    environment = {
        name: offer.value.text or ""
        for name, offer in lister.environment(None, evaluation).items()
        # A cloud block would send these on as run variables, which cannot be sensitive.
        if not (evaluation.runs_remotely and name.startswith(PREFIX))
    }
    folder, workspace = None, stack.spec.workspace
    if module:
        site = sites.find(evaluation)
        folder = site.folder
        # A lone stack keeps the .terraform folder that plain Terraform made, until `run` has made its own.
        needs_own_data = site.shares_module or stack.spec.backend_config or folder != module.folder
        if needs_own_data or site.data_folder.exists():
            prepare_site(site, module, afresh=False)
            workspace = site.workspace
            # Terragrunt also runs the engine in a unit's dependencies, which must not be taken for this stack.
            relative = f".terraform-{site.home.parent.name}-{site.home.name}"
            environment["TF_DATA_DIR"] = relative if command.program == "terragrunt" else str(site.data_folder)
    if workspace:
        # The workspace may not exist yet, and init refuses to start in one that does not.
        is_remote = module and module.remote_backend
        environment["TF_WORKSPACE"] = "" if command.subcommand == "init" and not is_remote else workspace
    return CommandStart(folder, environment)


class Executor(NamedTuple):
    engine: str
    shell: Mapping[str, str]
    interrupts: Interrupts

    def execute(self, command: Command, evaluation: Evaluation, start: CommandStart, *, remote_values: bool) -> int:
        environ = without_outer_values(self.shell)
        if remote_values:
            readable = (offer for offer in evaluation.remote_environment.values() if not offer.unreadable)
            environ |= {offer.name: offer.value.text or "" for offer in readable}
        environ |= start.environment
        folder = command.folder(start.folder)
        values, commands = passed_values(evaluation), value_commands(command.program, evaluation.module)
        commands.append("query")  # Terraform's, and no task's
        if evaluation.runs_remotely:
            commands = list(_LOCAL_EVEN_IF_REMOTE if remote_values else ())
        elif command.applies_saved_plan(folder):
            wrapped = command.program not in ENGINES
            values = values_beside_plan(
                evaluation, self.engine if wrapped else command.program, environ, wrapped=wrapped
            )
            commands = commands if values else []
        with handover() as files:
            if commands:
                environ["VARSMITH_VAR_FILE"] = files.var_file(values)
                environ |= with_flag(environ, commands, f"-var-file={environ['VARSMITH_VAR_FILE']}")
            if backend_file := files.backend_file(evaluation):
                environ |= with_flag(environ, ["init"], f"-backend-config={backend_file}")
            environ["PWD"] = str(folder)
            return run_attached(command.with_pipes_replaced(files), folder, environ, self.interrupts)
