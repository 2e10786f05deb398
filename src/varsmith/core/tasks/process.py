"""Running a child so that each signal reaches it exactly once. A second one makes the engine abandon its lock."""

from __future__ import annotations

import errno
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from varsmith.language.problems import VarsmithError, failure

_FROM_KEYBOARD = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT") if hasattr(signal, name)]
_HANG_UP = getattr(signal, "SIGHUP", None)
_ECHO_SECONDS = 0.5  # `timeout` and some CI runners signal a process and then its group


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
    """With the streams and descriptors that we were given, and each signal as it came."""
    # A child that may need the terminal shares our process group, where the keyboard signals it directly.
    shares_group = os.name == "nt" or _in_foreground()

    def send(child: subprocess.Popen[bytes], number: int) -> None:
        if number not in _FROM_KEYBOARD:
            child.send_signal(number)
        elif not shares_group:
            os.killpg(child.pid, number)

    relay = _Relay(send)
    with on_signals(relay.receive):
        child = relay.start(command, folder, environ, start_new_session=not shares_group, close_fds=False)
        code = child.wait()
        if code < 0 and not shares_group and relay.received and relay.received[0] not in _FROM_KEYBOARD:
            relay.deliver(signal.SIGINT)  # a wrapper script died of it, and left its engine running
    return _exit_code(code)


class Escorted:
    """Runs tasks with no input and masked output, through the process in escort.py."""

    def __init__(self, escort: subprocess.Popen[bytes], answers: IO[bytes]) -> None:
        self._escort, self._answers = escort, answers

    def run(self, command: Sequence[str], folder: Path, environ: Mapping[str, str], secrets: Sequence[str]) -> Ending:
        """Every signal becomes a Ctrl-C, the only one that the engine's providers live through."""
        sys.stdout.flush()
        self._send({"command": command, "folder": str(folder), "environ": dict(environ), "secrets": secrets})
        relay = _Relay(lambda child, number: self._send({}), self._escort)
        with on_signals(relay.receive):
            answer = json.loads(self._answers.readline() or "{}")
        if "errno" in answer:
            raise _start_failure(command, environ, answer["errno"])
        if "code" not in answer:
            raise failure("task", f"the process that watches over {command[0]} has died")
        return Ending(_exit_code(answer["code"]), bool(relay.received))

    def _send(self, message: Mapping[str, object]) -> None:
        assert self._escort.stdin
        text = json.dumps(message).encode() + b"\n"
        with suppress(BrokenPipeError):
            while text:
                text = text[os.write(self._escort.stdin.fileno(), text) :]


@contextmanager
def escorted(keepers: Sequence[int]) -> Iterator[Escorted]:
    """The escort holds the descriptors in `keepers` for as long as it lives."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as answers:
        try:
            escort = subprocess.Popen(
                [sys.executable, "-S", "-P", "-m", "varsmith.core.tasks.escort", str(writer)],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                pass_fds=[writer, *keepers],
                start_new_session=True,
            )
        finally:
            os.close(writer)
        with escort:
            yield Escorted(escort, answers)


class _Relay:
    """Passes signals on to a child, those that came while it was starting too."""

    def __init__(
        self, send: Callable[[subprocess.Popen[bytes], int], None], child: subprocess.Popen[bytes] | None = None
    ) -> None:
        self.received: list[int] = []
        self._send, self._child = send, child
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
            raise _start_failure(command, environ, cause.errno or 0) from None
        self._child, early = child, self.received[:1]
        for number in early:
            self.deliver(number)
        return child


def _start_failure(command: Sequence[str], environ: Mapping[str, str], number: int) -> VarsmithError:
    hint = ""
    if number == errno.E2BIG:
        largest = max(environ, key=lambda name: len(environ[name]))
        hint = f"{largest} may be too large for an environment. A value in `vars` can be of any size."
    return failure("missing-program", f"cannot run {command[0]}: {os.strerror(number)}", hint=hint)


def _exit_code(returned: int) -> int:
    """As a shell reports it."""
    return 128 - returned if returned < 0 else returned


def _in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
