"""Walking a module's folder, past state, dot-folders, values, manifests and what a .varsmithignore names."""

from __future__ import annotations

from collections.abc import Iterator, Set
from pathlib import Path

from varsmith.model.files.ignore_rules import IgnoreRules
from varsmith.model.files.port import FileKind, Files
from varsmith.model.files.reading import file_failure, read_document
from varsmith.model.module.filenames import CONFIG_NAME
from varsmith.model.module.model import Checkout, Folder

IGNORE_FILE = ".varsmithignore"
LOCK_FILE = ".terraform.lock.hcl"

_PROJECT_FILE = "varsmith.yaml"
_NOT_CONTENT = (".tfvars", ".tfvars.json", ".tfplan", ".varsmith.yaml")


def is_content(name: str) -> bool:
    if name.startswith("."):
        return name == LOCK_FILE
    return not (name.endswith(_NOT_CONTENT) or ".tfstate" in name or name in (_PROJECT_FILE, "tfplan"))


def refuse_unless_git_ignores(files: Files, path: Path, cause: OSError) -> None:
    if not files.is_ignored(path):
        raise file_failure("read", path, cause) from None


class ModuleWalk:
    def __init__(self, home: Folder, checkout: Checkout | None, leave_out: Set[Path]) -> None:
        """`leave_out` holds the resolved paths of value sources and of our own output."""
        self._files, self._folder = home
        self._checkout, self._leave_out = checkout, leave_out
        self.ignored_folders: list[Path] = []  # those that `paths` has passed over so far

    def paths(self) -> Iterator[Path]:
        rules = IgnoreRules()
        for folder in reversed(self._folders_above()):
            if self._files.is_file(folder / IGNORE_FILE):
                rules = self._with_rules_of(folder, rules)
        return self._walk(self._folder, rules, ())

    def _folders_above(self) -> list[Path]:
        """Up to the top of the repository, or without one of the project. The nearest is first."""
        above = [self._folder, *self._folder.parents]
        if self._checkout:
            return [folder for folder in above[1:] if folder.is_relative_to(self._checkout.root)]
        for mark in (".git", _PROJECT_FILE):
            for height, folder in enumerate(above):
                if self._files.kind(folder / mark):
                    return above[1 : height + 1]
        return []

    def _with_rules_of(self, folder: Path, rules: IgnoreRules) -> IgnoreRules:
        return rules.with_patterns(read_document(self._files, folder / IGNORE_FILE).text, folder)

    def _walk(self, folder: Path, rules: IgnoreRules, ancestors: tuple[Path, ...]) -> Iterator[Path]:
        """Links are followed, since shared files are often linked into a module, but never round a loop."""
        files = self._files
        real = files.real(folder)
        if any(ancestor.is_relative_to(real) for ancestor in ancestors):
            return
        try:
            entries = files.entries(folder)
        except OSError as cause:
            refuse_unless_git_ignores(files, folder, cause)
            return
        if any(entry.name == IGNORE_FILE and entry.kind is FileKind.FILE for entry in entries):
            rules = self._with_rules_of(folder, rules)
        for name, kind, is_link in entries:
            path = folder / name
            if not is_content(name) or (files.real(path) if is_link else real / name) in self._leave_out:
                continue
            if kind is FileKind.FOLDER:
                if rules.ignores(path, is_folder=True):
                    self.ignored_folders.append(path)
                else:
                    yield from self._walk(path, rules, (*ancestors, real))
            elif kind is FileKind.FILE:  # and not a pipe, or a link that leads nowhere
                is_read_by_engine = name == LOCK_FILE or CONFIG_NAME.match(name)
                if is_read_by_engine or not rules.ignores(path, is_folder=False):
                    yield path
