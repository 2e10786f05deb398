"""Time, and waiting that a cancelled command need not sit out."""

from __future__ import annotations

import time
from threading import Event


class Clock:
    def __init__(self) -> None:
        self.cancelled = Event()  # once set, it ends every wait

    def timestamp(self) -> str:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> bool:
        """False if it was cut short."""
        return not self.cancelled.wait(seconds)
