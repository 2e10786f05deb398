"""`exec`: any command that calls the engine, with the stack's values."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.stacks.engine_arguments import EngineCall
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.tasks.arguments import value_commands, with_flag, without_outer_values
from varsmith.core.tasks.handover import Handover, handover, passed_values, values_beside_plan
from varsmith.core.tasks.process import run_attached
from varsmith.language.places import Document
from varsmith.model.files.writing import is_special
from varsmith.model.module.engine import ENGINES
from varsmith.model.module.saved_plans import is_plan_archive

_LOCAL_EVEN_IF_REMOTE = ("import", "console")
_NEED_EVERY_VALUE = ("plan", "apply", "destroy", "import", "refresh")
_HAVE_VERBS = ("state", "providers", "workspace")


class Command:
    """What can be told from a command line about the engine call behind it."""

    def __init__(self, words: Sequence[str]) -> None:
        program = Path(words[0])
        # The command may start in the module's folder, so a relative path is settled first.
        settled = words[0] != program.name and os.path.isfile(program)  # noqa: PTH113 - false, where Path would raise
        self.words = [str(program.absolute()) if settled else words[0], *words[1:]]
        self.program = program.stem
        positionals = (word for word in words[1:] if not word.startswith("-"))
        self.subcommand = next(positionals, "") if self.program in ENGINES else None
        self.pipes: dict[str, Document] = {}  # the var files among its words that cannot be read again

    def may_bring_values(self, module_folder: Path | None) -> bool:
        """Whether a required variable that we find unset is no reason to stop it."""
        flags = {word.partition("=")[0].lstrip("-") for word in self.words if word.startswith("-")}
        return (
            (self.subcommand is not None and self.subcommand not in _NEED_EVERY_VALUE)
            or bool(flags & {"var", "var-file"})
            or self.program == "terragrunt"
            or _is_terragrunt_unit(module_folder)
            or self.applies_saved_plan(self.folder(module_folder))
        )

    def folder(self, module_folder: Path | None) -> Path:
        """The module's, unless the command picks its own."""
        picks = self._chdir() or (self.program == "terragrunt" and not _is_terragrunt_unit(module_folder))
        return Path.cwd() if picks or module_folder is None else module_folder

    def applies_saved_plan(self, folder: Path) -> bool:
        """By the file's content, since a wrapper's last word can be any file. An encrypted plan does not count."""
        plan = folder / self._chdir() / self.words[-1]
        return "apply" in self.words[:-1] and not is_special(plan) and is_plan_archive(plan)

    def engine_call(self) -> EngineCall:
        positionals = [word for word in self.words[1:] if not word.startswith("-")]
        subcommand = self.subcommand
        if subcommand in _HAVE_VERBS:
            subcommand = "_".join(positionals[:2])
        return EngineCall(
            None if subcommand is None else subcommand.replace("-", "_"),
            self.words[1:],
            self.program if self.program in ENGINES else None,
            lambda module_folder: self.folder(module_folder) / self._chdir(),
            is_certain=True,
            pipes=self.pipes,
        )

    def with_pipes_replaced(self, files: Handover) -> list[str]:
        """Its words, with a private copy in place of each var file that we have drained."""
        words = self.words
        for number, (argument, document) in enumerate(self.pipes.items()):
            copy = files.write(f"piped-{number}-{Path(argument).name}", document.text)
            replacements = {lead + argument: lead + copy for lead in ("", "-var-file=", "--var-file=")}
            words = [replacements.get(word, word) for word in words]
        return words

    def _chdir(self) -> str:
        return next((word.removeprefix("-chdir=") for word in self.words if word.startswith("-chdir=")), "")


def _is_terragrunt_unit(folder: Path | None) -> bool:
    return bool(folder and (folder / "terragrunt.hcl").exists())


def execute(command: Command, evaluation: Evaluation, session: Session, *, remote_values: bool) -> int:
    environ = without_outer_values(session.environ)
    if remote_values:
        environ |= {
            name: offer.value.text or ""
            for name, offer in evaluation.remote_environment.items()
            if not offer.unreadable
        }
    folder = evaluation.module.folder if evaluation.module else None
    if evaluation.stack:
        folder = _enter_stack(command, evaluation, session, environ)
    start = command.folder(folder)
    values, commands = passed_values(evaluation), value_commands(command.program, evaluation.module)
    commands.append("query")  # Terraform's, and no task's
    if evaluation.runs_remotely:
        commands = list(_LOCAL_EVEN_IF_REMOTE if remote_values else ())
    elif command.applies_saved_plan(start):
        wrapped = command.program not in ENGINES
        engine = session.engine.name if wrapped else command.program
        values = values_beside_plan(evaluation, engine, environ, wrapped=wrapped)
        commands = commands if values else []
    with handover() as files:
        if commands:
            environ["VARSMITH_VAR_FILE"] = files.var_file(values)
            environ |= with_flag(environ, commands, f"-var-file={environ['VARSMITH_VAR_FILE']}")
        if backend_file := files.backend_file(evaluation):
            environ |= with_flag(environ, ["init"], f"-backend-config={backend_file}")
        return run_attached(command.with_pipes_replaced(files), start, environ | {"PWD": str(start)})


def _enter_stack(command: Command, evaluation: Evaluation, session: Session, environ: dict[str, str]) -> Path | None:
    """Adds the stack's environment and its choice of state to `environ`, and returns its module's folder."""
    from varsmith.core.tasks.listing import task_environment
    from varsmith.core.tasks.sites import find_site, prepare_site

    stack, module = evaluation.stack, evaluation.module
    assert stack
    for name, offer in task_environment(None, evaluation, session).items():
        # A cloud block would send these on as run variables, which cannot be sensitive.
        if not (evaluation.runs_remotely and name.startswith("TF_VAR_")):
            environ[name] = offer.value.text or ""
    folder, workspace = None, stack.spec.workspace
    if module:
        site = find_site(evaluation, session)
        folder = site.folder
        # A lone stack keeps the .terraform folder that plain Terraform made, until `run` has made its own.
        if site.shares_module or stack.spec.backend_config or folder != module.folder or site.data_folder.exists():
            prepare_site(site, stack, module, afresh=False)
            workspace = site.workspace
            # Terragrunt also runs the engine in a unit's dependencies, which must not be taken for this stack.
            relative = f".terraform-{site.home.parent.name}-{site.home.name}"
            environ["TF_DATA_DIR"] = relative if command.program == "terragrunt" else str(site.data_folder)
    if workspace:
        # The workspace may not exist yet, and init refuses to start in one that does not.
        is_remote = module and module.backend and module.backend.remote
        environ["TF_WORKSPACE"] = "" if command.subcommand == "init" and not is_remote else workspace
    return folder
