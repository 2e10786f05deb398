"""A team's store: PostgreSQL, with advisory locks, which end with the connection that took them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from varsmith.core.versions.store import locked_elsewhere
from varsmith.language.problems import VarsmithError, failure
from varsmith.providers.common.sql import SqlStore, Statement


class PostgresStore(SqlStore):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._held: set[str] = set()  # one connection can take the same advisory lock twice
        try:
            settings: dict[str, Any] = conninfo_to_dict(url)
        except psycopg.Error:  # its message quotes the URL, password and all
            hint = "It looks like postgresql://user@host/database, with special characters percent-encoded."
            raise failure("store", "the store's URL cannot be read", hint=hint) from None
        if "@" in settings.get("host", "") + settings.get("port", "") + settings.get("dbname", ""):
            raise failure("store", "the store's URL cannot be read", hint="Percent-encode @ and / in its password.")
        self.label = f"the store postgresql://{settings.get('host', '')}/{settings.get('dbname', '')}"
        with self._errors():
            self._connection = psycopg.connect(
                **{"connect_timeout": 10, "tcp_user_timeout": 60_000, **settings}, autocommit=True
            )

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
            if statements[0][0].startswith("CREATE"):  # IF NOT EXISTS is not safe against a second runner
                self.query("SELECT pg_advisory_xact_lock(?)", _lock_number(""))
            for sql, parameters in statements:
                self._connection.execute(sql.replace("?", "%s"), parameters)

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
        self._connection.close()


def _lock_number(owner: str) -> int:
    return int.from_bytes(hashlib.sha256(f"varsmith {owner}".encode()).digest()[:8], signed=True)
