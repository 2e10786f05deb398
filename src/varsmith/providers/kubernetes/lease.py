"""A Kubernetes Lease as a lock that outlives its holder only briefly."""

from __future__ import annotations

import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Thread

from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import LEASE, Json, KubernetesClient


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
        self._keeper: Thread | None = None

    @property
    def held(self) -> bool:
        """False some time before anyone else could take it."""
        return time.monotonic() - self._renewed < self.seconds * 0.8

    def acquire(self) -> bool:
        """Try once. If it succeeds, the lease is renewed in the background until `release`."""
        if not (self._write(None) or self._claim()):
            return False
        self._keeper = Thread(target=self._keep, daemon=True)
        self._keeper.start()
        return True

    def release(self) -> None:
        self._released.set()
        if self._keeper:
            self._keeper.join()
            if self.held:
                with suppress(ApiError):  # it will expire
                    self.client.delete(LEASE, self.namespace, self.name)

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
                self.client.replace(LEASE, self.namespace, {"metadata": current["metadata"], "spec": spec})
            else:
                self.client.create(LEASE, self.namespace, {"metadata": {"name": self.name}, "spec": spec})
        except ApiError as cause:
            if cause.status == 409:
                return False
            raise
        self._renewed = started
        return True

    def _keep(self) -> None:
        while not self._released.wait(self.seconds / 5):
            # A holder that cannot reach the API server cannot write to it either, so it need not give way yet.
            with suppress(ApiError):
                if not self._claim():
                    self._renewed = float("-inf")
                    if self._on_loss:
                        self._on_loss()
                    return
