"""The operator's store: for each stack, one Secret of state and history, and one for each version."""

from __future__ import annotations

import base64
import gzip
import hashlib
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from varsmith.core.versions.records import FORMAT, Event, Record, State, Version
from varsmith.core.versions.store import Store, locked_elsewhere
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, failure, warning
from varsmith.providers.kubernetes.client import (
    MAX_SECRET_BYTES,
    OWN_SECRET_TYPE,
    SECRET,
    Json,
    KubernetesClient,
    Outdated,
)
from varsmith.providers.kubernetes.cluster import ClusterView
from varsmith.providers.kubernetes.lease import Lease

STORE_LABEL = "varsmith.dev/store"
OWNER_LABEL = "varsmith.dev/owner"
APPLIED_NOTE = "applied"  # in a target's notes, the digest of a version that it will need again
KEPT_VERSIONS = 20
KEPT_EVENTS = 100
_MAX_ENCODED = (MAX_SECRET_BYTES - 100) * 4 // 3
_REMEMBERED_STACKS, _REMEMBERED_BYTES = 4000, 8000
_R = TypeVar("_R", bound=Record)


class _Head(Record):
    owner: str
    state: State = msgspec.field(default_factory=State)
    digests: dict[int, str] = {}
    events: list[Event] = []  # newest first


def object_name(owner: str) -> str:
    """Readable, unique, and short enough for a suffix within a label's 63 characters."""
    readable = re.sub(r"[^a-z0-9]+", "-", owner.rpartition("/")[2].lower())[:24].strip("-") or "stack"
    return f"varsmith-{readable}-{hashlib.sha256(owner.encode()).hexdigest()[:10]}"


def applied_digest(state: State) -> str | None:
    """Of the version that a Job last applied, or began to."""
    notes = (record.notes for record in state.targets.values())
    return next((each[APPLIED_NOTE] for each in notes if APPLIED_NOTE in each), None)


def _too_large(secret: Json) -> bool:
    return len(secret["data"]["content"]) > _MAX_ENCODED


def _expired(head: _Head) -> list[int]:
    state = head.state
    applied = (record.notes.get(APPLIED_NOTE) for record in state.targets.values())
    needed = tuple(filter(None, (state.active, state.failed, state.planned, state.pin, *applied)))
    return [number for number in sorted(head.digests)[:-KEPT_VERSIONS] if not head.digests[number].startswith(needed)]


class KubernetesStore(Store):
    label = "the Kubernetes store"
    is_service = True

    def __init__(self, cluster: ClusterView, newest: dict[str, Version] | None = None) -> None:
        """`newest` outlives this store, and spares reading back the version that each stack last added."""
        self._cluster = cluster
        self._newest = {} if newest is None else newest
        self._heads: dict[str, tuple[_Head, str | None]] = {}  # with the resourceVersion that each was read at
        self._uids: dict[str, str] = {}  # of the heads' Secrets
        self._locked: set[str] = set()
        self._unlisted: set[str] = set()  # owners with a version that their stored head has yet to list

    @property
    def _client(self) -> KubernetesClient:
        return self._cluster.client()

    def _namespace(self, owner: str) -> str:
        found = re.match(r"([a-z0-9][-a-z0-9]*)/", owner)
        return found[1] if found else self._client.namespace

    def _unpack(self, secret: Json, record: type[_R]) -> _R:
        try:
            self.check_format(int(base64.b64decode(secret["data"]["format"])))
            unpacker = zlib.decompressobj(wbits=31)
            return self.decode(unpacker.decompress(base64.b64decode(secret["data"]["content"]), 64 * 2**20), record)
        except (KeyError, ValueError, zlib.error):
            raise self.damaged(f"Secret {secret['metadata']['name']} cannot be read") from None

    def _pack(self, owner: str, record: _Head | Version) -> Json:
        base = object_name(owner)
        name, part = (base, "head") if isinstance(record, _Head) else (f"{base}-v{record.number}", "version")
        fields = {"format": str(FORMAT).encode(), "content": gzip.compress(msgspec.json.encode(record), 1)}
        return {
            "metadata": {"name": name, "labels": {STORE_LABEL: part, OWNER_LABEL: base}},
            "type": f"{OWN_SECRET_TYPE}store",
            "data": {key: base64.b64encode(content).decode() for key, content in fields.items()},
        }

    def _head(self, owner: str) -> _Head:
        if owner not in self._heads:
            read = self._client.get if owner in self._locked else self._client.recall
            secret = read(SECRET, self._namespace(owner), object_name(owner))
            revision = secret["metadata"]["resourceVersion"] if secret else None
            head = self._unpack(secret, _Head) if secret else _Head(owner=owner)
            if secret:
                self._uids[owner] = secret["metadata"]["uid"]
            if head.owner != owner:  # a copy from another namespace would send the next write there
                raise self.damaged(f"Secret {object_name(owner)} holds the history of another stack")
            if revision and owner in self._locked:
                self._list_stray_version(head)
            self._heads[owner] = (head, revision)
        return self._heads[owner][0]

    def _list_stray_version(self, head: _Head) -> None:
        """One that a process added, and may have delivered, before it died."""
        name = f"{object_name(head.owner)}-v{max(head.digests, default=0) + 1}"
        if secret := self._client.get(SECRET, self._namespace(head.owner), name):
            version = self._unpack(secret, Version)
            head.digests[version.number] = version.digest
            self._unlisted.add(head.owner)

    def _write_head(self, head: _Head) -> None:
        """Conditional on the revision, so a writer whose lease has run out cannot undo another's work."""
        owner = head.owner
        revision = self._heads.pop(owner)[1]
        self._unlisted.discard(owner)
        head.events = head.events[:KEPT_EVENTS]
        while _too_large(body := self._pack(owner, head)) and head.events[1:]:
            head.events.pop()
        if revision:
            body["metadata"]["resourceVersion"] = revision
            written = self._client.replace(SECRET, self._namespace(owner), body)
        else:
            written = self._client.create(SECRET, self._namespace(owner), body)
        self._heads[owner] = (head, written["metadata"]["resourceVersion"])
        self._uids[owner] = written["metadata"]["uid"]

    def owners(self) -> list[str]:
        return sorted(
            self._unpack(secret, _Head).owner for secret in self._client.list(SECRET, "*", {STORE_LABEL: "head"})
        )

    def read_heads(self, namespace: str) -> tuple[list[str], list[Problem]]:
        """The owners in a namespace, or in "*", from one list. One tenant's damaged history hides no other."""
        owners, problems = [], []
        for secret in self._client.list(SECRET, namespace, {STORE_LABEL: "head"}):
            metadata = secret["metadata"]
            place = Location(label=f"in namespace {metadata['namespace']}")
            try:
                head = self._unpack(secret, _Head)
            except VarsmithError as cause:
                problems += [problem._replace(location=place) for problem in cause.problems]
                continue
            if (self._namespace(head.owner), object_name(head.owner)) == (metadata["namespace"], metadata["name"]):
                self._heads[head.owner] = (head, metadata["resourceVersion"])
                owners.append(head.owner)
            else:  # a copy, or a tenant's word about another's stack
                message = f"Secret {metadata['name']} is left out, as the history that it holds belongs elsewhere"
                problems.append(warning("store", message, place))
        return sorted(owners), problems

    def has_dropped_events(self, owner: str) -> bool:
        return len(self._head(owner).events) >= KEPT_EVENTS

    @contextmanager
    def lock(self, owner: str) -> Iterator[None]:
        lease = Lease(self._client, self._namespace(owner), object_name(owner))
        if not lease.acquire():
            raise locked_elsewhere(owner)
        self._locked.add(owner)
        ended_at = None
        try:
            self._catch_up(owner, lease.note)
            yield
            if owner in self._unlisted:
                self._write_head(self._head(owner))
            ended_at = self._revision(owner)
        finally:
            self._locked.discard(owner)
            if ended_at and self._client.is_long_lived:
                lease.leave(ended_at, SECRET.header | {"name": lease.name, "uid": self._uids[owner]})
            else:
                lease.release()

    def _revision(self, owner: str) -> str | None:
        return self._heads[owner][1] if owner in self._heads else None

    def _catch_up(self, owner: str, left_at: str | None) -> None:
        """Writers hold the lock. If its last holder left the head as we know it, there is nothing to read again."""
        known = self._revision(owner)
        if known and known == left_at:
            return
        self._heads.pop(owner, None)
        if self._client.guesses:
            self._head(owner)
            if self._revision(owner) != known:
                raise Outdated

    def state(self, owner: str) -> State:
        return self.decode(msgspec.json.encode(self._head(owner).state), State)  # a copy, for the caller to change

    def save(self, owner: str, state: State, *events: Event) -> None:
        head = self._head(owner)
        head.state, head.events = self.decode(msgspec.json.encode(state), State), [*reversed(events), *head.events]
        # Only at an apply's end does the state name all that it needs, such as a new pin.
        expired = _expired(head) if any(event.action != "backup" for event in events) else []
        for number in expired:
            del head.digests[number]
        self._write_head(head)
        for number in expired:
            self._client.delete(SECRET, self._namespace(owner), f"{object_name(owner)}-v{number}")

    def events(self, owner: str, limit: int | None = None) -> list[Event]:
        return self._head(owner).events[:limit]

    def add(self, owner: str, version: Version) -> None:
        if _too_large(body := self._pack(owner, version)):
            message = f"{version.name} of {owner} is larger, even compressed, than the 1 MiB that a Secret holds"
            raise failure("limit", message, hint="Split the stack.")
        # Applied rather than created: a crash may have left a Secret of this number that the head never listed.
        self._client.apply(SECRET, self._namespace(owner), body, "varsmith")
        head = self._head(owner)
        head.digests[version.number] = version.digest
        # The head's next write lists it. Until then, only one version can be found again after a crash.
        if owner in self._locked and self._heads[owner][1] and owner not in self._unlisted:
            self._unlisted.add(owner)
        else:
            self._write_head(head)
        if len(self._newest) >= _REMEMBERED_STACKS:
            self._newest.clear()
        if len(msgspec.json.encode(version)) <= _REMEMBERED_BYTES:
            self._newest[owner] = version

    def replace(self, owner: str, version: Version) -> None:
        self._newest.pop(owner, None)
        self._client.apply(SECRET, self._namespace(owner), self._pack(owner, version), "varsmith")

    def rewrite_events(self, owner: str, rewrite: Callable[[Event], Event]) -> None:
        head = self._head(owner)
        if (events := list(map(rewrite, head.events))) != head.events:
            head.events = events
            self._write_head(head)

    def numbered(self, owner: str, number: int) -> Version | None:
        listed, newest = self._head(owner).digests.get(number), self._newest.get(owner)
        if not listed:
            return None
        if newest and (newest.number, newest.digest) == (number, listed):
            return newest
        secret = self._client.get(SECRET, self._namespace(owner), f"{object_name(owner)}-v{number}")
        return self._unpack(secret, Version) if secret else None

    def numbers(self, owner: str, digest_prefix: str = "", limit: int | None = None) -> list[int]:
        digests = self._head(owner).digests
        return sorted((number for number in digests if digests[number].startswith(digest_prefix)), reverse=True)[:limit]

    def close(self) -> None:
        self._heads.clear()
