"""The command line after `exec --`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from varsmith.core.stacks.engine_arguments import EngineCall
from varsmith.core.tasks.handover import Handover
from varsmith.language.places import Document
from varsmith.model.module.engine import ENGINES
from varsmith.model.module.saved_plans import is_plan_archive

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
        return "apply" in self.words[:-1] and os.path.isfile(plan) and is_plan_archive(plan)  # noqa: PTH113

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
