"""Keeping below a service's rate limit."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from threading import Lock

_WINDOW = 1.04  # a little over the server's second, since requests do not arrive as evenly as they leave


class RateLimiter:
    """At most `limit` requests in any second, and none while a 429 is being waited out."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._sent: deque[float] = deque()
        self._closed_until = 0.0
        self._turn = Lock()

    def wait(self, sleep: Callable[[float], None]) -> None:
        with self._turn:
            opens = 0.0
            while self.limit and len(self._sent) >= self.limit:
                opens = self._sent.popleft() + _WINDOW
            while (seconds := max(opens, self._closed_until) - time.monotonic()) > 0:
                sleep(seconds)
            if self.limit:
                self._sent.append(time.monotonic())

    def close_for(self, seconds: float) -> None:
        self._closed_until = max(self._closed_until, time.monotonic() + seconds)
