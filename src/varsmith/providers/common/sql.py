"""The SQL that the SQLite and PostgreSQL stores share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from threading import RLock
from typing import Any

import msgspec

from varsmith.core.versions.records import FORMAT, Event, Record, State, Version
from varsmith.core.versions.store import Store

Statement = tuple[str, Sequence[object]]
_SCHEMA = (
    "varsmith_format (number INTEGER PRIMARY KEY)",
    "varsmith_states (owner TEXT PRIMARY KEY, content TEXT NOT NULL)",
    "varsmith_events (owner TEXT, number INTEGER, content TEXT NOT NULL, PRIMARY KEY (owner, number))",
    "varsmith_versions (owner TEXT, number INTEGER, digest TEXT NOT NULL, content TEXT NOT NULL,"
    " PRIMARY KEY (owner, number), UNIQUE (owner, digest))",
)
_ALL = 2**31 - 1


class SqlStore(Store):
    def __init__(self) -> None:
        self.mutex = RLock()  # one connection serves every thread
        self._ready = False

    @abstractmethod
    def has_tables(self) -> bool: ...

    @abstractmethod
    def query(self, sql: str, *parameters: object) -> list[Any]: ...

    @abstractmethod
    def transact(self, statements: list[Statement]) -> None: ...

    def lock_for_creation(self) -> list[Statement]:
        """What must come first in the transaction that makes the tables."""
        return []

    def _exists(self) -> bool:
        if not self._ready and self.has_tables():
            formats = [number for (number,) in self.query("SELECT number FROM varsmith_format")]
            self.check_format(max(formats, default=0))
            self._ready = True
        return self._ready

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        with self.mutex:
            return self.query(sql, *parameters) if self._exists() else []

    def _column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._rows(sql, *parameters)]

    def _write(self, statements: list[Statement]) -> None:
        with self.mutex:
            if not self._exists():
                tables: list[Statement] = [(f"CREATE TABLE IF NOT EXISTS {table}", ()) for table in _SCHEMA]
                stamp = ("INSERT INTO varsmith_format VALUES (?) ON CONFLICT DO NOTHING", (FORMAT,))
                self.transact([*self.lock_for_creation(), *tables, stamp])
            self.transact(statements)

    def owners(self) -> list[str]:
        return sorted(self._column("SELECT owner FROM varsmith_states UNION SELECT owner FROM varsmith_versions"))

    def state(self, owner: str) -> State:
        found = self._column("SELECT content FROM varsmith_states WHERE owner = ?", owner)
        return self.decode(found[0], State) if found else State()

    def save(self, owner: str, state: State, *events: Event) -> None:
        upsert = (
            "INSERT INTO varsmith_states VALUES (?, ?) ON CONFLICT (owner) DO UPDATE SET content = excluded.content"
        )
        append = (
            "INSERT INTO varsmith_events SELECT ?, COALESCE(MAX(number), 0) + 1, ? FROM varsmith_events WHERE owner = ?"
        )
        self._write([(upsert, (owner, _text(state))), *((append, (owner, _text(event), owner)) for event in events)])

    def events(self, owner: str, limit: int | None = None) -> list[Event]:
        sql = "SELECT content FROM varsmith_events WHERE owner = ? ORDER BY number DESC LIMIT ?"
        return [self.decode(content, Event) for content in self._column(sql, owner, limit or _ALL)]

    def add(self, owner: str, version: Version) -> None:
        row = (owner, version.number, version.digest, _text(version))
        self._write([("INSERT INTO varsmith_versions VALUES (?, ?, ?, ?)", row)])

    def replace(self, owner: str, version: Version) -> None:
        sql = "UPDATE varsmith_versions SET content = ? WHERE owner = ? AND number = ?"
        self._write([(sql, (_text(version), owner, version.number))])

    def rewrite_events(self, owner: str, rewrite: Callable[[Event], Event]) -> None:
        update = "UPDATE varsmith_events SET content = ? WHERE owner = ? AND number = ?"
        statements: list[Statement] = []
        for number, content in self._rows("SELECT number, content FROM varsmith_events WHERE owner = ?", owner):
            event = self.decode(content, Event)
            if (rewritten := rewrite(event)) != event:
                statements.append((update, (_text(rewritten), owner, number)))
        if statements:
            self._write(statements)

    def numbered(self, owner: str, number: int) -> Version | None:
        found = self._column("SELECT content FROM varsmith_versions WHERE owner = ? AND number = ?", owner, number)
        return self.decode(found[0], Version) if found else None

    def numbers(self, owner: str, digest_prefix: str = "", limit: int | None = None) -> list[int]:
        if not digest_prefix:
            sql = "SELECT number FROM varsmith_versions WHERE owner = ? ORDER BY number DESC LIMIT ?"
            return self._column(sql, owner, limit or _ALL)
        # A range, and no ORDER BY, so that the digest's index is used however long the history is.
        sql = "SELECT number FROM varsmith_versions WHERE owner = ? AND digest BETWEEN ? AND ?"
        return sorted(self._column(sql, owner, digest_prefix, digest_prefix.ljust(64, "f")), reverse=True)[:limit]


def _text(record: Record) -> str:
    return msgspec.json.encode(record).decode()
