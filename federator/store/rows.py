"""The fleet's records as rows of `fleet.db`, version 2."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from pydantic import TypeAdapter, ValidationError

from federator.core.findings.journal import Stored, StoredFinding, Unsaved
from federator.core.inventory.records import HostRecord
from federator.model.findings import Event, Record

T = TypeVar("T")

VERSION = 2
TABLES = ("hosts", "findings", "events", "senders", "maintenance", "actions", "jobs", "charts", "ledger")
SCHEMA = (
    *(f"CREATE TABLE {table} (key PRIMARY KEY, record TEXT NOT NULL, time REAL)" for table in TABLES),
    *(f"CREATE INDEX {table}_by_time ON {table} (time)" for table in TABLES),
    f"PRAGMA user_version = {VERSION}",
)


class Row(NamedTuple):
    table: str
    key: str | int
    record: str | None  # JSON; None deletes the row
    time: float | None = None  # when it became history; for a departed host, when it is due


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(record: object) -> str:
    if isinstance(record, Record):  # what the adapter would give, in a fifth of the time
        return msgspec.json.encode(record).decode()
    kind: type = type(record)
    return _adapter(kind).dump_json(record, exclude_defaults=True).decode()


def decode(kind: type[T], texts: Iterable[str]) -> Iterator[T]:
    """Those that cannot be read, such as a later version's, are passed over and stay on disk."""
    plain: type = kind
    for text in texts:
        with suppress(ValidationError):
            yield _adapter(plain).validate_json(text)


def rows_of(unsaved: Unsaved) -> Iterator[Row]:
    for key, host in unsaved.hosts.items():
        yield Row("hosts", key, encode(host) if host else None, host.due if host else None)
    for key, stored in unsaved.findings.items():
        finding = stored.finding
        kept = stored.listed or finding.severity != "info"
        yield Row("findings", key, encode(stored) if kept else None, None if stored.listed else finding.ended)
    for number, event in unsaved.events.items():
        yield Row("events", number, encode(event) if event else None)
    for (table, key), (record, time) in unsaved.records.items():
        yield Row(table, key, None if record is None else encode(record), time)


def stored_in(rows: Iterable[Row]) -> Stored:
    """Raises ValueError for a host that cannot be read. A finding or an event that cannot be is only passed over."""
    stored = Stored()
    for table, key, record, time in rows:
        try:
            if table == "hosts" and time is not None:
                stored.departed.add(str(key), record or "")
            elif table == "hosts":
                stored.hosts.append(_adapter(HostRecord).validate_json(record or ""))
            elif table == "findings":
                stored.findings.append(_adapter(StoredFinding).validate_json(record or ""))
            elif table == "events":
                stored.last_event = max(stored.last_event, int(key))
                stored.events.append(_adapter(Event).validate_json(record or ""))
            else:
                stored.records[table][str(key)] = record or ""
        except ValidationError:
            if table == "hosts":
                raise ValueError("a host's record is not valid") from None
    return stored
