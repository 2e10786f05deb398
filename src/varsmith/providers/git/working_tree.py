"""How a working tree differs from a commit."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.overlay import Deferred, Replacement
from varsmith.model.manifest.discover import ROOT_FILE
from varsmith.providers.git.program import Git, GitRefusal

_MOST_NAMED = 200  # paths in one question. Git holds each file against each of them

# Git's modes
_FOLDER = "040000"
_EXECUTABLE = "100755"
_LINK = "120000"
_SUBMODULE = "160000"


class _Committed(NamedTuple):
    mode: str
    id: str  # of the blob, or of the submodule's commit


class GitTree(NamedTuple):
    """Names are relative to `top`, which is resolved."""

    git: Git
    top: Path

    def edited_since(self, commit: str) -> list[str]:
        """The tracked files that were changed, added or removed."""
        return self._diff(commit, "--")

    def untracked(self) -> list[str]:
        """Without what is ignored. A repository inside this one is listed as its folder."""
        names = self.git.records(self.top, "ls-files", "--others", "--exclude-standard")
        return [name.removesuffix("/") for name in names]

    def replacements_around(
        self, commit: str, likely: Collection[Path]
    ) -> tuple[dict[Path, Replacement | None], Deferred]:
        """As `replacements_for`, deferring the top's folders that hold none of these paths and no changed manifest."""
        committed = _entries(self.git.records(self.top, "ls-tree", commit))
        with os.scandir(self.top) as listing:
            is_folder = {each.name: each.is_dir(follow_symlinks=False) for each in listing if each.name != ".git"}
        names = {*committed, *is_folder}
        used = {path.relative_to(self.top).parts[0] for path in likely if self.top in path.parents}
        idle = {name for name, each in committed.items() if each.mode == _FOLDER and is_folder.get(name)} - used
        if idle and self.top not in likely and len(names) <= _MOST_NAMED:
            found = self.replacements_for(commit, names - idle, [f"*{ROOT_FILE}"])
            if idle.isdisjoint(path.relative_to(self.top).parts[0] for path in found):
                return found, Deferred({self.top / name for name in idle}, lambda: self.replacements_for(commit, idle))
        return self.replacements_for(commit), Deferred()

    def replacements_for(
        self, commit: str, within: Collection[str] = (), also_edited: Collection[str] = ()
    ) -> dict[Path, Replacement | None]:
        """What to lay over this tree, or these paths, to see the commit. An ignored file has no past, so it stays."""
        from concurrent.futures import ThreadPoolExecutor  # apply and run should not pay for its import

        paths = [f":(literal){name}" for name in within]
        with ThreadPoolExecutor() as pool:  # each question makes git go through the whole tree
            # The option overrides any setting that would hide a submodule's arrival.
            edited = pool.submit(self._diff, "--ignore-submodules=dirty", commit, "--", *paths, *also_edited)
            overlooked = pool.submit(self._overlooked, *paths)
            listing = self.git.records(self.top, "ls-tree", "-r", commit, "--", *paths)
        differing = {*edited.result(), *overlooked.result()}
        committed = _entries(each for each in listing if _is_submodule_or_among(differing, each))
        replacements: dict[Path, Replacement | None] = {}
        for name in differing | committed.keys():
            found = committed.get(name)
            if found is None:
                replacements[self.top / name] = None
            elif found.mode == _SUBMODULE:
                replacements |= self._of_submodule(self.top / name, found.id)
            else:
                replacements[self.top / name] = self._file(name, found)
        return replacements

    def _diff(self, *arguments: str) -> list[str]:
        return self.git.records(self.top, "diff", "--name-only", "--no-renames", *arguments)

    def _overlooked(self, *paths: str) -> list[str]:
        """By `diff`: files that are untracked (?), or marked assume-unchanged (a small letter) or skip-worktree (S)."""
        tagged = self.git.records(
            self.top, "ls-files", "-v", "--cached", "--others", "--exclude-standard", "--", *paths
        )
        return [record[2:].removesuffix("/") for record in tagged if record[0].islower() or record[0] in "S?"]

    def _file(self, name: str, committed: _Committed) -> Replacement:
        is_link = committed.mode == _LINK
        # With its filters and line ends, a file is as a checkout would write it.
        form = ["blob"] if is_link else ["--filters", f"--path={name}"]
        content = cache(lambda: self.git.output(self.top, "cat-file", *form, committed.id))
        return Replacement(content, executable=committed.mode == _EXECUTABLE, is_link=is_link)

    def _of_submodule(self, folder: Path, commit: str) -> dict[Path, Replacement | None]:
        """One whose commit is not at hand is absent, so that the stacks which use it cannot be compared."""
        if real_path(folder) != folder or not (folder / ".git").exists():
            return {folder: None}
        try:
            return GitTree(self.git.for_another_repository(), folder).replacements_for(commit)
        except GitRefusal:
            return {folder: None}


def _is_submodule_or_among(names: set[str], record: str) -> bool:
    return record.startswith(_SUBMODULE) or record.partition("\t")[2] in names


def _entries(listing: Iterable[str]) -> dict[str, _Committed]:
    committed = {}
    for record in listing:
        facts, _, name = record.partition("\t")
        mode, _, id = facts.split()
        committed[name] = _Committed(mode, id)
    return committed
