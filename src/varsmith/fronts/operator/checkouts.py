"""Where the operator keeps git checkouts, so that they do not pile up for as long as it runs."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock


class Checkouts:
    """The whole cache is replaced now and then. Pruning within it could take files from under a reconciliation."""

    def __init__(self, lifetime: float) -> None:
        self._lifetime = lifetime
        self._guard = Lock()
        self._users: Counter[str] = Counter()
        self._current, self._expires = "", float("-inf")

    @contextmanager
    def folder(self) -> Iterator[str]:
        with self._guard:
            if time.monotonic() > self._expires:
                self._current = tempfile.mkdtemp(prefix="varsmith-git-")
                self._expires = time.monotonic() + self._lifetime
            folder = self._current
            self._users[folder] += 1
        try:
            yield folder
        finally:
            with self._guard:
                self._users[folder] -= 1
                spent = [each for each, users in self._users.items() if not users and each != self._current]
                for each in spent:
                    del self._users[each]
            for each in spent:
                shutil.rmtree(each, ignore_errors=True)

    def close(self) -> None:
        with self._guard:
            for each in self._users:
                shutil.rmtree(each, ignore_errors=True)
