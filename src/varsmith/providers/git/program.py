"""Running git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from threading import Event

from varsmith.core.ports.programs import run_program
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, error, failure
from varsmith.language.regexes import lazy_regex
from varsmith.language.tuples import NamedTuple

_TIMEOUT = 120
_CHANGE_PATHSPECS = [f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")]
_USER_INFO = lazy_regex(r"(?<=://)[^/@\s]+@")
_DENIED = lazy_regex(r"could not read Username|Authentication failed|Permission denied \(|Host key verification")
_NAMES_A_REPOSITORY = lazy_regex(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|QUARANTINE_PATH|SHALLOW_FILE"
    r"|GRAFT_FILE|IMPLICIT_WORK_TREE|NAMESPACE|PREFIX|REPLACE_REF_BASE)"
)


class GitRefusal(VarsmithError):
    """Git ran to its end, and failed."""


class Git(NamedTuple):
    program: str | None  # None if it is not installed
    environ: Mapping[str, str]
    cancelled: Event | None = None
    at: Location = NOWHERE  # what its failures point to

    def require(self) -> str:
        if self.program is None:
            raise failure("missing-program", "git is not on PATH", self.at, "Install it: git-scm.com/downloads")
        return self.program

    def output(self, folder: Path, *arguments: str) -> bytes:
        program = self.require()
        # In English, as we quote its messages within our own.
        environ = {**self.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
        environ |= dict.fromkeys(_CHANGE_PATHSPECS, "0")
        try:
            done = run_program([program, *arguments], environ, _TIMEOUT, self.cancelled, folder)
        except subprocess.TimeoutExpired:
            raise failure("git", f"git {arguments[0]} took more than {_TIMEOUT} s", self.at) from None
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").replace("fatal: ", "")
            reason = _USER_INFO.sub("", " ".join(complaint.split()))
            hint = "Check the module's secretRef, or your own login to that host." if _DENIED.search(reason) else ""
            raise GitRefusal(error("git", f"git {arguments[0]} failed: {reason}", self.at, hint))
        return done.stdout

    def text(self, folder: Path, *arguments: str) -> str:
        return self.output(folder, *arguments).decode(errors="replace").strip()

    def records(self, folder: Path, command: str, *arguments: str) -> list[str]:
        """Of a command that lists files, whose names come through exactly."""
        return os.fsdecode(self.output(folder, command, "-z", *arguments)).split("\0")[:-1]

    def for_another_repository(self) -> Git:
        """Inside a git hook, the environment would point every command at the hook's repository."""
        environ = {name: text for name, text in self.environ.items() if not _NAMES_A_REPOSITORY.fullmatch(name)}
        return self._replace(environ=environ)
