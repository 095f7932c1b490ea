"""The inventory in SQLite. Every method blocks.

Schema version 1, in `PRAGMA user_version`:

    hosts(name, vendor, record)    the record is JSON, with the fields in records.py
    events(id, time, host, event, message, details)
    senders(name)                  hosts that push

Each save is one transaction in SQLite's rollback journal, so a kill at any moment leaves a file that opens.
"""

import fcntl
import os
import sqlite3
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from federator.fleet.findings import KINDS
from federator.fleet.inventory import EVENTS_KEPT, Stored
from federator.fleet.records import Event, Finding, HostKey, HostRecord, Link, Record
from federator.system.files import describe

VERSION = 1
LOCK_SECONDS = 3.0  # an old process may still be on its way out
_SCHEMA = f"""
BEGIN;
CREATE TABLE hosts (name TEXT, vendor TEXT, record TEXT NOT NULL, PRIMARY KEY (name, vendor));
CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL, host TEXT, event TEXT, message TEXT, details TEXT);
CREATE TABLE senders (name TEXT PRIMARY KEY);
PRAGMA user_version = {VERSION};
COMMIT;
"""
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


class Changes(NamedTuple):
    hosts: Sequence[tuple[str, str, str]]  # name, vendor, JSON
    erased: Collection[HostKey]
    events: Sequence[Event]
    senders: Collection[str] | None  # all of them, if any changed


class Store:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "fleet.db"
        self._connection: sqlite3.Connection | None = None
        self._lock: int | None = None

    def load(self) -> Stored:
        """Creates nothing. Raises RefusedError."""
        try:
            if not os.path.lexists(self.path):
                return Stored()
            return self._read(self._open())
        except sqlite3.OperationalError as error:
            if not _code(error):  # its message would quote the stored text
                raise self._damaged("it holds text that is not UTF-8") from None
            if _code(error) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise self._refuse("is locked by another program", "Close that program") from None
            raise self._refuse(f"cannot be read ({error})", "Check it and its permissions, or move it aside") from None
        except OSError as error:
            raise self._refuse(f"cannot be read ({describe(error)})", "Check --data-dir") from None
        except (sqlite3.Error, ValueError, TypeError, LookupError, AttributeError) as error:
            raise self._damaged(error) from None

    def save(self, changes: Changes) -> None:
        """Raises StoreError, and then none of the changes is stored."""
        try:
            connection = self._connection or self._create()
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(_SCHEMA)
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("DELETE FROM hosts WHERE name = ? AND vendor = ?", changes.erased)
            connection.executemany("REPLACE INTO hosts VALUES (?, ?, ?)", changes.hosts)
            rows = [
                (e.id, e.time, e.host, e.event, e.message, orjson.dumps(e.details).decode()) for e in changes.events
            ]
            connection.executemany("REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
            connection.execute("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", (EVENTS_KEPT,))
            if changes.senders is not None:
                connection.execute("DELETE FROM senders")
                connection.executemany("INSERT INTO senders VALUES (?)", [(name,) for name in changes.senders])
            connection.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            if self._connection:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
            if _code(error) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged(error) from None
            cause = describe(error) if isinstance(error, OSError) else error
            advice = _WRITE_FAILURES.get(_code(error), f"{cause}; free space, or check --data-dir")
            raise StoreError(f"cannot write {self.path}: {advice}") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        if self._lock is not None:
            os.close(self._lock)
        self._connection = self._lock = None

    def _create(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if self.path.exists() and self.path.stat().st_size:
            raise self._refuse("was made by another federator meanwhile", "Give each its own --data-dir")
        return self._open()

    def _open(self) -> sqlite3.Connection:
        # The directory is locked, not the file, so that sqlite3 can still read or back up the file.
        if self._lock is None:
            self._lock = os.open(self.path.parent, os.O_RDONLY)
        deadline = time.monotonic() + LOCK_SECONDS
        while not _try_lock(self._lock):
            if time.monotonic() > deadline:
                raise self._refuse("is in use by another federator", "Stop that one, or give each its own --data-dir")
            time.sleep(0.05)
        self._connection = sqlite3.connect(self.path, LOCK_SECONDS, isolation_level=None, check_same_thread=False)
        return self._connection

    def _read(self, connection: sqlite3.Connection) -> Stored:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            what = f"has schema version {version}, and this federator reads {VERSION}"
            raise self._refuse(what, "Upgrade federator, or move the file aside")
        if not version:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise self._refuse("is another program's database", "Move it aside, or change --data-dir")
            return Stored()
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        events = connection.execute("SELECT * FROM events ORDER BY id")
        return Stored(
            [_host(orjson.loads(text)) for (text,) in connection.execute("SELECT record FROM hosts")],
            [Event(*row[:5], orjson.loads(row[5])) for row in events],  # type: ignore[call-arg]
            [name for (name,) in connection.execute("SELECT name FROM senders")],
        )

    def _damaged(self, cause: object) -> RefusedError:
        return self._refuse(f"is damaged ({cause})", "Restore it, or move it aside to learn the fleet anew")

    def _refuse(self, what: str, remedy: str) -> RefusedError:
        self.close()
        return RefusedError(
            f"{self.path} {what}. It is left untouched, and the fleet is remembered in memory only. "
            f"{remedy}, then restart federator"
        )


def _code(error: Exception) -> int:
    """SQLite's extended result code, or 0 for an error that Python itself raised."""
    return getattr(error, "sqlite_errorcode", 0)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:  # a file system with no such locks, as some NFS mounts are
        return True
    return True


def _host(fields: dict[str, Any]) -> HostRecord:
    host = HostRecord(**fields)
    host.devices = [Record(**each) for each in fields["devices"]]
    host.links = {sys.intern(key): Link(**each) for key, each in fields["links"].items()}
    host.baselines = {sys.intern(key): float(count) or 0.0 for key, count in fields["baselines"].items()}
    host.findings = [Finding(**each) for each in fields["findings"] if KINDS[each["kind"]]]
    return host
