"""A scratch copy of a repository: its Terragrunt files rewritten, and links to everything else."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from varsmith.language.places import Document, display_path, real_path
from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.discovery.ignoring import checkout_of
from varsmith.model.files.port import Files
from varsmith.providers.terragrunt.rewriting import Rewritten, rewrite

UNIT_FILE = "terragrunt.hcl"

_NEAR = 6
_NOT_ENTERED = (".git", ".terraform", ".terragrunt-cache", ".venv", "node_modules")
_LEFT_OUT = (".terragrunt-cache", "terragrunt.hcl.json")  # the second cannot be rewritten, so it must not be run


class Mirror(NamedTuple):
    top: Path
    copy: Path
    rewritten: dict[Path, Rewritten]
    unreadable: dict[Path, Problem]  # these are absent from the copy
    others: list[Path]  # every file that is no Terragrunt file

    def copy_of(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.top)

    def restored(self, text: str) -> str:
        """With the repository's paths in place of the copy's."""
        return text.replace(str(self.copy), str(self.top))


def top_of(folder: Path, here: Path, files: Files) -> Path:
    """All that units may read: their checkout, else the nearby folders that hold Terragrunt files or we stand in."""
    if checkout := checkout_of(folder, files):
        return checkout
    nearby = [each for each in folder.parents[:_NEAR] if len(each.parts) > 2 and each != Path.home()]
    return next((each for each in reversed(nearby) if each == here or any(each.glob("*.hcl"))), folder)


def make_mirror(top: Path, scratch: Path, read: Callable[[Path], Document]) -> Mirror:
    mirror = Mirror(top, real_path(scratch) / (top.name or "top"), {}, {}, [])
    _survey(mirror, read)
    holders = {top, *(folder for path in (*mirror.rewritten, *mirror.unreadable) for folder in path.parents)}
    try:
        for folder in sorted(each for each in holders if each.is_relative_to(top)):
            mirror.copy_of(folder).mkdir()
            for path in folder.iterdir():
                if path in mirror.rewritten:
                    mirror.copy_of(path).write_text(mirror.rewritten[path].text, encoding="utf-8")
                elif path not in holders and path not in mirror.unreadable and path.name not in _LEFT_OUT:
                    mirror.copy_of(path).symlink_to(_target(path, mirror))
    except OSError as cause:
        raise failure("file", f"cannot copy {display_path(top)} to render it: {cause.strerror or cause}") from None
    return mirror


def _survey(mirror: Mirror, read: Callable[[Path], Document]) -> None:
    for folder, subfolders, names in os.walk(mirror.top):
        subfolders[:] = sorted(
            name for name in subfolders if name not in _NOT_ENTERED and Path(folder, name) != mirror.copy.parent
        )
        for name in sorted(names):
            path = Path(folder, name)
            if not name.endswith(".hcl") or name.startswith("."):
                mirror.others.append(path)
                continue
            try:
                mirror.rewritten[path] = rewrite(read(path))
            except VarsmithError as cause:
                mirror.unreadable[path] = cause.problems[0]


def _target(path: Path, mirror: Mirror) -> Path:
    """A link within the repository stays within the copy, or it would lead to files that were not rewritten."""
    real = real_path(path)
    return mirror.copy_of(real) if path.is_symlink() and real.is_relative_to(mirror.top) else path
