"""Running a program for its output, without outlasting a cancelled command."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from varsmith.language.problems import failure

_POLL_SECONDS = 0.1
_PARTING_SECONDS = 0.5  # for a program to clean up after it was asked to end


def run_program(
    command: Sequence[str] | str,
    environ: Mapping[str, str],
    seconds: float,
    cancelled: Event | None,
    folder: Path | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run`, with no input and the output captured. A string is a command for the shell."""
    deadline = time.monotonic() + seconds
    with subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env=environ,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            while time.monotonic() < deadline:
                if cancelled and cancelled.is_set():
                    raise failure("interrupted", "stopped waiting for a program")
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=_POLL_SECONDS)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
            raise subprocess.TimeoutExpired(command, seconds)
        except BaseException:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PARTING_SECONDS)
            process.kill()
            raise
