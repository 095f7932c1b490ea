"""The core's records as rows of `fleet.db`. msgspec is the one codec, and a record is JSON."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeVar

import msgspec

from federator.model.changes import EVENTS, HOSTS, TABLES, Key, Stored, Table, Write
from federator.model.timeline import Points

VERSION = 3
T = TypeVar("T")


class Row(NamedTuple):
    table: str
    key: Key
    record: str | None  # None deletes the row
    time: float | None = None  # when it became history


def schema(table: str) -> tuple[str, str]:
    return (
        f"CREATE TABLE IF NOT EXISTS {table} (key PRIMARY KEY, record TEXT NOT NULL, time REAL)",
        f"CREATE INDEX IF NOT EXISTS {table}_by_time ON {table} (time)",
    )


_encoder = msgspec.json.Encoder(enc_hook=list)  # for a timeline's points


def encode(record: object) -> str:
    return _encoder.encode(record).decode()


@cache
def _decoder(table: Table[T]) -> "msgspec.json.Decoder[T]":
    return msgspec.json.Decoder(table.kind, dec_hook=lambda _, numbers: Points.of(numbers))


def decode(table: Table[T], text: str) -> T | None:
    """None for a record that cannot be read, such as a later version's. It is passed over, and stays on disk."""
    try:
        record: T = _decoder(table).decode(text)
    except (msgspec.DecodeError, OverflowError):
        return None
    return record


def row_of(write: Write) -> Row:
    return Row(write.table.name, write.key, None if write.record is None else encode(write.record), write.ended)


def stored_in(rows: Iterable[Row]) -> Stored:
    """Raises ValueError for a host that cannot be read, since its cards and faults would be learned anew over it."""
    stored, tables = Stored(), {each.name: each for each in TABLES}
    for name, key, text, _ in rows:
        table = tables[name]
        if table is EVENTS:
            stored.last_event = max(stored.last_event, int(key))
        if (record := decode(table, text or "")) is not None:
            stored.rows[table][key] = record
        elif table is HOSTS:
            raise ValueError("a host's record is not valid")
    return stored
