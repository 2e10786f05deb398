"""What git would ignore, read from the .gitignore files themselves so that it holds outside a checkout too."""

from __future__ import annotations

from pathlib import Path

from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.model.files.ignore_rules import IgnoreRules
from varsmith.model.files.port import Files


def with_git_file(rules: IgnoreRules, files: Files, path: Path, folder: Path) -> IgnoreRules:
    if not files.is_file(path):
        return rules
    try:
        text = files.read(path, MAX_FILE_BYTES).decode("utf-8-sig", errors="replace")
    except OSError:
        return rules  # git, too, carries on without it
    return rules.with_patterns(text, folder)


def checkout_of(folder: Path, files: Files) -> Path | None:
    return next((each for each in (folder, *folder.parents) if files.kind(each / ".git")), None)


def rules_above(root: Path, files: Files) -> IgnoreRules:
    """Those of the checkout around `root`, short of its own .gitignore."""
    top = checkout_of(root, files)
    if top is None:
        return IgnoreRules()
    rules = with_git_file(IgnoreRules(), files, top / ".git" / "info" / "exclude", top)
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules = with_git_file(rules, files, folder / ".gitignore", folder)
    # Whoever names an ignored folder wants to see into it.
    return IgnoreRules() if root != top and rules.ignores(root, is_folder=True) else rules
