"""Git: modules fetched by branch, tag or commit, and questions about the project's own repository."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from varsmith.files import file_failure, write_atomically
from varsmith.module.engine import find_program
from varsmith.module.model import Checkout
from varsmith.places import NOWHERE, Location
from varsmith.problems import VarsmithError, failure

_TIMEOUT = 120
_COMMIT = re.compile(r"[0-9a-f]{40}\Z")
_USER_INFO = re.compile(r"(?<=://)[^/@\s]+@")
# Git asks this helper, which answers from the environment, so that no password enters an argument.
CREDENTIAL_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$VARSMITH_GIT_USERNAME" "$VARSMITH_GIT_PASSWORD"; }; f'
)


def git(folder: Path, environ: Mapping[str, str], *arguments: str, at: Location = NOWHERE) -> str:
    program = find_program("git", environ)
    if program is None:
        raise failure("missing-program", "git is not on PATH", at, "Install it: git-scm.com/downloads")
    try:
        done = subprocess.run(
            [program, *arguments],
            cwd=folder,
            env={**environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise failure("git", f"git {arguments[0]} took more than {_TIMEOUT} s", at) from None
    if done.returncode:
        reason = _USER_INFO.sub("", " ".join(done.stderr.split()))
        raise failure("git", f"git {arguments[0]} failed: {reason}", at)
    return done.stdout.strip()


def head_commit(folder: Path, environ: Mapping[str, str]) -> str | None:
    try:
        return git(folder, environ, "rev-parse", "--verify", "HEAD")
    except VarsmithError:
        return None


def fetch_module(
    url: str, ref: str, cache: Path, environ: Mapping[str, str], credentials: Mapping[str, str], at: Location
) -> Checkout:
    """A tree that is never changed again. A commit that is already in the cache costs no network call."""
    home = cache / hashlib.sha256(url.encode()).hexdigest()[:16]
    # A hook's GIT_DIR and the like would point these commands at the user's own repository.
    environ = {
        name: text for name, text in environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            environ = {**environ, **_authentication(credentials, Path(scratch))}
            commit = ref if _COMMIT.match(ref) else _look_up(url, ref, Path(scratch), environ, at)
            if commit is None or not (home / commit).is_dir():
                commit = _download(url, ref, commit, Path(scratch), environ, at)
    except OSError as cause:
        raise file_failure("write", home, cause, at) from None
    return Checkout(url, commit, home / commit)


def _authentication(credentials: Mapping[str, str], scratch: Path) -> dict[str, str]:
    environ = {}
    if "password" in credentials:
        environ = {
            "VARSMITH_GIT_USERNAME": credentials.get("username", "git").strip(),
            "VARSMITH_GIT_PASSWORD": credentials["password"].strip(),
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": "credential.helper",
            "GIT_CONFIG_VALUE_0": "",
            "GIT_CONFIG_KEY_1": "credential.helper",
            "GIT_CONFIG_VALUE_1": CREDENTIAL_HELPER,
        }
    if "identity" in credentials:
        options = ["-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes"]
        for name, option in (("identity", "IdentityFile"), ("known_hosts", "UserKnownHostsFile")):
            if name in credentials:
                write_atomically(scratch / name, credentials[name].strip() + "\n", private=True)
                options += ["-o", f'{option}="{scratch / name}"']
        environ["GIT_SSH_COMMAND"] = shlex.join(["ssh", *options])
    return environ


def _look_up(url: str, ref: str, scratch: Path, environ: Mapping[str, str], at: Location) -> str | None:
    listing = git(scratch, environ, "ls-remote", "--", url, ref, f"{ref}^{{}}", at=at)
    commits = {name: commit for commit, name in map(str.split, listing.splitlines())}
    names = (ref, f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}")
    commit = next((commits[name] for name in names if name in commits), None)
    if commit is None and not re.fullmatch(r"[0-9a-f]{4,}", ref):
        raise failure("git", f'the repository has no branch or tag "{ref}"', at)
    return commit


def _download(url: str, ref: str, commit: str | None, scratch: Path, environ: Mapping[str, str], at: Location) -> str:
    tree = Path(tempfile.mkdtemp(dir=scratch))  # unguessable, so no link can step out and back in
    git(tree, environ, "init", "--quiet", "--template=", at=at)
    if commit:
        git(tree, environ, "fetch", "--quiet", "--depth=1", "--", url, ref, at=at)
    else:  # only the whole history can complete a shortened commit
        git(tree, environ, "fetch", "--quiet", "--tags", "--", url, "+refs/heads/*:refs/remotes/origin/*", at=at)
    commit = git(tree, environ, "rev-parse", "--verify", f"{'FETCH_HEAD' if commit else ref}^{{commit}}", at=at)
    git(tree, environ, "-c", "core.autocrlf=false", "checkout", "--quiet", commit, at=at)
    shutil.rmtree(tree / ".git")
    for path in tree.rglob("*"):
        if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(tree.resolve()):
            raise failure("git", f"the link {path.relative_to(tree)} leads out of the repository", at)
    try:
        tree.rename(scratch.parent / commit)
    except OSError:
        if not (scratch.parent / commit).is_dir():  # otherwise another process was quicker
            raise
    return commit
