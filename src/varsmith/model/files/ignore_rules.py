"""Patterns in the form of .gitignore."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.language.tuples import NamedTuple

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreRules(NamedTuple):
    """The rules that hold in one folder. Each comes with the folder that it is relative to, the nearest first."""

    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()

    def with_patterns(self, text: str, folder: Path) -> IgnoreRules:
        lines = [line for line in text.splitlines() if _is_pattern(line)]
        return IgnoreRules(((folder, _compile(lines)), *self.specs))

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        for folder, spec in self.specs:
            relative = "/".join(path.parts[len(folder.parts) :])
            verdict = spec.check_file(f"{relative}/" if is_folder else relative).include
            if verdict is not None:
                return verdict
        return False


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where the library would refuse the whole file."""
    if not line.strip() or line.startswith("#"):
        return False
    try:
        _compile([line])
    except (ValueError, re.error):
        return False
    return True


def _compile(lines: list[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec  # slow to load, and most modules have no patterns

    return GitIgnoreSpec.from_lines(lines, backend="simple")
