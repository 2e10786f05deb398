"""Git: modules fetched by branch, tag or commit, and questions about the project's own repository."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from threading import Event
from typing import NamedTuple

from varsmith.core.ports.programs import run_program
from varsmith.language.places import NOWHERE, Location, real_path
from varsmith.language.problems import VarsmithError, did_you_mean, error, failure
from varsmith.model.files.writing import file_failure, write_atomically
from varsmith.model.module.engine import find_program
from varsmith.model.module.model import Checkout

_TIMEOUT = 120
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)  # SHA-1 or SHA-256
_SHORT_COMMIT = re.compile(r"[0-9a-f]{4,63}", re.IGNORECASE)
_USER_INFO = re.compile(r"(?<=://)[^/@\s]+@")
_DENIED = re.compile(r"could not read Username|Authentication failed|Permission denied \(|Host key verification")
# Git asks this helper, which answers from the environment, so that no password enters an argument.
CREDENTIAL_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$VARSMITH_GIT_USERNAME" "$VARSMITH_GIT_PASSWORD"; }; f'
)
# Set when we run inside a git hook. They would point our commands at the user's own repository.
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|QUARANTINE_PATH|SHALLOW_FILE"
    r"|GRAFT_FILE|IMPLICIT_WORK_TREE|NAMESPACE|PREFIX|REPLACE_REF_BASE)"
)
_NO_LOGIN = re.compile(r"PATH|(HTTPS|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)", re.IGNORECASE)
_SETTINGS = (
    ("core.autocrlf", "false"),
    ("core.hooksPath", os.devnull),
    ("maintenance.auto", "false"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "60"),
)


class GitRefusal(VarsmithError):
    """Git ran to its end, and failed."""


class Remote(NamedTuple):
    url: str
    credentials: Mapping[str, str]
    at: Location
    confined: bool = False  # https and ssh only, with none of this machine's logins or settings
    redirects: bool = True


def git(
    folder: Path, environ: Mapping[str, str], *arguments: str, at: Location = NOWHERE, cancelled: Event | None = None
) -> str:
    program = find_program("git", environ)
    if program is None:
        raise failure("missing-program", "git is not on PATH", at, "Install it: git-scm.com/downloads")
    environ = {**environ, "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}  # we quote its messages within our own
    try:
        done = run_program([program, *arguments], environ, _TIMEOUT, cancelled, folder)
    except subprocess.TimeoutExpired:
        raise failure("git", f"git {arguments[0]} took more than {_TIMEOUT} s", at) from None
    if done.returncode:
        reason = _USER_INFO.sub("", " ".join(done.stderr.decode(errors="replace").replace("fatal: ", "").split()))
        hint = "Check the module's secretRef, or your own login to that host." if _DENIED.search(reason) else ""
        raise GitRefusal(error("git", f"git {arguments[0]} failed: {reason}", at, hint))
    return done.stdout.decode(errors="replace").strip()


def head_commit(folder: Path, environ: Mapping[str, str]) -> str | None:
    try:
        return git(folder, environ, "rev-parse", "--verify", "HEAD")
    except VarsmithError:
        return None


def cached_module(url: str, ref: str, cache: Path) -> Checkout | None:
    """Only a whole commit is known without asking: anything shorter may be a branch."""
    root = _home(url, cache) / ref.lower()
    return Checkout(url, root.name, real_path(root)) if _COMMIT.fullmatch(ref) and root.is_dir() else None


def fetch_module(
    remote: Remote, ref: str, cache: Path, environ: Mapping[str, str], cancelled: Event | None = None
) -> Checkout:
    """A tree that is never changed again, with no link that leads out of it."""
    home = _home(remote.url, cache)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            commit = _Fetch(remote, Path(scratch), environ, cancelled).commit(ref)
    except OSError as cause:
        raise file_failure("write", home, cause, remote.at) from None
    return Checkout(remote.url, commit, home / commit)


def _home(url: str, cache: Path) -> Path:
    return real_path(cache) / hashlib.sha256(url.encode()).hexdigest()[:32]


def _environment(remote: Remote, scratch: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    environ = {name: text for name, text in inherited.items() if not _OF_ANOTHER_REPOSITORY.fullmatch(name)}
    credentials, settings, ssh = remote.credentials, list(_SETTINGS), []
    if remote.confined:
        environ = {name: text for name, text in environ.items() if _NO_LOGIN.fullmatch(name)}
        environ |= {"HOME": str(scratch), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "https:ssh"}
        ssh += ["-F", "none", "-o", "IdentityAgent=none"]
        if "identity" not in credentials:
            ssh += ["-o", "IdentityFile=none"]
    if not remote.redirects:
        settings.append(("http.followRedirects", "false"))
    if "password" in credentials and (origin := re.match(r"(https?://)(?:[^/@]*@)?([^/]+)", remote.url)):
        environ["VARSMITH_GIT_USERNAME"] = credentials.get("username", "git").strip()
        environ["VARSMITH_GIT_PASSWORD"] = credentials["password"].strip()
        if re.search(r"[\r\n\0]", environ["VARSMITH_GIT_USERNAME"] + environ["VARSMITH_GIT_PASSWORD"]):
            raise failure("git", "git cannot take a username or password with a line break in it", remote.at)
        # For this host alone, wherever it redirects. The empty entry keeps the user's helpers from storing it.
        settings += [("credential.helper", ""), (f"credential.{origin[1]}{origin[2]}.helper", CREDENTIAL_HELPER)]
    for name, option in (("identity", "IdentityFile"), ("known_hosts", "UserKnownHostsFile")):
        if name in credentials:
            write_atomically(scratch / name, credentials[name].strip().replace("\r\n", "\n") + "\n", private=True)
            ssh += ["-o", f'{option}="{(scratch / name).as_posix().replace("%", "%%")}"']
    if "identity" in credentials:
        ssh += ["-o", "IdentitiesOnly=yes"]
    if "known_hosts" in credentials:  # or the user's own settings could accept a host that it does not list
        ssh += ["-o", "StrictHostKeyChecking=yes"]
    if ssh:
        environ["GIT_SSH_COMMAND"] = shlex.join(["ssh", *ssh, "-o", "BatchMode=yes", "-o", "ConnectTimeout=20"])
    given = environ.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for index, (key, text) in enumerate(settings, first):
        environ |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": text}
    return environ | {"GIT_CONFIG_COUNT": str(first + len(settings))}


class _Fetch:
    """One throw-away repository in `scratch`, a folder beside the cached trees."""

    def __init__(self, remote: Remote, scratch: Path, environ: Mapping[str, str], cancelled: Event | None) -> None:
        self.cancelled = cancelled
        self.url, self.at, self.home = remote.url, remote.at, scratch.parent
        self.tree = Path(tempfile.mkdtemp(dir=scratch))  # unguessable, so no link can step out and back in
        self.environ = _environment(remote, scratch, environ)
        self.environ |= {"GIT_DIR": str(scratch / "repository"), "GIT_WORK_TREE": str(self.tree)}

    def git(self, *arguments: str) -> str:
        return git(self.tree, self.environ, *arguments, at=self.at, cancelled=self.cancelled)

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
