"""The one retry policy: which failures are tried again, after what pauses, and what the user hears meanwhile."""

from __future__ import annotations

import logging
import math
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum, auto
from threading import Event, Lock
from typing import TypeVar

from varsmith.providers.common.addresses import ApiError, Interrupted

_T = TypeVar("_T")
_log = logging.getLogger("varsmith.retry")


class Trouble(Enum):
    """A kind of failure that a caller knows to be safe to try again."""

    THROTTLED = auto()  # a 429, which no service has acted on
    FAILED_READ = auto()  # a broken connection, a 5xx, or the 412 of a replica that lags
    NOT_READY = auto()  # a 503 while the service prepares what was asked for
    UNCERTAIN_WRITE = auto()  # it may have happened, so the caller must read before it writes again
    CONFLICT = auto()  # someone else wrote first, so the caller must read before it writes again


# Seconds before each further attempt. A 429 names its own wait.
PAUSES: dict[Trouble, tuple[float, ...]] = {
    Trouble.FAILED_READ: (0.2, 0.8, 2),
    Trouble.NOT_READY: (0.5, 0.5, 1, 2, 2, 4, *[5] * 10),
    Trouble.UNCERTAIN_WRITE: (0.1, 0.3, 0.9, 2.7),
    Trouble.CONFLICT: (0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1, 1, 1, 1, 1),
}
MAX_THROTTLED_SECONDS = 600
_LONG_WAIT_SECONDS = 5
_REMINDER_SECONDS = 30


class Retrier:
    """Repeats and waits on behalf of one command. `cancelled` ends any wait, and `announce` tells of a long one."""

    def __init__(self, cancelled: Event | None = None, announce: Callable[[str], None] = _log.info) -> None:
        self.cancelled = cancelled or Event()
        self._announce = announce
        self._announced: dict[tuple[Trouble, str], float] = {}
        self._announcing = Lock()

    def repeat(
        self, attempt: Callable[[], _T], *troubles: Trouble, look_again: Callable[[], object] | None = None
    ) -> _T:
        """The attempt's result, or its last error. The first of `troubles` that fits an error decides the pause."""
        failures: Counter[Trouble] = Counter()
        waited = 0.0
        while True:
            try:
                return attempt()
            except ApiError as cause:
                trouble = next((each for each in troubles if _fits(each, cause)), None)
                if trouble is None:
                    raise
                pause = _pause(trouble, failures[trouble], waited, cause)
                if pause is None:
                    raise
                failures[trouble] += 1
                waited += pause
                if waited >= _LONG_WAIT_SECONDS:
                    self._tell(trouble, cause.service, pause)
            self.sleep(pause)
            if look_again:
                look_again()

    def sleep(self, seconds: float) -> None:
        try:
            if self.cancelled.wait(seconds):
                raise Interrupted
        except KeyboardInterrupt:
            self.cancelled.set()  # so that cleaning up does not wait for the same service again
            raise

    def _tell(self, trouble: Trouble, service: str, pause: float) -> None:
        """Once for all the stacks that wait for the same thing."""
        if trouble is Trouble.THROTTLED:
            text = f"{service} is limiting requests; waiting {math.ceil(pause)} s"
        elif trouble is Trouble.NOT_READY:
            text = f"{service} is not ready to answer; waiting up to a minute"
        else:
            return
        with self._announcing:
            now = time.monotonic()
            if now - self._announced.get((trouble, service), -math.inf) >= _REMINDER_SECONDS:
                self._announced[trouble, service] = now
                self._announce(text)


def _fits(trouble: Trouble, cause: ApiError) -> bool:
    match trouble:
        case Trouble.THROTTLED:
            return cause.status == 429
        case Trouble.FAILED_READ:
            return (cause.uncertain or cause.status == 412) and not cause.lasting
        case Trouble.NOT_READY:
            return cause.status == 503
        case Trouble.UNCERTAIN_WRITE:
            return cause.uncertain
        case Trouble.CONFLICT:
            return cause.status == 409


def _pause(trouble: Trouble, earlier_failures: int, waited: float, cause: ApiError) -> float | None:
    """None when it is time to give up."""
    if trouble is Trouble.THROTTLED:
        # The floor rises, so that a service which keeps saying "at once" is not flooded.
        floor = 0.05 * 2.0 ** min(earlier_failures, 7)
        pause = max(cause.retry_after, floor)
        return pause if waited + pause < MAX_THROTTLED_SECONDS else None
    pauses = PAUSES[trouble]
    if earlier_failures >= len(pauses):
        return None
    if trouble is Trouble.CONFLICT:  # writers that collided must not come back in step
        return random.uniform(0, pauses[earlier_failures])
    return pauses[earlier_failures]


def asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds for which a 429 asks us to wait."""
    for name in ("Retry-After", "X-RateLimit-Reset"):
        seconds = header_number(headers, name)
        if seconds is not None:
            # HCP Terraform's reset is the seconds to wait, and Coder's the time at which to go on.
            return seconds - time.time() if seconds > 1e9 else seconds
    return 1.0


def header_number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers[name])
    except (KeyError, ValueError):
        return None
    return number if math.isfinite(number) and number >= 0 else None
