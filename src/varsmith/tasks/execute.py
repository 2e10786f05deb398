"""`exec`: any command that calls the engine, with the stack's values."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from varsmith.module.engine import ENGINES
from varsmith.stacks.model import Evaluation
from varsmith.stacks.session import Session
from varsmith.tasks.arguments import TOFU_VALUE_COMMANDS, VALUE_COMMANDS, with_flag
from varsmith.tasks.handover import handover, passed_values
from varsmith.tasks.process import run_child

_LOCAL_EVEN_IF_REMOTE = ("import", "console")
_FLAGS_WITH_A_PATH = ("var-file", "state", "state-out", "backup", "config", "terragrunt-config", "tf-path")


class Command:
    """What can be told from a command line about the engine call behind it."""

    def __init__(self, words: Sequence[str]) -> None:
        program = Path(words[0])
        # The command may start in the module's folder, so a relative path is settled first.
        self.words = [
            str(program.absolute()) if words[0] != program.name and program.exists() else words[0],
            *words[1:],
        ]
        self.program = program.stem
        self.positionals = [word for word in words[1:] if not word.startswith("-")]

    def may_bring_values(self, folder: Path | None) -> bool:
        """Whether a required variable that we find unset is no reason to stop it."""
        needs_none = self.program in ENGINES and not {"plan", "apply", "destroy", "import", "refresh"} & {
            *self.positionals[:1]
        }
        has_flags = any(
            word.lstrip("-").startswith(("var=", "var-file=")) or word in ("-var", "-var-file") for word in self.words
        )
        return (
            needs_none
            or has_flags
            or self.program == "terragrunt"
            or bool(folder and (folder / "terragrunt.hcl").exists())
        )

    def folder(self, module_folder: Path | None) -> Path:
        """The module's, unless the command picks its own."""
        elsewhere = self.program == "terragrunt" and module_folder and not (module_folder / "terragrunt.hcl").exists()
        picks = elsewhere or any(word.startswith("-chdir=") for word in self.words)
        return Path.cwd() if picks or module_folder is None else module_folder

    def applies_saved_plan(self, folder: Path) -> bool:
        *earlier, last = self.words
        if "apply" not in earlier or earlier[-1].lstrip("-") in _FLAGS_WITH_A_PATH:
            return False
        chdir = next((word.removeprefix("-chdir=") for word in earlier if word.startswith("-chdir=")), "")
        return os.path.isfile(folder / chdir / last)  # noqa: PTH113 - false, where Path would raise, for a long word


def execute(command: Command, evaluation: Evaluation, session: Session, *, remote_values: bool) -> int:
    stack, module = evaluation.stack, evaluation.module
    environ = dict(session.environ)
    folder = module.folder if module else None
    if remote_values:
        environ |= {
            name: offer.value.text or ""
            for name, offer in evaluation.remote_environment.items()
            if not offer.unreadable
        }
    if stack:
        from varsmith.tasks.listing import task_environment
        from varsmith.tasks.state import create_data_folder, prepare_site

        for name, offer in task_environment(None, evaluation, session).items():
            # A cloud block would send these on as run variables, which cannot be sensitive.
            if not (evaluation.runs_remotely and name.startswith("TF_VAR_")):
                environ[name] = offer.value.text or ""
        if module:
            site = prepare_site(stack, module, session)
            folder = site.folder
            # A lone stack keeps the .terraform folder that plain Terraform made, until `run` has made its own.
            if site.shares_module or stack.spec.backend_config or site.data_folder.exists():
                create_data_folder(site)
                environ["TF_DATA_DIR"] = str(site.data_folder)
        if stack.spec.workspace:
            environ["TF_WORKSPACE"] = stack.spec.workspace
    start = command.folder(folder)
    with handover() as files:
        values = passed_values(evaluation)
        commands = [*VALUE_COMMANDS, *(TOFU_VALUE_COMMANDS if command.program == "tofu" else ())]
        if evaluation.runs_remotely:
            commands = list(_LOCAL_EVEN_IF_REMOTE if remote_values else ())
        elif command.applies_saved_plan(start):
            # The plan holds its values, and on a mismatch Terraform would print ours, sensitive or not.
            values = {name: value for name, value in values.items() if evaluation.variables[name].variable.ephemeral}
        if commands:
            environ["VARSMITH_VAR_FILE"] = files.var_file(values)
            environ |= with_flag(environ, commands, f"-var-file={environ['VARSMITH_VAR_FILE']}")
        if backend_file := files.backend_file(evaluation):
            environ |= with_flag(environ, ["init"], f"-backend-config={backend_file}")
        return run_child(command.words, start, environ | {"PWD": str(start)}).code
