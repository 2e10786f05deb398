"""Running a program for its output, without outlasting a cancelled command."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from varsmith.language.problems import failure

_POLL_SECONDS = 0.1
_PARTING_SECONDS = 0.5  # for a program to clean up after it was asked to end


def run_program(
    command: Sequence[str] | str,
    environ: Mapping[str, str],
    seconds: float,
    cancelled: Event | None,
    folder: Path | None = None,
    *,
    given: bytes = b"",
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run`, with `given` as the input and the output captured. A string is a command for the shell."""
    deadline = time.monotonic() + seconds
    with (
        _pipe_of(given) as source,
        subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=environ,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process,
    ):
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


@contextmanager
def _pipe_of(content: bytes) -> Iterator[int]:
    """Its end for reading. `communicate` cannot feed it: after a time-out, it never sends the rest."""
    reading, writing = os.pipe()

    def feed() -> None:
        with suppress(OSError), os.fdopen(writing, "wb") as pipe:  # the program need not read it all
            pipe.write(content)

    Thread(target=feed, daemon=True).start()
    try:
        yield reading
    finally:
        os.close(reading)
