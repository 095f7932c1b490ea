"""`fleet.db`, in SQLite. Every method blocks.

The version is in `PRAGMA user_version`. Each table has a key, a JSON `record`, and a `time` that is NULL while its row
is in use. A row with a time is history, which is read only on demand. Each save is one transaction in SQLite's rollback
journal, so a kill at any moment leaves a file that opens. A file of an earlier version is read as it is, and is
migrated by the first save.
"""

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from federator.model.changes import HOSTS, PROGRESS, TABLES, Key, Stored, Table, Write
from federator.store import version_1, version_2
from federator.store.rows import VERSION, Row, decode, row_of, schema, stored_in
from federator.system.files import copy_file, describe, try_lock

T = TypeVar("T")

LOCK_SECONDS = 3.0  # an old process may still be on its way out
HISTORY_KEPT = 50_000  # rows of each table
_WRITE_FAILURES = {
    sqlite3.SQLITE_BUSY: "it is locked; close the program that is reading or writing it",
    # SQLite falls back to reading when it opens the file, and does not look at the permissions again.
    sqlite3.SQLITE_READONLY: "it is read-only; make it writable, then restart federator",
    sqlite3.SQLITE_READONLY_DBMOVED: "it was deleted, moved or replaced while in use; restart federator",
}


class StoreError(Exception):
    """Names the file, the cause and the remedy."""


class RefusedError(StoreError):
    """The file holds something that this process has not read, so it must never write to it."""


class Database:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "fleet.db"
        self._connection: sqlite3.Connection | None = None
        self._lock: int | None = None
        self._version = 0  # of the file; 0 while it is empty

    @property
    def needs_migration(self) -> bool:
        return 0 < self._version < VERSION

    def load(self) -> Stored:
        """Read the records that are in use, and write nothing. Raises RefusedError."""
        try:
            return stored_in(self._read(self._open()) if os.path.lexists(self.path) else ())
        except sqlite3.OperationalError as error:
            if not _code(error):  # its message would quote the stored text
                raise self.damaged("it holds text that is not UTF-8") from None
            if _code(error) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise self._refuse("is locked by another program", "Close that program") from None
            raise self._refuse(f"cannot be read ({error})", "Check it and its permissions, or move it aside") from None
        except OSError as error:
            raise self._refuse(f"cannot be read ({describe(error)})", "Check --data-dir") from None
        except (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError) as error:
            raise self.damaged(error) from None

    def save(self, writes: Iterable[Write]) -> None:
        """Store all of them or none. Raises StoreError, and then the file is as it was."""
        try:
            connection = self._connection or self._create()
            _hide_from_others(self.path)
            if self.needs_migration:  # the directory's lock keeps the file still meanwhile
                copy_file(self.path, self.path.with_name(f"{self.path.name}.v{self._version}"))
            connection.execute("BEGIN IMMEDIATE")
            if self._version < VERSION:
                _migrate(connection, self._version)
            _write(connection, map(row_of, writes))
            connection.execute("COMMIT")
            self._version = VERSION
        except (sqlite3.Error, OSError) as error:
            if self._connection:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
            if _code(error) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.damaged(error) from None
            cause = describe(error) if isinstance(error, OSError) else error
            advice = _WRITE_FAILURES.get(_code(error), f"{cause}; free space, or check --data-dir")
            raise StoreError(f"cannot write {self.path}: {advice}") from None

    def history(self, table: Table[T], since: float, until: float) -> list[T]:
        """The records that became history between those times, the oldest first. Raises StoreError."""
        return list(self._select(table, "time BETWEEN ? AND ? ORDER BY time", since, until))

    def newest(self, table: Table[T], since: float, containing: str) -> Iterator[T]:
        """The history since that time whose JSON has this text, the newest first. Raises StoreError."""
        return self._select(table, "time >= ? AND instr(record, ?) ORDER BY time DESC", since, containing)

    def lookup(self, table: Table[T], keys: Iterable[str]) -> list[T]:
        """The records of these keys, in use or not. Raises StoreError."""
        return [record for key in keys for record in self._select(table, "key = ?", key)]

    def keys_in_use(self) -> list[tuple[str, Key]]:
        """The table and the key of each row that is not history. Raises StoreError."""
        try:
            return [row[:2] for row in _in_use(self._connection, self._version)] if self._connection else []
        except sqlite3.Error as error:
            raise StoreError(f"cannot read {self.path}: {error}") from None

    def _select(self, table: Table[T], where: str, *values: object) -> Iterator[T]:
        if self._connection is None or self._version < 2:  # version 1 kept no history
            return
        try:
            for each in self._connection.execute(f"SELECT key, record, time FROM {table.name} WHERE {where}", values):
                row = Row(table.name, *each)
                text = (version_2.convert(row) if self._version == 2 else row).record
                if (record := decode(table, text or "")) is not None:
                    yield record
        except sqlite3.Error as error:
            raise StoreError(f"cannot read {self.path}: {error}") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        if self._lock is not None:
            os.close(self._lock)
        self._connection = self._lock = None

    def damaged(self, cause: object) -> RefusedError:
        return self._refuse(f"is damaged ({cause})", "Restore it, or move it aside to learn the fleet anew")

    def _create(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists() and self.path.stat().st_size:
            raise self._refuse("was made by another federator meanwhile", "Give each its own --data-dir")
        self.path.touch(0o600)
        return self._open()

    def _open(self) -> sqlite3.Connection:
        # The directory is locked, not the file, so that sqlite3 can still read or back up the file.
        if self._lock is None:
            self._lock = os.open(self.path.parent, os.O_RDONLY)
        deadline = time.monotonic() + LOCK_SECONDS
        while not try_lock(self._lock):
            if time.monotonic() > deadline:
                raise self._refuse("is in use by another federator", "Stop that one, or give each its own --data-dir")
            time.sleep(0.05)
        self._connection = sqlite3.connect(self.path, LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        return self._connection

    def _read(self, connection: sqlite3.Connection) -> Iterable[Row]:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            what = f"has schema version {version}, and this federator reads {VERSION}"
            raise self._refuse(what, "Upgrade federator, or move the file aside")
        if not version:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise self._refuse("is another program's database", "Move it aside, or change --data-dir")
            return ()
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        self._version = version
        return _in_use(connection, version)

    def _refuse(self, what: str, remedy: str) -> RefusedError:
        self.close()
        return RefusedError(
            f"{self.path} {what}. It is left untouched, and the fleet is remembered in memory only. "
            f"{remedy}, then restart federator"
        )


def _in_use(connection: sqlite3.Connection, version: int) -> Iterator[Row]:
    """The rows that are not history, as they are in the current version."""
    if version == 1:
        yield from version_1.convert(connection)
    for table in TABLES if version > 1 else ():
        if version > 2 or table is not PROGRESS:
            where = "" if table is HOSTS else "WHERE time IS NULL"  # version 2 gave departed hosts a time
            for each in connection.execute(f"SELECT key, record, time FROM {table.name} {where} ORDER BY key"):
                yield version_2.convert(Row(table.name, *each)) if version == 2 else Row(table.name, *each)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring an empty file, or one of an earlier version, to the current one, within the caller's transaction."""
    rows = list(version_1.convert(connection)) if version == 1 else []
    for statement in (*(version_1.DROP if version == 1 else ()), *(s for each in TABLES for s in schema(each.name))):
        connection.execute(statement)
    _write(connection, rows)
    for table in version_2.CHANGED_TABLES if version == 2 else ():
        for (key,) in connection.execute(
            f"SELECT key FROM {table}"
        ).fetchall():  # one at a time, as a file may be large
            old = connection.execute(f"SELECT key, record, time FROM {table} WHERE key = ?", (key,)).fetchone()
            connection.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
            new = version_2.convert(Row(table, *old))
            connection.execute(f"REPLACE INTO {new.table} VALUES (?, ?, ?)", new[1:])
    connection.execute(f"PRAGMA user_version = {VERSION}")


def _hide_from_others(path: Path) -> None:
    """Take away the access of users outside its group, as it holds job names. Earlier releases left it to the umask."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


def _write(connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
    """Write the rows, and drop the oldest history of each table that has grown."""
    grown = set()
    for table, key, record, ended in rows:
        if record is None:
            connection.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
        else:
            connection.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (key, record, ended))
        if ended is not None:
            grown.add(table)
    for table in grown:
        oldest_kept = f"SELECT time FROM {table} WHERE time IS NOT NULL ORDER BY time DESC LIMIT 1 OFFSET ?"
        connection.execute(f"DELETE FROM {table} WHERE time < ({oldest_kept})", (HISTORY_KEPT,))


def _code(error: Exception) -> int:
    """SQLite's extended result code, or 0 for an error that Python itself raised."""
    return getattr(error, "sqlite_errorcode", 0)
