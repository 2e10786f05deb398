"""Signals belong to the front: the core only hears of them."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from varsmith.core.tasks.interrupts import Interrupts


@contextmanager
def signals_as_interrupts() -> Iterator[Interrupts]:
    """Those that ask a program to end go to the running child, or else end the command as Ctrl-C does."""
    interrupts = Interrupts()

    def handle(number: int, frame: object) -> None:
        if not interrupts.deliver(number):
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGQUIT", "SIGTERM") if hasattr(signal, name)]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under `nohup`
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield interrupts
    finally:
        for number, former in previous.items():
            signal.signal(number, former)
