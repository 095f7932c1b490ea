"""The JSON of Slurm's commands, from 22.05 on, read piece by piece as it arrives.

A job takes several KB, of which some twenty fields matter. So the list is cut between entries, each piece is decoded
into small records, and the reply is never held whole. A cut is made where an object of a list starts with the same
key as the first entry. That cannot be inside a string, where the key's quotes would be escaped.
"""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from federator.formats.text import printable
from federator.formats.units import format_size

MAX_ENTRY_BYTES = 64 * 1024 * 1024  # a job lists each core of each of its nodes
MAX_ENTRIES = 250_000
PIECE_BYTES = 32 * 1024

_HEAD_BYTES = 64 * 1024
_BETWEEN_ENTRIES = re.compile(rb"(?<=\})\s*,\s*(\{)\s*\Z")


class Wrapped(msgspec.Struct, frozen=True, gc=False):
    """How newer versions write a number that may be missing."""

    set: bool = False
    infinite: bool = False
    number: int = 0


Number = int | Wrapped | None
Words = str | tuple[str, ...] | None


def number_of(value: Number) -> int | None:
    if isinstance(value, Wrapped):
        return value.number if value.set and not value.infinite else None
    return value


def words_of(value: Words) -> tuple[str, ...]:
    """Older versions join with commas what newer ones list."""
    return tuple(filter(None, value.split(",") if isinstance(value, str) else value or ()))


class NodeEntry(msgspec.Struct, frozen=True, gc=False):
    name: str
    state: Words
    state_flags: Words = None
    hostname: str | None = None
    address: str | None = None
    reason: str | None = None
    reason_set_by_user: str | None = None
    reason_changed_at: Number = None
    boot_time: Number = None
    partitions: Words = None
    features: Words = None
    gres: str | None = None


class JobEntry(msgspec.Struct, frozen=True, gc=False):
    job_id: int
    job_state: Words
    name: str | None = None
    user_name: str | None = None
    user_id: int | None = None
    account: str | None = None
    start_time: Number = None
    end_time: Number = None
    restart_cnt: int | None = None
    array_job_id: Number = None
    array_task_id: Number = None
    het_job_id: Number = None
    het_job_offset: Number = None
    nodes: str | None = None
    failed_node: str | None = None
    gres_detail: tuple[str | None, ...] | None = None
    tres_alloc_str: str | None = None
    tres_per_job: str | None = None
    tres_per_node: str | None = None
    tres_per_socket: str | None = None
    tres_per_task: str | None = None


class Unreadable(msgspec.Struct):
    """An entry that has a field of an unknown shape, with what says which entry it is."""

    job_id: int = 0
    name: str | None = None
    cause: str = ""


class _Error(msgspec.Struct):
    error: str | None = None
    description: str | None = None


class _Envelope(msgspec.Struct):
    errors: list[_Error] | None = None
    jobs: list[msgspec.Raw] | None = None
    nodes: list[msgspec.Raw] | None = None


class SlurmError(ValueError):
    """The reply is well formed, and says that the request failed."""


R = TypeVar("R", NodeEntry, JobEntry)


class SlurmReply(Generic[R]):
    """Its methods raise ValueError."""

    def __init__(self, key: str, record: type[R], wanted: Callable[[R], bool]) -> None:
        self.records: list[R] = []
        self.unreadable: list[Unreadable] = []
        self._key = key
        self._wanted: Callable[[R], bool] = wanted
        self._one: msgspec.json.Decoder[R] = msgspec.json.Decoder(record)
        self._many: msgspec.json.Decoder[list[R]] = msgspec.json.Decoder(list[record])  # type: ignore[valid-type]
        self._start = re.compile(rb'"%b"\s*:\s*(\[)\s*\{\s*("\w+")' % key.encode())
        self._head = self._first_key = b""  # the text before the list, and its first entry's first key
        self._buffer = bytearray()  # once those are known, a bracket and the entries that are not yet read
        self._searched = 0
        self._entries = 0

    def feed(self, data: bytes) -> None:
        buffer = self._buffer
        buffer += data
        if len(buffer) < self._searched + PIECE_BYTES:
            return
        if not self._head:
            self._take_head()
        if self._head:
            self._cut()
        if len(buffer) > MAX_ENTRY_BYTES:
            raise ValueError(f"one entry is larger than the limit of {format_size(MAX_ENTRY_BYTES)}")
        self._searched = len(buffer)

    def finish(self) -> None:
        envelope = _decode(msgspec.json.Decoder(_Envelope), (self._head + self._buffer).decode(errors="replace"))
        self._buffer = bytearray()
        # With slurmctld down, 22.05 prints an empty list and ends with status 0. Only `errors` tells.
        for each in envelope.errors or ():
            raise SlurmError(printable(": ".join(filter(None, (each.description, each.error)))[:200]))
        if (entries := getattr(envelope, self._key)) is None:
            raise ValueError(f"it has no list of {self._key}")
        self._add_each(entries)

    def _take_head(self) -> None:
        text = bytes(self._buffer[:_HEAD_BYTES])
        if not text.lstrip().startswith(b"{"):
            raise ValueError("it is not a JSON object")
        if start := self._start.search(text):
            self._head, self._first_key, self._searched = text[: start.start(1)], start[2], 0
            del self._buffer[: start.start(1)]

    def _cut(self) -> None:
        """Read and remove the entries that have arrived whole."""
        buffer, at = self._buffer, len(self._buffer)
        while (at := buffer.rfind(self._first_key, max(0, self._searched - len(self._first_key)), at)) >= 0:
            if gap := _BETWEEN_ENTRIES.search(buffer, max(0, at - 64), at):
                buffer[gap.start()] = ord("]")
                with memoryview(buffer) as whole, whole[: gap.start() + 1] as piece:  # a copy would cost as much again
                    self._add_piece(piece)
                buffer[: gap.start(1)] = b"["
                return

    def _add_piece(self, piece: memoryview) -> None:
        try:
            records = _decode(self._many, piece)
        except ValueError:  # perhaps in one entry only. A job's name, for one, need not be UTF-8.
            self._add_each(_decode(msgspec.json.Decoder(list[msgspec.Raw]), str(piece, errors="replace")))
        else:
            self._count(len(records))
            self.records += filter(self._wanted, records)

    def _count(self, entries: int) -> None:
        self._entries += entries
        if self._entries > MAX_ENTRIES:
            raise ValueError(f"it lists more than the limit of {MAX_ENTRIES:,} {self._key}")

    def _add_each(self, entries: list[msgspec.Raw]) -> None:
        self._count(len(entries))
        for entry in entries:
            try:
                self.records += filter(self._wanted, [self._one.decode(entry)])
            except msgspec.ValidationError as error:
                which = _decode(msgspec.json.Decoder(Unreadable), entry)
                self.unreadable.append(Unreadable(which.job_id, which.name, printable(str(error))))


T = TypeVar("T")


def _decode(decoder: "msgspec.json.Decoder[T]", text: str | memoryview | msgspec.Raw) -> T:
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(printable(str(error))) from None
