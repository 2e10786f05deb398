"""The default store: one SQLite file."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from varsmith.core.versions.store import locked_elsewhere
from varsmith.language.places import display_path, real_path
from varsmith.language.problems import failure
from varsmith.model.files.reading import file_failure
from varsmith.model.files.writing import make_ignored_folder
from varsmith.providers.common.sql import SqlStore, Statement

FOLDER = ".varsmith"


class SqliteStore(SqlStore):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self._locks_folder = Path(f"{path}.locks")
        self._connection: sqlite3.Connection | None = None

    @property
    def label(self) -> str:
        return f"the store {display_path(self.path)}"

    def own_files(self) -> frozenset[Path]:
        journal = Path(f"{self.path}-journal")
        return frozenset(map(real_path, (self.path, journal, self._locks_folder)))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as cause:
            lacks_our_tables = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
            if type(cause) is sqlite3.DatabaseError or lacks_our_tables:
                raise self.damaged(str(cause)) from None
            raise failure("store", f"cannot use {self.label}: {cause}") from None
        except OSError as cause:
            raise file_failure("write", self.path, cause) from None

    def _prepare_folder(self) -> None:
        if self.path.parent.name == FOLDER:
            make_ignored_folder(self.path.parent)
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self.path.exists():
                self._prepare_folder()
                self.path.touch(0o600)
            self._connection = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
            self._connection.execute("PRAGMA secure_delete = ON")  # what `rekey` replaces must not linger in the file
        return self._connection

    def has_tables(self) -> bool:
        return self.path.exists() and bool(self.query("SELECT 1 FROM sqlite_master WHERE name = 'varsmith_format'"))

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._errors():
            return self._connect().execute(sql, parameters).fetchall()

    def transact(self, statements: list[Statement]) -> None:
        with self._errors(), self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            for sql, parameters in statements:
                connection.execute(sql, parameters)

    @contextmanager
    def lock(self, owner: str) -> Iterator[None]:
        """An empty database for each stack, held open: SQLite's own locking works on every system."""
        name = hashlib.sha256(owner.encode()).hexdigest()[:24]
        with self._errors():
            self._prepare_folder()
            self._locks_folder.mkdir(exist_ok=True)
            connection = sqlite3.connect(self._locks_folder / name, timeout=0)
        with closing(connection):
            with self._errors():
                try:
                    connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                except sqlite3.OperationalError as cause:
                    if cause.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                        raise locked_elsewhere(owner) from None
                    raise
            yield

    def close(self) -> None:
        if self._connection:
            self._connection.close()
