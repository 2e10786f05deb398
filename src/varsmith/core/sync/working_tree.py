"""The project's checkout: which commit it is on, and whether its files are what that commit says."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.ports.repository import Repository
from varsmith.core.stacks.target_files import TargetFiles
from varsmith.language.problems import (
    Problem,
    VarsmithError,
    error,
    warning,
)
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Project
from varsmith.model.module.filenames import CONFIG_NAME, load_order


class WorkingTree:
    def __init__(self, project: Project, repository: Repository | None) -> None:
        """A project that is read from a cluster has no repository."""
        self._project, self._repository = project, repository
        self._commit: Cache[None, str | None] = Cache()
        self._is_dirty: Cache[None, bool] = Cache()
        self._lacks: Cache[str, list[Problem]] = Cache()

    @property
    def commit(self) -> str | None:
        return self._commit.get(None, self._repository.head) if self._repository else None

    @property
    def is_dirty(self) -> bool:
        return self._is_dirty.get(None, self._has_changed_inputs)

    def _has_changed_inputs(self) -> bool:
        """Any edit of a tracked file counts, and a new file only if it is read. What targets write is no input."""
        if not (self._repository and self.commit):
            return False
        try:
            edited, untracked = self._repository.uncommitted()
        except VarsmithError:
            return True
        named = self._project.value_files()
        read = {path for path in untracked if path in named or _is_read_by_engine(path)}
        return bool((edited | read) - TargetFiles(self._project).writers.keys())

    def lacks(self, applied: str) -> list[Problem]:
        """Empty if this checkout has that commit, which was the last one applied."""
        return self._lacks.get(applied, lambda: self._compare(applied))

    def _compare(self, applied: str) -> list[Problem]:
        repository = self._repository
        if repository is None or repository.contains("HEAD", applied):
            return []
        if repository.is_shallow() and not repository.contains(applied, "HEAD"):
            message = f"this shallow clone cannot tell whether it has commit {applied[:12]}, the last one applied"
            return [warning("behind", message, hint="Fetch the whole history to have that checked.")]
        message = f"this checkout is behind the last apply: it lacks commit {applied[:12]}"
        return [error("behind", message, hint="Pull first, or pass --force to apply it all the same.")]


def _is_read_by_engine(path: Path) -> bool:
    return ".terraform" not in path.parts and bool(CONFIG_NAME.match(path.name) or load_order(path.name))
