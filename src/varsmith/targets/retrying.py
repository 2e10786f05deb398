"""Going on after a write whose fate is unknown."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event

from varsmith.clients.addresses import ApiError

_PAUSES = (0.1, 0.3, 0.9, 2.7)


def persevere(attempt: Callable[[], object], look_again: Callable[[], object], cancelled: Event) -> None:
    """A lost reply or a 5xx may hide a write that happened, so the target is read before each new attempt."""
    for pause in _PAUSES:
        try:
            attempt()
            return
        except ApiError as cause:
            if not cause.uncertain or cancelled.wait(pause):
                raise
        look_again()
    attempt()
