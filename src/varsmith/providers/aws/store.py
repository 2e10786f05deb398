"""The store in an S3 bucket.

A stack's head holds its state and names all else that it has. Every change ends in one conditional write of the head,
so a writer that dies, or has lost its lock, leaves at most an object that nothing names.
"""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import quote, unquote

import msgspec
from msgspec import structs

from varsmith.core.versions.records import FORMAT, Event, Record, State, Version
from varsmith.core.versions.store import Store, locked_elsewhere
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.aws.store_bucket import Bucket
from varsmith.providers.aws.store_lock import ExpiringLock

EVENTS_PER_PAGE = 100
_HEADS, _SUFFIX = "stacks/", ".json"
_R = TypeVar("_R", bound=Record)


class _Stamp(Record):
    format: int


class _Head(_Stamp, kw_only=True):
    write: str = ""  # random, so that we can tell our own write from an equal one
    state: State = msgspec.field(default_factory=State)
    digests: dict[int, str] = {}  # of its versions, by number
    pages: list[str] = []  # the names of its older events' pages, oldest first
    events: list[Event] = []  # since those, oldest first


class _Page(Record):
    events: list[Event]  # oldest first


class _Seen(NamedTuple):
    head: _Head
    etag: str | None


def _head_key(owner: str) -> str:
    return f"{_HEADS}{quote(owner, safe='')}{_SUFFIX}"


def _folder(owner: str) -> str:
    return f"history/{quote(owner, safe='')}.d/"  # with a suffix, so that no owner is a step such as ".."


def _page_key(owner: str, name: str) -> str:
    return f"{_folder(owner)}events-{name}{_SUFFIX}"


def _version_key(owner: str, number: int, digest: str) -> str:
    """With the digest, so that a writer who has lost the lock cannot overwrite another's version of that number."""
    return f"{_folder(owner)}v{number}-{digest}{_SUFFIX}"


class S3Store(Store):
    """It reads a stack's head once, and again whenever it takes the stack's lock."""

    is_service = True

    def __init__(self, address: str) -> None:
        self._bucket = Bucket(address)
        self._seen: dict[str, _Seen] = {}
        self._locks: dict[str, ExpiringLock] = {}

    @property
    def label(self) -> str:
        return self._bucket.label

    def owners(self) -> list[str]:
        names = self._bucket.names(_HEADS)
        return sorted(unquote(name.removesuffix(_SUFFIX)) for name in names if name.endswith(_SUFFIX))

    @contextmanager
    def lock(self, owner: str) -> Iterator[None]:
        lock = ExpiringLock(self._bucket, f"locks/{quote(owner, safe='')}{_SUFFIX}")
        if not lock.acquire():
            raise locked_elsewhere(owner)
        self._locks[owner] = lock
        try:
            self._seen[owner] = self._read_head(owner)
            yield
        finally:
            self._locks.pop(owner, None)
            lock.release()

    def state(self, owner: str) -> State:
        return self._copy(self._head(owner).state)

    def save(self, owner: str, state: State, *events: Event) -> None:
        head = self._head(owner)
        pages, recent = list(head.pages), [*head.events, *map(self._copy, events)]
        while len(recent) >= EVENTS_PER_PAGE:
            pages.append(self._write_page(owner, recent[:EVENTS_PER_PAGE]))
            del recent[:EVENTS_PER_PAGE]
        self._commit(owner, state=self._copy(state), pages=pages, events=recent)

    def events(self, owner: str, limit: int | None = None) -> list[Event]:
        try:
            return self._events(owner, limit)
        except VarsmithError:
            if owner in self._locks:
                raise
            self._seen.pop(owner, None)  # `rekey` may have replaced the pages since the head was read
            return self._events(owner, limit)

    def add(self, owner: str, version: Version) -> None:
        digests = self._head(owner).digests
        if version.number in digests:
            raise self._overtaken(owner)
        self.replace(owner, version)
        self._commit(owner, digests=digests | {version.number: version.digest})

    def replace(self, owner: str, version: Version) -> None:
        self._require_lock(owner)
        self._bucket.overwrite(_version_key(owner, version.number, version.digest), msgspec.json.encode(version))

    def rewrite_events(self, owner: str, rewrite: Callable[[Event], Event]) -> None:
        head, pages = self._head(owner), []
        for name in head.pages:
            events = self._page(owner, name)
            rewritten = list(map(rewrite, events))
            pages.append(name if rewritten == events else self._write_page(owner, rewritten))
        recent = list(map(rewrite, head.events))
        if (pages, recent) != (head.pages, head.events):
            self._commit(owner, pages=pages, events=recent)
        self._sweep(owner)

    def numbered(self, owner: str, number: int) -> Version | None:
        digest = self._head(owner).digests.get(number)
        return self._named_record(_version_key(owner, number, digest), Version) if digest else None

    def numbers(self, owner: str, digest_prefix: str = "", limit: int | None = None) -> list[int]:
        digests = self._head(owner).digests
        found = (number for number, digest in digests.items() if digest.startswith(digest_prefix))
        return sorted(found, reverse=True)[:limit]

    def close(self) -> None:
        self._bucket.close()

    def _head(self, owner: str) -> _Head:
        return (self._seen.get(owner) or self._seen.setdefault(owner, self._read_head(owner))).head

    def _read_head(self, owner: str) -> _Seen:
        stored = self._bucket.get(_head_key(owner))
        if stored is None:
            return _Seen(_Head(format=FORMAT), None)
        self.check_format(self.decode(stored.content, _Stamp).format)
        return _Seen(self.decode(stored.content, _Head), stored.etag)

    def _commit(self, owner: str, **fields: object) -> None:
        self._require_lock(owner)
        seen = self._seen.pop(owner)  # if the write fails, nobody knows what is there
        head = structs.replace(seen.head, write=secrets.token_hex(8), **fields)
        etag = self._bucket.put(_head_key(owner), msgspec.json.encode(head), seen.etag)
        if etag is None:
            raise self._overtaken(owner)
        self._seen[owner] = _Seen(head, etag)

    def _require_lock(self, owner: str) -> None:
        if (lock := self._locks.get(owner)) and not lock.is_held():
            raise self._overtaken(owner)

    def _overtaken(self, owner: str) -> VarsmithError:
        hint = "This one's lock ran out, as after a long pause or a lost connection. Plan again."
        return failure("locked", f"another process has taken over {owner} in {self.label}", hint=hint)

    def _events(self, owner: str, limit: int | None) -> list[Event]:
        head = self._head(owner)
        events = head.events[::-1]
        for name in reversed(head.pages):
            if limit and len(events) >= limit:
                break
            events += reversed(self._page(owner, name))
        return events[:limit]

    def _page(self, owner: str, name: str) -> list[Event]:
        return self._named_record(_page_key(owner, name), _Page).events

    def _write_page(self, owner: str, events: Sequence[Event]) -> str:
        name = secrets.token_hex(8)
        self._bucket.overwrite(_page_key(owner, name), msgspec.json.encode(_Page(events=list(events))))
        return name

    def _named_record(self, key: str, record: type[_R]) -> _R:
        if (stored := self._bucket.get(key)) is None:
            raise self.damaged(f"{key} is missing")
        return self.decode(stored.content, record)

    def _sweep(self, owner: str) -> None:
        """Deletes the replaced pages and what dead writers left, so that nothing stays sealed under an old key."""
        head = self._head(owner)
        named = {_page_key(owner, name) for name in head.pages}
        named |= {_version_key(owner, number, digest) for number, digest in head.digests.items()}
        listed = [_folder(owner) + name for name in self._bucket.names(_folder(owner))]
        unnamed = [key for key in listed if key not in named]
        if unnamed and head.digests:  # without a head, they may be all that is left of a history
            self._commit(owner)  # proves that the head was still the latest when they were listed
            for key in unnamed:
                self._require_lock(owner)
                self._bucket.delete(key)

    def _copy(self, record: _R) -> _R:
        return self.decode(msgspec.json.encode(record), type(record))
