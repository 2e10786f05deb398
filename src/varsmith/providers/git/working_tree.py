"""How a working tree differs from a commit."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.overlay import Replacement
from varsmith.providers.git.program import Git, GitRefusal

# Git's modes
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
        return self._diff(commit)

    def untracked(self) -> list[str]:
        """Without what is ignored. A repository inside this one is listed as its folder."""
        names = self.git.records(self.top, "ls-files", "--others", "--exclude-standard")
        return [name.removesuffix("/") for name in names]

    def replacements_for(self, commit: str) -> dict[Path, Replacement | None]:
        """What to lay over this tree to see the commit. An ignored file has no past, so it stays as it is."""
        from concurrent.futures import ThreadPoolExecutor  # apply and run should not pay for its import

        with ThreadPoolExecutor() as pool:  # each question makes git go through the whole tree
            # The option overrides any setting that would hide a submodule's arrival.
            edited = pool.submit(self._diff, "--ignore-submodules=dirty", commit)
            untracked, unwatched = pool.submit(self.untracked), pool.submit(self._unwatched)
            listing = self.git.records(self.top, "ls-tree", "-r", commit)
        differing = {*edited.result(), *untracked.result(), *unwatched.result()}
        committed = _submodules_and(differing, listing)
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
        return self.git.records(self.top, "diff", "--name-only", "--no-renames", *arguments, "--")

    def _unwatched(self) -> list[str]:
        """`diff` overlooks an edit of a file that is marked assume-unchanged (a small letter) or skip-worktree (S)."""
        tagged = self.git.records(self.top, "ls-files", "-v")
        return [record[2:] for record in tagged if record[0].islower() or record[0] == "S"]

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


def _submodules_and(names: set[str], listing: list[str]) -> dict[str, _Committed]:
    committed = {}
    for record in listing:
        facts, _, name = record.partition("\t")
        if name in names or facts.startswith(_SUBMODULE):
            mode, _, id = facts.split()
            committed[name] = _Committed(mode, id)
    return committed
