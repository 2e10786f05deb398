"""A team's store: PostgreSQL, with advisory locks, which end with the connection that took them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from varsmith.core.versions.store import locked_elsewhere
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.cache import Cache
from varsmith.providers.common.sql import SqlStore, Statement


class PostgresStore(SqlStore):
    is_service = True

    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        self._held: set[str] = set()  # one connection can take the same advisory lock twice
        self._connections: Cache[None, psycopg.Connection[Any]] = Cache()  # the only one, or why there is none
        self._cleanup = ExitStack()

    @property
    def label(self) -> str:
        return f"the store postgresql://{self._settings.get('host', '')}/{self._settings.get('dbname', '')}"

    @cached_property
    def _settings(self) -> dict[str, Any]:
        try:
            settings: dict[str, Any] = conninfo_to_dict(self._url)
        except psycopg.Error:  # its message quotes the URL, password and all
            hint = "It looks like postgresql://user@host/database, with special characters percent-encoded."
            raise failure("store", "the store's URL cannot be read", hint=hint) from None
        if "@" in settings.get("host", "") + settings.get("port", "") + settings.get("dbname", ""):
            raise failure("store", "the store's URL cannot be read", hint="Percent-encode @ and / in its password.")
        return {"connect_timeout": 10, "tcp_user_timeout": 60_000, **settings}

    @property
    def _connection(self) -> psycopg.Connection[Any]:
        return self._connections.get(None, self._connect)

    def _connect(self) -> psycopg.Connection[Any]:
        with self._errors():
            connection = psycopg.connect(**self._settings, autocommit=True)
        self._cleanup.callback(connection.close)
        return connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as cause:
            raise failure("store", f"cannot use {self.label}: {str(cause).splitlines()[0]}") from None

    def has_tables(self) -> bool:
        return bool(self.query("SELECT to_regclass('varsmith_format')")[0][0])

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self.mutex, self._errors():
            return self._connection.execute(sql.replace("?", "%s"), parameters).fetchall()

    def transact(self, statements: list[Statement]) -> None:
        with self._errors(), self._connection.transaction():
            for sql, parameters in statements:
                self._connection.execute(sql.replace("?", "%s"), parameters)

    def lock_for_creation(self) -> list[Statement]:
        """IF NOT EXISTS is not safe against a second runner."""
        return [("SELECT pg_advisory_xact_lock(?)", (_lock_number(""),))]

    @contextmanager
    def lock(self, owner: str) -> Iterator[None]:
        with self.mutex:
            if owner in self._held or not self.query("SELECT pg_try_advisory_lock(?)", _lock_number(owner))[0][0]:
                raise locked_elsewhere(owner)
            self._held.add(owner)
        try:
            yield
        finally:
            self._held.discard(owner)
            with suppress(VarsmithError):  # a lost connection has let go already
                self.query("SELECT pg_advisory_unlock(?)", _lock_number(owner))

    def close(self) -> None:
        self._cleanup.close()


def _lock_number(owner: str) -> int:
    return int.from_bytes(hashlib.sha256(f"varsmith {owner}".encode()).digest()[:8], signed=True)
