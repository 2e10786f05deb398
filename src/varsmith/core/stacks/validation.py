"""A module's `validation` rules, held against a stack's values."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.sources.workspaces import selected_workspace
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.functions.reader import FileReader, NoFiles
from varsmith.language.problems import Problem, VarsmithError
from varsmith.model.cache import Cache
from varsmith.model.files.for_functions import FolderReader
from varsmith.model.files.port import Files
from varsmith.model.module.model import Module
from varsmith.model.module.rule_faults import rule_faults
from varsmith.model.module.rules import RuleChecker


class Validator:
    def __init__(self, files: Files, environ: Mapping[str, str], engine: str) -> None:
        self._files, self._environ, self._engine = files, environ, engine
        self._checkers: Cache[Module, tuple[RuleChecker, list[Problem]]] = Cache()

    def problems(self, evaluation: Evaluation, module: Module) -> list[Problem]:
        checker, faults = self._checkers.get(module, lambda: (self._checker(module), rule_faults(module)))
        workspace = self._workspace(evaluation, module) if checker.needs_workspace else None
        resolved = evaluation.variables
        values = {name: value for name in checker.needed_values if (value := resolved[name].value)}
        return [*faults, *checker.problems(values, workspace)]

    def _checker(self, module: Module) -> RuleChecker:
        return RuleChecker(module.variables, module.locals, self._engine, self._reader(module))

    def _reader(self, module: Module) -> FileReader | NoFiles:
        if self._files.refusal or module.home is None:
            return NoFiles("Its files are out of reach here.")
        repository = module.checkout.root if module.checkout else None
        return FolderReader(module.home.files, module.home.path, self._environ.get("HOME"), repository)

    def _workspace(self, evaluation: Evaluation, module: Module) -> str | None:
        """None where only the remote service can say."""
        given = evaluation.environment.get("TF_WORKSPACE")
        environ = {**self._environ, "TF_WORKSPACE": given.value.text or ""} if given else self._environ
        try:
            chosen = selected_workspace(self._files, environ, module, evaluation.stack)
        except VarsmithError:
            return None
        runs_elsewhere = module.remote_backend or any(each.capabilities.runs_module for each in evaluation.targets)
        return chosen or (None if runs_elsewhere else "default")
