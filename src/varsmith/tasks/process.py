"""Running a child so that each signal reaches it exactly once. A second Ctrl-C makes the engine drop its lock."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO, NamedTuple

from varsmith.problems import failure
from varsmith.tasks.masking import Masker

_FROM_KEYBOARD = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT") if hasattr(signal, name)]
_FORWARDED = [*_FROM_KEYBOARD, *(getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))]
_DRAIN_SECONDS = 2  # a script may leave a background process holding the pipe


class Ending(NamedTuple):
    code: int
    interrupted: bool


def run_child(
    command: Sequence[str], folder: Path, environ: Mapping[str, str], secrets: Iterable[str] | None = None
) -> Ending:
    """With `secrets`, the child's output is masked and it has no input. Without, it has our own streams."""
    masked = secrets is not None
    # A child that needs the terminal must share our process group, where the keyboard signals it directly.
    shares_group = os.name == "nt" or (not masked and _has_terminal())
    child: subprocess.Popen[bytes] | None = None
    received: list[int] = []

    def forward(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if child and not shares_group:
                os.killpg(child.pid, number)
            elif child and number not in _FROM_KEYBOARD:
                child.send_signal(number)

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        forward(number)

    previous = {number: signal.signal(number, on_signal) for number in _FORWARDED}
    pipe = subprocess.PIPE if masked else None
    try:
        sys.stdout.flush()
        try:
            stdin = subprocess.DEVNULL if masked else None
            started = subprocess.Popen(
                command,
                cwd=folder,
                env=environ,
                stdin=stdin,
                stdout=pipe,
                stderr=pipe,
                start_new_session=not shares_group,
            )
        except OSError as cause:
            raise failure("missing-program", f"cannot run {command[0]}: {cause.strerror}") from None
        child, early = started, list(received)
        for number in early:
            forward(number)
        texts = list(secrets or ())
        pumps = [
            _Pump(source, sink.buffer, Masker(texts))
            for source, sink in ((child.stdout, sys.stdout), (child.stderr, sys.stderr))
            if source
        ]
        for pump in pumps:
            pump.start()
        code = child.wait()
        for pump in pumps:
            pump.finish()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    return Ending(128 - code if code < 0 else code, bool(received))


def _has_terminal() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0):
            return True
    except OSError:
        return False


class _Pump(Thread):
    def __init__(self, source: IO[bytes], sink: IO[bytes], masker: Masker) -> None:
        super().__init__(daemon=True)
        self.source, self.sink, self.masker = source, sink, masker
        self.writing = False

    def run(self) -> None:
        with self.source:
            while chunk := os.read(self.source.fileno(), 65536):
                self.write(self.masker.feed(chunk))
        self.write(self.masker.flush())

    def write(self, text: bytes) -> None:
        self.writing = True
        with suppress(OSError, ValueError):  # with our output closed, the engine must still be able to finish
            self.sink.write(text)
            self.sink.flush()
        self.writing = False

    def finish(self) -> None:
        self.join(_DRAIN_SECONDS)
        while self.is_alive() and self.writing:  # a slow reader, such as a pager
            self.join(_DRAIN_SECONDS)
