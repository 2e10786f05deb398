"""An object as a lock, which expires unless its holder keeps writing it."""

from __future__ import annotations

import secrets
import time
from contextlib import suppress
from threading import Event, Lock, Thread

import msgspec

from varsmith.language.problems import VarsmithError
from varsmith.providers.aws.store_bucket import Bucket, Stored

SECONDS = 15.0


class _Claim(msgspec.Struct):
    holder: str = ""  # empty once it is released
    seconds: float = 0
    write: str = ""  # random, so that each write has an ETag of its own


class ExpiringLock:
    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key, self._holder = bucket, key, secrets.token_hex(16)
        self._renewed = float("-inf")
        self._turn, self._released = Lock(), Event()
        self._keeper = Thread(target=self._keep, daemon=True)

    def acquire(self) -> bool:
        """Tries once. If it succeeds, the lock is renewed in the background until `release`."""
        current = self._bucket.get(self._key)
        claim = _claim_in(current)
        if current and claim.holder and current.age <= claim.seconds:
            return False
        if not self._write(self._holder, current):
            return False
        self._keeper.start()
        return True

    def is_held(self) -> bool:
        """It asks the server only if a renewal is overdue, as after a long pause."""
        return time.time() - self._renewed < SECONDS / 2 or self._rewrite(self._holder)

    def release(self) -> None:
        self._released.set()
        self._keeper.join()
        with suppress(VarsmithError):  # it will expire
            self._rewrite("")  # not deleted, since many servers cannot make that conditional

    def _keep(self) -> None:
        while not self._released.wait(SECONDS / 5):
            with suppress(VarsmithError):  # the next try may get through in time
                if not self._rewrite(self._holder):
                    return

    def _rewrite(self, holder: str) -> bool:
        """False if anyone else has had it since we took it."""
        with self._turn:
            current = self._bucket.get(self._key)
            if _claim_in(current).holder == self._holder and self._write(holder, current):
                return True
            self._renewed = float("-inf")
            return False

    def _write(self, holder: str, current: Stored | None) -> bool:
        started = time.time()  # the monotonic clock stands still while a laptop sleeps
        content = msgspec.json.encode(_Claim(holder, SECONDS, secrets.token_hex(8)))
        if not self._bucket.put(self._key, content, current.etag if current else None):
            return False
        self._renewed = started
        return True


def _claim_in(stored: Stored | None) -> _Claim:
    try:
        return msgspec.json.decode(stored.content, type=_Claim) if stored else _Claim()
    except (msgspec.DecodeError, UnicodeDecodeError):
        return _Claim("unknown", SECONDS)
