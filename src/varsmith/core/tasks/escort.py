"""The process that stands between `run` and its tasks, and outlives a Varsmith that is killed.

An engine whose output is closed dies without saving its state. So the escort holds the engine's pipes, and masks what
comes through them. When its own input ends, it interrupts the task as Ctrl-C would, and waits for it.

It reads a line of JSON for each task, and answers with one. An empty object asks for an interrupt. A task with
`relay` has its output sent ahead of that answer, for as long as somebody reads it.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

from varsmith.core.tasks.masking import Masker

_DRAIN_SECONDS = 1  # a script may leave a background process holding the pipe


class _Answers:
    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.guard = descriptor, Lock()

    def send(self, message: Mapping[str, object]) -> bool:
        with self.guard:
            return _write(self.descriptor, json.dumps(message).encode() + b"\n")


def _write(descriptor: int, text: bytes) -> bool:
    """With our output closed, the engine must still be able to finish."""
    with suppress(OSError):
        while text:
            text = text[os.write(descriptor, text) :]
    return not text


class _Escort:
    def __init__(self, answers: _Answers) -> None:
        self.answers = answers
        self.tasks: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self.guard = Lock()
        self.child: subprocess.Popen[bytes] | None = None
        self.interrupts = 0

    def listen(self) -> None:
        for line in sys.stdin.buffer:
            if not line.endswith(b"\n"):
                break
            if task := json.loads(line):
                self.tasks.put(task)
            else:
                self.interrupt()
        if not self.interrupts:  # a second one would make the engine abandon its state
            self.interrupt()
        self.tasks.put(None)

    def interrupt(self) -> None:
        with self.guard, suppress(ProcessLookupError, PermissionError):
            self.interrupts += 1
            if self.child and os.name != "nt":  # there, the console has told the child already
                os.killpg(self.child.pid, signal.SIGINT)

    def run(self, task: dict[str, Any]) -> dict[str, int | None]:
        with self.guard:
            if self.interrupts > 0:
                return {"code": -signal.SIGINT}
            try:
                self.child = child = subprocess.Popen(
                    task["command"],
                    cwd=task["folder"],
                    env=task["environ"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as cause:
                return {"errno": cause.errno}
        pairs = ((child.stdout, sys.stdout), (child.stderr, sys.stderr))
        relay = self.answers if task["relay"] else None
        pumps = [_Pump(source, sink.fileno(), Masker(task["secrets"]), relay) for source, sink in pairs if source]
        for pump in pumps:
            pump.start()
        code = child.wait()
        for pump in pumps:
            # A shell dies of Ctrl-C at once, while the engine that it started is still saving its state.
            while pump.is_alive() and self.interrupts == 1:
                pump.join(0.1)
        deadline = time.monotonic() + _DRAIN_SECONDS
        for pump in pumps:
            pump.finish(deadline)
        with self.guard:
            self.child = None
        return {"code": code}


class _Pump(Thread):
    def __init__(self, source: IO[bytes], sink: int, masker: Masker, relay: _Answers | None) -> None:
        super().__init__(daemon=True)
        self.source, self.sink, self.masker, self.relay = source, sink, masker, relay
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
        relay = self.relay
        if text and not (relay and relay.send({"stream": self.sink, "text": text.decode("latin-1")})):
            _write(self.sink, text)

    def finish(self, deadline: float) -> None:
        self.join(max(0.0, deadline - time.monotonic()))
        while self.is_alive() and self.busy:  # a slow reader, such as a pager
            self.join(_DRAIN_SECONDS)
        if self.relay:  # what a background process prints later must not pass for the next stack's
            self.sink, self.relay = sys.stderr.fileno(), None


def _serve(answers: int) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: None)  # a task would inherit SIG_IGN
    escort = _Escort(_Answers(answers))
    Thread(target=escort.listen, daemon=True).start()
    while task := escort.tasks.get():
        escort.answers.send(escort.run(task))
    os._exit(0)  # a pump may still be reading from a background process


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
