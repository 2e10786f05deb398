"""Running a child: attached to our own streams, or escorted and masked."""

from __future__ import annotations

import errno
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import IO, Any

from varsmith.core.tasks.interrupts import Interrupts
from varsmith.language.problems import VarsmithError, failure

_FROM_KEYBOARD = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT") if hasattr(signal, name)]
Output = Callable[[int, bytes], None]  # takes the stream's number, and a piece of what was printed on it


def run_attached(command: Sequence[str], folder: Path, environ: Mapping[str, str], interrupts: Interrupts) -> int:
    """With the streams and descriptors that we were given, and each signal as it came."""
    # A child that may need the terminal shares our process group, where the keyboard signals it directly.
    shares_group = os.name == "nt" or _in_foreground()
    child: subprocess.Popen[bytes] | None = None
    early: list[int] = []  # the signals that came while it was starting

    def send(number: int) -> None:
        if child is None:
            early.append(number)
        elif number not in _FROM_KEYBOARD:
            child.send_signal(number)
        elif not shares_group:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, number)

    sys.stdout.flush()
    with interrupts.passed_to(send):
        try:
            child = subprocess.Popen(
                command, cwd=folder, env=environ, start_new_session=not shares_group, close_fds=False
            )
        except OSError as cause:
            raise _start_failure(command, environ, cause.errno or 0) from None
        if early:
            send(early[0])
        code = child.wait()
        if code < 0 and not shares_group and interrupts.received and interrupts.received[0] not in _FROM_KEYBOARD:
            send(signal.SIGINT)  # a wrapper script died of it, and left its engine running
    return _exit_code(code)


class Escorted:
    """Runs tasks with no input and masked output, through the process in escort.py."""

    def __init__(self, escort: subprocess.Popen[bytes], answers: IO[bytes], interrupts: Interrupts) -> None:
        self._escort, self._answers, self._interrupts = escort, answers, interrupts
        self._passed_on = 0
        self._passing = RLock()  # a signal's handler may interrupt its holder

    @property
    def is_alive(self) -> bool:
        return self._escort.poll() is None

    def run(
        self,
        command: Sequence[str],
        folder: Path,
        environ: Mapping[str, str],
        secrets: Sequence[str],
        output: Output | None = None,
    ) -> int | None:
        """The exit code, or None if it was interrupted. Every signal becomes a Ctrl-C, which providers survive.

        With no `output`, it writes to our own streams.
        """
        if self._interrupts.received:
            return None
        if output is None:
            sys.stdout.flush()
        task = {"command": command, "folder": str(folder), "environ": dict(environ), "secrets": secrets}
        self._send(task | {"relay": output is not None})
        with self._interrupts.passed_to(lambda number: self._pass_on()):
            self._pass_on()  # one that another thread took while the task was on its way
            while "text" in (answer := self._receive()) and output:
                output(answer["stream"], answer["text"].encode("latin-1"))
        if "errno" in answer:
            raise _start_failure(command, environ, answer["errno"])
        if "code" not in answer:
            raise failure("task", f"the process that watches over {command[0]} has died")
        return None if self._interrupts.received else _exit_code(answer["code"])

    def _pass_on(self) -> None:
        with self._passing:
            while self._passed_on < len(self._interrupts.received):
                self._passed_on += 1
                self._send({})

    def _receive(self) -> dict[str, Any]:
        line = self._answers.readline()
        return dict(json.loads(line)) if line.endswith(b"\n") else {}

    def _send(self, message: Mapping[str, object]) -> None:
        assert self._escort.stdin
        text = json.dumps(message).encode() + b"\n"
        with suppress(BrokenPipeError):
            while text:
                text = text[os.write(self._escort.stdin.fileno(), text) :]


@contextmanager
def escorted(keepers: Sequence[int], interrupts: Interrupts) -> Iterator[Escorted]:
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
            try:
                yield Escorted(escort, answers, interrupts)
            finally:
                answers.close()  # or it could wait for us to read, while we wait for it to end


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
