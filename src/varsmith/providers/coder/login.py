"""What Coder's own command line would use to log in: its saved files, and the headers for a proxy."""

from __future__ import annotations

import csv
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from threading import Event

from varsmith.core.ports.programs import run_program
from varsmith.language.problems import failure
from varsmith.providers.common.logins import home_folder

_HEADER = re.compile(r"([-\w.]+) *= *([ -~]*)", re.ASCII)
_COMMAND_SECONDS = 60


def login_folder(environ: Mapping[str, str]) -> Path:
    """Where `coder login` saves the files `url`, `session` and `organization`."""
    if chosen := environ.get("CODER_CONFIG_DIR"):
        return Path(chosen)
    home = home_folder(environ)
    if os.name == "nt":
        settings = Path(environ.get("APPDATA") or home)
    elif sys.platform == "darwin":
        settings = home / "Library/Application Support"
    else:
        settings = Path(environ.get("XDG_CONFIG_HOME") or home / ".config")
    return settings / "coderv2"


def extra_headers(url: str, environ: Mapping[str, str], cancelled: Event) -> dict[str, str]:
    """For a proxy in front of Coder. They are often secrets, so no message quotes them."""
    items = [item for row in csv.reader(environ.get("CODER_HEADER", "").splitlines()) for item in row]
    if command := environ.get("CODER_HEADER_COMMAND"):
        try:  # through the shell, as Coder's own command line runs it
            done = run_program(command, {**environ, "CODER_URL": url}, _COMMAND_SECONDS, cancelled)
            done.check_returncode()
        except (OSError, subprocess.SubprocessError):
            raise failure("token", "CODER_HEADER_COMMAND failed", hint="Run it yourself to see why.") from None
        items += done.stdout.decode(errors="replace").splitlines()
    pairs = [_HEADER.fullmatch(item.strip()) for item in items if item.strip()]
    if not all(pairs):
        raise failure("token", "CODER_HEADER and CODER_HEADER_COMMAND must give each header as key=value")
    return {pair[1]: pair[2] for pair in pairs if pair}
