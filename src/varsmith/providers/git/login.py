"""The environment in which git fetches: whose login it uses, and which of this machine's settings."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.writing import write_atomically
from varsmith.providers.common.git_login import CREDENTIAL_HELPER
from varsmith.providers.git.program import Git

_NO_LOGIN = re.compile(r"PATH|(HTTPS|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)", re.IGNORECASE)
_SETTINGS = (
    ("core.autocrlf", "false"),
    ("core.hooksPath", os.devnull),
    ("maintenance.auto", "false"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "60"),
)


class Remote(NamedTuple):
    url: str
    credentials: Mapping[str, str]
    is_isolated: bool  # https and ssh only, with none of this machine's logins or settings
    follows_redirects: bool


def fetch_environment(git: Git, remote: Remote, scratch: Path) -> dict[str, str]:
    """Keys for ssh are written to `scratch`."""
    environ = dict(git.for_another_repository().environ)
    credentials, settings = remote.credentials, list(_SETTINGS)
    if remote.is_isolated:
        environ = {name: text for name, text in environ.items() if _NO_LOGIN.fullmatch(name)}
        environ |= {"HOME": str(scratch), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "https:ssh"}
    if not remote.follows_redirects:
        settings.append(("http.followRedirects", "false"))
    if "password" in credentials and (origin := re.match(r"(https?://)(?:[^/@]*@)?([^/]+)", remote.url)):
        username, password = credentials.get("username", "git").strip(), credentials["password"].strip()
        if re.search(r"[\r\n\0]", username + password):
            raise failure("git", "git cannot take a username or password with a line break in it", git.at)
        environ |= {"VARSMITH_GIT_USERNAME": username, "VARSMITH_GIT_PASSWORD": password}
        # For this host alone, wherever it redirects. The empty entry keeps the user's helpers from storing it.
        settings += [("credential.helper", ""), (f"credential.{origin[1]}{origin[2]}.helper", CREDENTIAL_HELPER)]
    if options := _ssh_options(remote, scratch):
        environ["GIT_SSH_COMMAND"] = shlex.join(["ssh", *options, "-o", "BatchMode=yes", "-o", "ConnectTimeout=20"])
    given = environ.get("GIT_CONFIG_COUNT", "")
    first = int(given) if given.isdecimal() else 0
    for index, (key, text) in enumerate(settings, first):
        environ |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": text}
    return environ | {"GIT_CONFIG_COUNT": str(first + len(settings))}


def _ssh_options(remote: Remote, scratch: Path) -> list[str]:
    credentials, options = remote.credentials, []
    if remote.is_isolated:
        options += ["-F", "none", "-o", "IdentityAgent=none"]
        if "identity" not in credentials:
            options += ["-o", "IdentityFile=none"]
    for name, option in (("identity", "IdentityFile"), ("known_hosts", "UserKnownHostsFile")):
        if name in credentials:
            write_atomically(scratch / name, credentials[name].strip().replace("\r\n", "\n") + "\n", private=True)
            options += ["-o", f'{option}="{(scratch / name).as_posix().replace("%", "%%")}"']
    if "identity" in credentials:
        options += ["-o", "IdentitiesOnly=yes"]
    if "known_hosts" in credentials:  # or the user's own settings could accept a host that it does not list
        options += ["-o", "StrictHostKeyChecking=yes"]
    return options
