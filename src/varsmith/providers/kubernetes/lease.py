"""A Kubernetes Lease as a lock that outlives its holder only briefly."""

from __future__ import annotations

import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Lock, Thread, Timer

from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import LEASE, Json, KubernetesClient

_NOTE = "varsmith.dev/left-at"
_BATCH_SECONDS = 0.25


class _Batches:
    """Calls what it is given a little later, with one thread for all that comes meanwhile."""

    def __init__(self) -> None:
        self._guard = Lock()
        self._waiting: list[Callable[[], None]] = []

    def add(self, call: Callable[[], None]) -> None:
        with self._guard:
            if not self._waiting:
                timer = Timer(_BATCH_SECONDS, self._call_all)
                timer.daemon = True
                timer.start()
            self._waiting.append(call)

    def _call_all(self) -> None:
        with self._guard:
            waiting, self._waiting = self._waiting, []
        for call in waiting:
            call()


_soon = _Batches()


class Lease:
    def __init__(
        self,
        client: KubernetesClient,
        namespace: str,
        name: str,
        seconds: int = 15,
        on_loss: Callable[[], None] | None = None,
    ) -> None:
        """`on_loss` is called, from another thread, if someone else has taken it."""
        self.client, self.namespace, self.name, self.seconds = client, namespace, name, seconds
        self.holder = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._on_loss = on_loss
        self._renewed = float("-inf")
        self._released = Event()
        self._renewing = Lock()
        self._metadata: Json = {}  # as of our last write
        self.note: str | None = None  # from `leave`, if nobody has held it since

    @property
    def held(self) -> bool:
        """False some time before anyone else could take it."""
        return time.monotonic() - self._renewed < self.seconds * 0.8

    def acquire(self) -> bool:
        """Try once. If it succeeds, the lease is renewed in the background until `release`."""
        if not (self._take_if_free() or self._claim()):
            return False
        if self._on_loss:
            self._start_keeper()
        else:
            _soon.add(self._start_keeper)  # most locks are released by then, and never need a thread
        return True

    def release(self) -> None:
        if self._stop_renewing():
            with suppress(ApiError):  # it will expire
                self.client.delete(LEASE, self.namespace, self.name)

    def leave(self, note: str, owner_reference: Json) -> None:
        """As `release`, but it stays, with no holder and a note for the next. It goes when its owner is deleted."""
        if self._stop_renewing():
            metadata = self._metadata | {"annotations": {_NOTE: note}, "ownerReferences": [owner_reference]}
            with suppress(ApiError):  # it will expire
                self.client.replace(LEASE, self.namespace, {"metadata": metadata, "spec": {}})

    def _stop_renewing(self) -> bool:
        """Whether it is still ours to give up."""
        self._released.set()
        with self._renewing:
            return self.held

    def _take_if_free(self) -> bool:
        """In one request, if it is as we expect: absent, or for a long-lived client as it was left."""
        left = self.client.recall(LEASE, self.namespace, self.name) if self.client.is_long_lived else None
        if left is None:
            return self._write(None)
        if (left.get("spec") or {}).get("holderIdentity") or not self._write(left):
            return False
        self.note = (left["metadata"].get("annotations") or {}).get(_NOTE)
        return True

    def _claim(self) -> bool:
        current = self.client.get(LEASE, self.namespace, self.name)
        spec = current.get("spec", {}) if current else {}
        if spec.get("holderIdentity") not in (None, "", self.holder) and "renewTime" in spec:
            age = datetime.now(UTC) - datetime.fromisoformat(spec["renewTime"])
            if age.total_seconds() < spec.get("leaseDurationSeconds", self.seconds):
                return False
        return self._write(current)

    def _write(self, current: Json | None) -> bool:
        started = time.monotonic()
        moment = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {"holderIdentity": self.holder, "leaseDurationSeconds": self.seconds, "renewTime": moment}
        try:
            if current:
                # The uid keeps an update from making anew a Lease that has been deleted.
                written = self.client.replace(LEASE, self.namespace, {"metadata": _identity(current), "spec": spec})
            else:
                written = self.client.create(LEASE, self.namespace, {"metadata": {"name": self.name}, "spec": spec})
        except ApiError as cause:
            if cause.status == 409:
                return False
            raise
        self._renewed, self._metadata = started, _identity(written)
        return True

    def _start_keeper(self) -> None:
        if not self._released.is_set():
            Thread(target=self._keep, daemon=True).start()

    def _keep(self) -> None:
        while not self._released.wait(self.seconds / 5):
            # A holder that cannot reach the API server cannot write to it either, so it need not give way yet.
            with self._renewing, suppress(ApiError):
                if not self._released.is_set() and not self._claim():
                    self._renewed = float("-inf")
                    if self._on_loss:
                        self._on_loss()
                    return


def _identity(lease: Json) -> Json:
    return {field: each for field, each in lease["metadata"].items() if field != "managedFields"}
