"""What git ignores is no part of a project, so it does not matter if it cannot be read."""

from __future__ import annotations

import os
from pathlib import Path

from varsmith.language.problems import VarsmithError
from varsmith.model.module.engine import find_program
from varsmith.providers.git.program import Git


def is_git_ignored(path: Path) -> bool:
    git = Git(find_program("git", os.environ), os.environ)
    try:
        git.output(path.parent, "check-ignore", "--quiet", "--", f"./{path.name}")
    except VarsmithError:  # not ignored, in no repository, or no git
        return False
    return True


def tracked_paths(checkout: Path) -> frozenset[Path]:
    """The files that git tracks, and the folders that hold them."""
    try:
        names = Git(find_program("git", os.environ), os.environ).records(checkout, "ls-files")
    except VarsmithError:  # no git, or no repository after all
        return frozenset()
    files = {checkout / name for name in names}
    return frozenset(files.union(*(folder.parents for folder in files)))
