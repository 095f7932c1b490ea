"""`fleet.db`, in SQLite. Every method blocks.

The version is in `PRAGMA user_version`. Each table of version 2 has a key, a JSON `record`, and a `time` that is NULL
while its row is in use. A row with a time is history, which is read only on demand. So is a departed host, whose
time says when it must be looked at again. Each save is one transaction in SQLite's rollback journal, so a kill at any
moment leaves a file that opens.
"""

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from federator.store import version_1
from federator.store.rows import SCHEMA, TABLES, VERSION, Row
from federator.system.files import describe, try_lock

LOCK_SECONDS = 3.0  # an old process may still be on its way out
HISTORY_KEPT = 50_000  # rows of each table
_FIELD = "CASE WHEN json_valid(record) THEN json_extract(record, '$.{}') END"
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
        self._converted: Sequence[Row] | None = None  # a version 1 file's rows, until they are written

    @property
    def needs_migration(self) -> bool:
        return self._converted is not None

    def load(self) -> Sequence[Row]:
        """The rows that are in use, and the clues of each departed host. Raises RefusedError.

        It writes nothing, even to a file of version 1.
        """
        try:
            return self._read(self._open()) if os.path.lexists(self.path) else ()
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

    def save(self, rows: Iterable[Row]) -> None:
        """The first save to a file of version 1 migrates it. Raises StoreError, and then the file is as it was."""
        try:
            connection = self._connection or self._create()
            _hide_from_others(self.path)
            if self._converted is not None:
                version_1.keep_copy(self.path)
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("PRAGMA user_version").fetchone()[0] < VERSION:
                for statement in (*(version_1.DROP if self._converted is not None else ()), *SCHEMA):
                    connection.execute(statement)
                _write(connection, self._converted or ())
            _write(connection, rows)
            connection.execute("COMMIT")
            self._converted = None
        except (sqlite3.Error, OSError) as error:
            if self._connection:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
            if _code(error) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self.damaged(error) from None
            cause = describe(error) if isinstance(error, OSError) else error
            advice = _WRITE_FAILURES.get(_code(error), f"{cause}; free space, or check --data-dir")
            raise StoreError(f"cannot write {self.path}: {advice}") from None

    def history(self, table: str, since: float, until: float) -> list[str]:
        """The records that became history between those times, the oldest first. Raises StoreError."""
        return list(self._select(f"SELECT record FROM {table} WHERE time BETWEEN ? AND ? ORDER BY time", since, until))

    def newest(self, table: str, since: float, containing: str) -> Iterator[str]:
        """The history since that time whose JSON has this text, the newest first. Raises StoreError."""
        where = "time >= ? AND instr(record, ?) ORDER BY time DESC"
        return self._select(f"SELECT record FROM {table} WHERE {where}", since, containing)

    def lookup(self, table: str, keys: Iterable[str]) -> list[str]:
        """Raises StoreError."""
        return [record for key in keys for record in self._select(f"SELECT record FROM {table} WHERE key = ?", key)]

    def departed(self, after: str, containing: str, limit: int) -> list[tuple[str, str]]:
        """By id, with their records, those whose JSON in lower case has this text. Raises StoreError."""
        where = "key > ? AND +time IS NOT NULL AND instr(lower(record), ?) ORDER BY key LIMIT ?"
        return list(self._rows(f"SELECT key, record FROM hosts WHERE {where}", after, containing, limit))

    def departed_due(self, time: float) -> list[str]:
        """Their ids. Raises StoreError."""
        return list(self._select("SELECT key FROM hosts WHERE time <= ?", time))

    def findings_of_departed(self, ids: Sequence[str] = ()) -> Iterator[str]:
        """Of those hosts, or of all. Raises StoreError."""
        hosts = ",".join("?" * len(ids)) or "SELECT key FROM hosts WHERE time IS NOT NULL"
        where = f"time IS NULL AND {_FIELD.format('host_id')} IN ({hosts})"
        return self._select(f"SELECT record FROM findings WHERE {where}", *ids)

    def keys_in_use(self) -> list[tuple[str, str | int]]:
        """With their tables, and with the departed hosts. Raises StoreError."""
        parts = (f"SELECT '{table}', key FROM {table}" + " WHERE time IS NULL" * (table != "hosts") for table in TABLES)
        return [*(row[:2] for row in self._converted or ()), *self._rows(" UNION ALL ".join(parts))]

    def _select(self, query: str, *values: object) -> Iterator[str]:
        return (text for (text,) in self._rows(query, *values))

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        if self._connection is None or self.needs_migration:
            return
        try:
            if self._connection.execute("PRAGMA user_version").fetchone()[0]:
                yield from self._connection.execute(query, values)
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

    def _read(self, connection: sqlite3.Connection) -> Sequence[Row]:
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
        if version == 1:
            self._converted = list(version_1.convert(connection))
            return self._converted
        query = "SELECT key, record FROM {} WHERE time IS NULL ORDER BY key"
        rows = [Row(table, *row) for table in TABLES for row in connection.execute(query.format(table))]
        departed = f"SELECT key, {_FIELD.format('clues')}, time FROM hosts WHERE +time IS NOT NULL"
        return rows + [Row("hosts", *row) for row in connection.execute(departed)]

    def _refuse(self, what: str, remedy: str) -> RefusedError:
        self.close()
        return RefusedError(
            f"{self.path} {what}. It is left untouched, and the fleet is remembered in memory only. "
            f"{remedy}, then restart federator"
        )


def _hide_from_others(path: Path) -> None:
    """Take away the access of users outside its group, as it holds job names. Earlier releases left it to the umask."""
    with suppress(OSError):
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


def _write(connection: sqlite3.Connection, rows: Iterable[Row]) -> None:
    """Each row is let go once it is written."""
    grown = set()
    for table, key, record, ended in rows:
        if record is None:
            connection.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
        else:
            connection.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", (key, record, ended))
        if ended is not None:
            grown.add(table)
    for table in grown - {"hosts"}:
        oldest_kept = f"SELECT time FROM {table} WHERE time IS NOT NULL ORDER BY time DESC LIMIT 1 OFFSET ?"
        connection.execute(f"DELETE FROM {table} WHERE time < ({oldest_kept})", (HISTORY_KEPT,))


def _code(error: Exception) -> int:
    """SQLite's extended result code, or 0 for an error that Python itself raised."""
    return getattr(error, "sqlite_errorcode", 0)
