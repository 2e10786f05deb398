"""What git ignores is no part of a project, so it does not matter if it cannot be read."""

from __future__ import annotations

import os
from pathlib import Path

from varsmith.language.problems import VarsmithError


def is_git_ignored(path: Path) -> bool:
    from varsmith.providers.git.fetching import git

    try:
        git(path.parent, os.environ, "check-ignore", "--quiet", "--", f"./{path.name}")
    except VarsmithError:  # not ignored, in no repository, or no git
        return False
    return True
