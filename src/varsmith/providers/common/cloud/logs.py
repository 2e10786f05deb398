"""Keeping the SDKs' logs quiet while they work for us. At the level DEBUG, they print tokens and whole replies."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SDK_PACKAGES = ("azure", "boto3", "botocore", "google", "msal", "urllib3")
_is_for_us = ContextVar("is_for_us", default=False)


def _is_for_others(record: logging.LogRecord) -> bool:
    return not _is_for_us.get()


@contextmanager
def unlogged() -> Iterator[None]:
    """Only in this thread, so a program that embeds Varsmith keeps the logs of its own calls. Import the SDK first."""
    for name, logger in list(logging.root.manager.loggerDict.items()):
        if isinstance(logger, logging.Logger) and name.partition(".")[0] in _SDK_PACKAGES:
            logger.addFilter(_is_for_others)
    earlier = _is_for_us.set(True)
    try:
        yield
    finally:
        _is_for_us.reset(earlier)
