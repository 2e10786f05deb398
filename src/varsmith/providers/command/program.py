"""A program's output, within a time and a size."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import IO

from varsmith.language.limits import MAX_FILE_BYTES
from varsmith.language.problems import VarsmithError, failure

_POLL_SECONDS = 0.05
_PARTING_SECONDS = 0.5  # for a program to clean up after it was asked to end


def output_of(words: Sequence[str], folder: Path, environ: Mapping[str, str], seconds: int, cancelled: Event) -> bytes:
    """It gets a session of its own, so that all that it started can be ended, and it cannot wait at a prompt."""
    deadline = time.monotonic() + seconds

    def stop_if_due() -> None:
        if cancelled.is_set():
            raise failure("interrupted", "stopped waiting for it")
        if time.monotonic() > deadline:
            raise failure("source", f"it took more than {seconds} s", hint="Log in first, or raise `timeout`.")

    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as cause:
        raise _not_started(words[0], cause) from None
    with process:
        assert process.stdout
        try:
            printed = _drain(process.stdout, stop_if_due)
            while process.poll() is None:
                stop_if_due()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        except BaseException:
            _end(process)
            raise
    if code := process.returncode:
        ending = f"it exited with {code}" if code > 0 else f"signal {-code} ended it"
        raise failure("source", ending, hint="Run it yourself to see why. What it prints may hold a secret.")
    return printed


def _drain(pipe: IO[bytes], stop_if_due: Callable[[], None]) -> bytes:
    printed = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while len(printed) <= MAX_FILE_BYTES:
            stop_if_due()
            if selector.select(_POLL_SECONDS):
                chunk = os.read(pipe.fileno(), 2**16)
                if not chunk:
                    return bytes(printed)
                printed += chunk
    raise failure("limit", f"it printed more than the limit of {MAX_FILE_BYTES >> 20} MiB")


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_PARTING_SECONDS)
        os.killpg(process.pid, signal.SIGKILL)


def _not_started(program: str, cause: OSError) -> VarsmithError:
    if not isinstance(cause, FileNotFoundError):
        return failure("source", f"it cannot be started: {cause.strerror}")
    if " " in program:
        return failure("missing-program", "there is no such program", hint="No shell splits it: list each argument.")
    return failure("missing-program", "there is no such file" if "/" in program else "it is not on PATH")
