"""Running a child so that each signal reaches it exactly once. A second one makes the engine abandon its lock."""

from __future__ import annotations

import errno
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread
from typing import IO, Any, NamedTuple

from varsmith.language.problems import failure
from varsmith.tasks.masking import Masker

_FROM_KEYBOARD = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT") if hasattr(signal, name)]
_HANG_UP = getattr(signal, "SIGHUP", None)
_ECHO_SECONDS = 0.5  # `timeout` and some CI runners signal a process and then its group
_DRAIN_SECONDS = 1  # a script may leave a background process holding the pipe


class Ending(NamedTuple):
    code: int
    interrupted: bool


@contextmanager
def on_signals(handler: Callable[[int], None]) -> Iterator[None]:
    """For the signals that ask a program to end. Under `nohup`, a hang-up stays ignored."""
    numbers = [*_FROM_KEYBOARD, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) is not signal.SIG_IGN:
        numbers.append(_HANG_UP)
    previous = {number: signal.signal(number, lambda received, _: handler(received)) for number in numbers}
    try:
        yield
    finally:
        for number, former in previous.items():
            signal.signal(number, former)


def run_attached(command: Sequence[str], folder: Path, environ: Mapping[str, str]) -> int:
    """With our own streams, and each signal as it came."""
    # A child that may need the terminal shares our process group, where the keyboard signals it directly.
    shares_group = os.name == "nt" or _in_foreground()

    def send(child: subprocess.Popen[bytes], number: int) -> None:
        if number not in _FROM_KEYBOARD:
            child.send_signal(number)
        elif not shares_group:
            os.killpg(child.pid, number)

    relay = _Relay(send)
    with on_signals(relay.receive):
        child = relay.start(command, folder, environ, start_new_session=not shares_group)
        code = child.wait()
        if code < 0 and not shares_group and relay.received and relay.received[0] not in _FROM_KEYBOARD:
            relay.deliver(signal.SIGINT)  # a wrapper script died of it, and left its engine running
    return _exit_code(code)


def run_masked(command: Sequence[str], folder: Path, environ: Mapping[str, str], secrets: Sequence[str]) -> Ending:
    """With no input. Every signal becomes a Ctrl-C, the only one that the engine's providers live through."""

    def send(child: subprocess.Popen[bytes], _: int) -> None:
        if os.name != "nt":  # there, the console has told the child already
            os.killpg(child.pid, signal.SIGINT)

    relay = _Relay(send)
    with on_signals(relay.receive):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = relay.start(command, folder, environ, start_new_session=True, **streams)
        pairs = ((child.stdout, sys.stdout), (child.stderr, sys.stderr))
        pumps = [_Pump(source, sink.buffer, Masker(secrets)) for source, sink in pairs if source]
        for pump in pumps:
            pump.start()
        code = child.wait()
        for pump in pumps:
            # A shell dies of Ctrl-C at once, while the engine that it started is still saving its state.
            while pump.is_alive() and len(relay.received) == 1:
                pump.join(0.1)
        deadline = time.monotonic() + _DRAIN_SECONDS
        for pump in pumps:
            pump.finish(deadline)
    return Ending(_exit_code(code), bool(relay.received))


class _Relay:
    """Passes signals on to a child, those that came while it was starting too."""

    def __init__(self, send: Callable[[subprocess.Popen[bytes], int], None]) -> None:
        self.received: list[int] = []
        self._send = send
        self._child: subprocess.Popen[bytes] | None = None
        self._last = 0.0

    def receive(self, number: int) -> None:
        now = time.monotonic()
        if not self.received or (now - self._last > _ECHO_SECONDS and number != _HANG_UP):
            self._last = now
            self.received.append(number)
            self.deliver(number)

    def deliver(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if self._child:
                self._send(self._child, number)

    def start(
        self, command: Sequence[str], folder: Path, environ: Mapping[str, str], **options: Any
    ) -> subprocess.Popen[bytes]:
        sys.stdout.flush()
        try:
            child: subprocess.Popen[bytes] = subprocess.Popen(command, cwd=folder, env=environ, **options)
        except OSError as cause:
            hint = ""
            if cause.errno == errno.E2BIG:
                largest = max(environ, key=lambda name: len(environ[name]))
                hint = f"{largest} may be too large for an environment. A value in `vars` can be of any size."
            raise failure("missing-program", f"cannot run {command[0]}: {cause.strerror}", hint=hint) from None
        self._child, early = child, self.received[:1]
        for number in early:
            self.deliver(number)
        return child


def _exit_code(returned: int) -> int:
    """As a shell reports it."""
    return 128 - returned if returned < 0 else returned


def _in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


class _Pump(Thread):
    def __init__(self, source: IO[bytes], sink: IO[bytes], masker: Masker) -> None:
        super().__init__(daemon=True)
        self.source, self.sink, self.masker = source, sink, masker
        self.busy = False

    def run(self) -> None:
        with self.source:
            while chunk := os.read(self.source.fileno(), 65536):
                self.busy = True
                self.write(self.masker.feed(chunk))
                self.busy = False
        self.busy = True
        self.write(self.masker.flush())

    def write(self, text: bytes) -> None:
        with suppress(OSError, ValueError):  # with our output closed, the engine must still be able to finish
            self.sink.write(text)
            self.sink.flush()

    def finish(self, deadline: float) -> None:
        self.join(max(0.0, deadline - time.monotonic()))
        while self.is_alive() and self.busy:  # a slow reader, such as a pager
            self.join(_DRAIN_SECONDS)
