"""How a front's signals reach the children that are running, whatever threads started them."""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_HANG_UP = getattr(signal, "SIGHUP", None)
_ECHO_SECONDS = 0.5  # `timeout` and some CI runners signal a process and then its group


class Interrupts:
    """Each signal reaches each child exactly once. A second one makes the engine abandon its lock."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._listeners: list[Callable[[int], None]] = []
        self._last = 0.0

    def deliver(self, number: int) -> bool:
        """For the front. False if no child is running, so that it is the front's to act on."""
        now = time.monotonic()
        if not self.received or (now - self._last > _ECHO_SECONDS and number != _HANG_UP):
            self._last = now
            self.received.append(number)
            for listener in list(self._listeners):
                with suppress(ProcessLookupError, PermissionError):
                    listener(number)
        return bool(self._listeners)

    @contextmanager
    def passed_to(self, listener: Callable[[int], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
