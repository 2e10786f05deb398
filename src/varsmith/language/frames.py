"""Room on Python's own stack.

CPython keeps frames in blocks of 16 KiB, and frees a block as soon as it is empty. A loop whose calls happen to cross
the end of one maps and unmaps memory at every call, which makes a deep expression five times as slow.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

_F = TypeVar("_F", bound=Callable[..., Any])
_SLOTS = 2**16  # just over half of a block of 1 MiB, whose other half then holds as many frames as Python allows


def with_room_for_calls(function: _F) -> _F:
    """For the function at the bottom of a thread's work. The room is never touched, so it takes no memory."""
    function.__code__ = function.__code__.replace(co_stacksize=_SLOTS)
    return function
