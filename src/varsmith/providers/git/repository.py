"""The repository that holds the project. See the port for each method's contract."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from varsmith.core.ports.clock import Clock
from varsmith.core.ports.repository import Uncommitted
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.files.overlay import OverlayFiles
from varsmith.model.files.port import Files
from varsmith.model.module.engine import find_program
from varsmith.providers.git.program import Git, GitRefusal
from varsmith.providers.git.working_tree import GitTree


class GitRepository:
    def __init__(self, root: Path, environ: Mapping[str, str], clock: Clock) -> None:
        self._root, self._environ, self._clock = root, environ, clock

    def head(self) -> str | None:
        try:
            return self._git.text(self._root, "rev-parse", "--verify", "HEAD")
        except VarsmithError:
            return None

    def contains(self, commit: str, ancestor: str) -> bool:
        try:
            self._git.output(self._root, "merge-base", "--is-ancestor", "--", ancestor, commit)
        except VarsmithError:
            return False
        return True

    def is_shallow(self) -> bool:
        return self._git.text(self._root, "rev-parse", "--is-shallow-repository") == "true"

    def uncommitted(self) -> Uncommitted:
        tree = self._working_tree()
        edited = frozenset(real_path(tree.top / name) for name in tree.edited_since("HEAD"))
        untracked = frozenset(real_path(tree.top / name) for name in tree.untracked())
        return Uncommitted(edited, untracked)

    def files_at(self, ref: str, today: Files, likely: Collection[Path] | None = None) -> OverlayFiles:
        tree = self._working_tree()
        try:
            commit = self._git.text(tree.top, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except GitRefusal:
            hint = "A shallow clone may have to fetch it first."
            raise failure("git", f'git knows no commit "{ref}"', hint=hint) from None
        if likely is None:
            return OverlayFiles(today, tree.replacements_for(commit))
        return OverlayFiles(today, *tree.replacements_around(commit, likely))

    @cached_property
    def _git(self) -> Git:
        return Git(find_program("git", self._environ), self._environ, self._clock.cancelled)

    def _working_tree(self) -> GitTree:
        way_up = self._git.text(self._root, "rev-parse", "--show-cdup")
        return GitTree(self._git, real_path(self._root / way_up))
