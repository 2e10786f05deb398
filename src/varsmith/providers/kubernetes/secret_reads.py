"""The Secrets that a command's targets have just read."""

from __future__ import annotations

from varsmith.core.ports.clock import Clock
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.providers.kubernetes.client import SECRET, Json, KubernetesClient

_RECENT_SECONDS = 0.5


class _Read(NamedTuple):
    began: float
    secret: Json | None


class SecretReads:
    """What the plan has only just read will do for the apply too, since the write fails if that is out of date."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._reads: Cache[tuple[str, str], _Read] = Cache()

    def recent(self, client: KubernetesClient, namespace: str, name: str) -> Json | None:
        def read() -> _Read:
            return _Read(self._clock.monotonic(), client.recall(SECRET, namespace, name))

        asked = self._clock.monotonic()
        if asked - self._reads.get((namespace, name), read).began > _RECENT_SECONDS:
            self.forget(namespace, name)
        return self._reads.get((namespace, name), read).secret

    def forget(self, namespace: str, name: str) -> None:
        self._reads.drop((namespace, name))
