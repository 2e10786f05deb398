"""Modules fetched by branch, tag or commit, into a cache of trees."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from pathlib import Path

from varsmith.language.places import real_path
from varsmith.language.problems import did_you_mean, failure
from varsmith.model.files.reading import file_failure
from varsmith.model.module.model import Checkout
from varsmith.providers.git.login import Remote, fetch_environment
from varsmith.providers.git.program import Git, GitRefusal

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)  # SHA-1 or SHA-256
_SHORT_COMMIT = re.compile(r"[0-9a-f]{4,63}", re.IGNORECASE)


def cached_module(url: str, ref: str, cache: Path) -> Checkout | None:
    """Only a whole commit is known without asking: anything shorter may be a branch."""
    root = _home(url, cache) / ref.lower()
    return Checkout(url, root.name, real_path(root)) if _COMMIT.fullmatch(ref) and root.is_dir() else None


def fetch_module(git: Git, remote: Remote, ref: str, cache: Path) -> Checkout:
    """A tree that is never changed again, with no link that leads out of it."""
    git.require()  # before anything is written
    home = _home(remote.url, cache)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            commit = _Fetch(git, remote, Path(scratch)).commit(ref)
    except OSError as cause:
        raise file_failure("write", home, cause, git.at) from None
    return Checkout(remote.url, commit, home / commit)


def _home(url: str, cache: Path) -> Path:
    return real_path(cache) / hashlib.sha256(url.encode()).hexdigest()[:32]


class _Fetch:
    """One throw-away repository in `scratch`, a folder beside the cached trees."""

    def __init__(self, git: Git, remote: Remote, scratch: Path) -> None:
        self.url, self.at, self.home = remote.url, git.at, scratch.parent
        self.tree = Path(tempfile.mkdtemp(dir=scratch))  # unguessable, so no link can step out and back in
        places = {"GIT_DIR": str(scratch / "repository"), "GIT_WORK_TREE": str(self.tree)}
        self._git = git._replace(environ=fetch_environment(git, remote, scratch) | places)

    def git(self, *arguments: str) -> str:
        return self._git.text(self.tree, *arguments)

    def commit(self, ref: str) -> str:
        """The commit that `ref` names, once its tree is in the cache."""
        found = ref.lower() if _COMMIT.fullmatch(ref) else self._look_up(ref)
        cached = [path.name for path in self.home.glob(f"{found or ref.lower()}*")]
        if len(cached) == 1:
            return cached[0]
        # Our repository must use the same hash as theirs, whatever this machine's default is.
        any_commit = found or next(iter(self._listed().values()), "")
        self.git("init", "--quiet", "--template=", f"--object-format={'sha256' if len(any_commit) == 64 else 'sha1'}")
        commit = self._fetch_known(ref, found) if found else self._search_history(ref)
        if commit is None:
            raise failure("git", f'"{ref}" names no branch, tag or single commit of the repository', self.at)
        self.git("checkout", "--quiet", "--no-recurse-submodules", commit)
        self._refuse_escapes()
        try:
            self.tree.rename(self.home / commit)
        except OSError:
            if not (self.home / commit).is_dir():  # otherwise another process was quicker
                raise
        return commit

    def _fetch_known(self, ref: str, commit: str) -> str | None:
        try:
            self.git("fetch", "--quiet", "--depth=1", "--", self.url, ref)
        except GitRefusal:
            # The older protocol gives only commits that refs point to, and plain files over HTTP only whole histories.
            if found := self._search_history(commit):
                return found
            raise
        return self._parsed("FETCH_HEAD")

    def _search_history(self, commit: str) -> str | None:
        """Only this can complete a shortened commit."""
        self.git("fetch", "--quiet", "--tags", "--", self.url, "+refs/heads/*:refs/remotes/origin/*")
        return self._parsed(commit)

    def _parsed(self, name: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", f"{name}^{{commit}}")
        except GitRefusal:
            return None

    def _look_up(self, ref: str) -> str | None:
        """None for what can only be a shortened commit."""
        commits = self._listed(ref, f"{ref}^{{}}")
        # In git's own order. An annotated tag's commit is listed after its name with ^{}.
        names = (f"{kind}{ref}{peel}" for kind in ("", "refs/", "refs/tags/", "refs/heads/") for peel in ("^{}", ""))
        commit = next((commits[name] for name in names if name in commits), None)
        if commit is None and not _SHORT_COMMIT.fullmatch(ref):
            known = [name.split("/", 2)[2] for name in self._listed("refs/heads/*", "refs/tags/*") if "^" not in name]
            raise failure("git", f'the repository has no branch or tag "{ref}"', self.at, did_you_mean(ref, known))
        return commit

    def _listed(self, *patterns: str) -> dict[str, str]:
        lines = (line.partition("\t") for line in self.git("ls-remote", "--", self.url, *patterns).split("\n"))
        return {name: commit for commit, _, name in lines if _COMMIT.fullmatch(commit)}

    def _refuse_escapes(self) -> None:
        for path in self.tree.rglob("*"):
            if path.is_symlink() and not _stays_inside(path, self.tree):
                message = f"the link {path.relative_to(self.tree)} leads out of the repository"
                raise failure("git", message, self.at, "Make it a relative link to something inside, or remove it.")


def _stays_inside(link: Path, tree: Path) -> bool:
    try:
        return Path(os.path.realpath(link, strict=True)).is_relative_to(tree)
    except (FileNotFoundError, NotADirectoryError):
        return Path(os.path.realpath(link)).is_relative_to(tree)
    except OSError:  # a loop, or a chain too long for us to follow, though the system might
        return False
