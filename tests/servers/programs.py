"""Finding the real programs that tests run, and running them."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from signal import SIGTERM

import pytest

BIN = Path(__file__).resolve().parents[2] / ".tools" / "bin"
SYSTEM_PROGRAMS = ("bash", "git", "ssh")
are_wanted = True  # --no-programs turns it off


def require(name):
    """The path of a program. Without it a test is skipped, except in CI, where a skip would go unnoticed."""
    if not are_wanted:
        pytest.skip(f"needs {name}")
    if path := shutil.which(name, path=BIN) or shutil.which(name):
        return path
    remedy = "your system's package manager has it" if name in SYSTEM_PROGRAMS else "`make tools` fetches it"
    reason = f"{name} is not installed; {remedy}"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)


def free_port():
    """From below the range of outgoing connections, one of which could take the port before its server binds it."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


def wait_until(condition, what="the condition", timeout=30, tolerate=()):
    """The first true result of `condition()`; the exceptions in `tolerate` mean "not yet"."""
    deadline, last = time.monotonic() + timeout, None
    while True:
        try:
            if result := condition():
                return result
        except tolerate as error:
            last = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}") from last
        time.sleep(0.05)


class Process:
    """A program that runs until `stop()` or the end of a `with`. Constructing it waits until `ready()` is true."""

    def __init__(self, command, log, ready=lambda: True, *, timeout=90, tolerate=(OSError,), signal=SIGTERM, **options):
        self.log, self._signal = Path(log), signal
        command = [str(part) for part in command]
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
        self.pid = self.popen.pid
        try:
            wait_until(lambda: self.popen.poll() is not None or ready(), "it to be ready", timeout, tolerate)
            if self.popen.poll() is not None:
                raise ChildProcessError(f"it exited with {self.popen.returncode}")
        except BaseException as error:
            self.stop()
            error.add_note(f"{command[0]} did not start; its log ends:\n{self.output[-3000:]}")
            raise

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def stop(self):
        self.popen.send_signal(self._signal)
        try:
            self.popen.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
