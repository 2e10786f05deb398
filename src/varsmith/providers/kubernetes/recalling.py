"""Sparing a long-lived process the reads of objects that it wrote last."""

from __future__ import annotations

from threading import Lock

import msgspec

from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.connection import Reply
from varsmith.providers.kubernetes.client import Call, Json, Kind, KubernetesClient, Outdated

_MOST_BYTES, _MOST_BYTES_OF_ONE = 48 * 2**20, 128 * 2**10


class _Key(NamedTuple):
    kind: Kind
    namespace: str
    name: str


class _Kept(NamedTuple):
    revision: str
    content: bytes


class Memory:
    """Objects as the API server last gave them. Past its size, those that were given longest ago go."""

    def __init__(self) -> None:
        self._guard = Lock()
        self._kept: dict[_Key, _Kept] = {}
        self._bytes = 0

    def hear(self, kind: Kind, body: Json) -> None:
        """Of a watch's event. One that comes late or never costs a second try, and no more."""
        metadata = body["metadata"]
        key = _Key(kind, metadata["namespace"], metadata["name"])
        if (kept := self.find(key)) and kept.revision != metadata.get("resourceVersion"):
            self.keep(key, None)

    def find(self, key: _Key) -> _Kept | None:
        return self._kept.get(key)

    def keep(self, key: _Key, kept: _Kept | None) -> None:
        with self._guard:
            self._drop(key)
            if kept and len(kept.content) <= _MOST_BYTES_OF_ONE:
                self._kept[key] = kept
                self._bytes += len(kept.content)
            while self._bytes > _MOST_BYTES:
                self._drop(next(iter(self._kept)))

    def _drop(self, key: _Key) -> None:
        if kept := self._kept.pop(key, None):
            self._bytes -= len(kept.content)


class RecallingClient(KubernetesClient):
    """For one piece of work. A recalled object is a guess until it has been read, written or verified.

    So whoever recalls one must make any write of it conditional on its resourceVersion.
    """

    is_long_lived = True

    def __init__(self, client: KubernetesClient, memory: Memory, *, guesses: bool) -> None:
        """Unless it `guesses`, it only fills the memory."""
        super().__init__(client.login, client.retrier, client.connection)
        self._memory, self.guesses = memory, guesses
        self._asked: set[_Key] = set()
        self._guessed: dict[_Key, str] = {}  # the resourceVersion of each

    def recall(self, kind: Kind, namespace: str, name: str) -> Json | None:
        """Who asks a second time has a doubt, and gets a read."""
        key = _Key(kind, namespace, name)
        kept = self._memory.find(key) if self.guesses and key not in self._asked else None
        self._asked.add(key)
        if kept is None:
            return self.get(*key)
        self._guessed[key] = kept.revision
        return msgspec.json.decode(kept.content, type=Json)

    def verify(self) -> None:
        """Reads what is still a guess, and raises Outdated if one was wrong."""
        for key, revision in self._guessed.copy().items():
            body = self.get(*key)
            if body is None or body["metadata"]["resourceVersion"] != revision:
                raise Outdated

    def get(self, kind: Kind, namespace: str, name: str) -> Json | None:
        body = super().get(kind, namespace, name)
        if body is None:
            self._learn(_Key(kind, namespace, name), None)
        return body

    def delete(self, kind: Kind, namespace: str, name: str) -> None:
        super().delete(kind, namespace, name)
        self._learn(_Key(kind, namespace, name), None)

    def _object(self, call: Call, reply: Reply) -> Json:
        body, key = super()._object(call, reply), _Key(call.kind, call.namespace, call.name)
        if key in self._asked:
            self._learn(key, _Kept(body["metadata"]["resourceVersion"], reply.content))
        return body

    def _learn(self, key: _Key, kept: _Kept | None) -> None:
        self._guessed.pop(key, None)
        self._memory.keep(key, kept)
