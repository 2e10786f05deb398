"""What git would ignore, read from the .gitignore files themselves so that it holds outside a checkout too."""

from __future__ import annotations

import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files


class IgnoreRules(NamedTuple):
    """The rules that hold in one folder. Each comes with the folder that it is relative to, the nearest first."""

    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()

    def with_file(self, files: Files, path: Path, folder: Path) -> IgnoreRules:
        if not files.is_file(path):
            return self
        try:
            text = files.read(path, MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")
        except OSError:
            return self  # git, too, carries on without it
        lines = [line for line in text.splitlines() if _is_pattern(line)]
        return IgnoreRules(((folder, GitIgnoreSpec.from_lines(lines, backend="simple")), *self.specs))

    def ignores(self, path: Path, *, is_folder: bool) -> bool:
        for folder, spec in self.specs:
            relative = "/".join(path.parts[len(folder.parts) :])
            verdict = spec.check_file(f"{relative}/" if is_folder else relative).include
            if verdict is not None:
                return verdict
        return False


def checkout_of(folder: Path, files: Files) -> Path | None:
    return next((each for each in (folder, *folder.parents) if files.kind(each / ".git")), None)


def rules_above(root: Path, files: Files) -> IgnoreRules:
    """Those of the checkout around `root`, short of its own .gitignore."""
    top = checkout_of(root, files)
    if top is None:
        return IgnoreRules()
    rules = IgnoreRules().with_file(files, top / ".git" / "info" / "exclude", top)
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules = rules.with_file(files, folder / ".gitignore", folder)
    # Whoever names an ignored folder wants to see into it.
    return IgnoreRules() if root != top and rules.ignores(root, is_folder=True) else rules


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where the library would refuse the whole file."""
    if not line.strip() or line.startswith("#"):
        return False
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except (ValueError, re.error):
        return False
    return True
