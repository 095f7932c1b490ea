"""The files of one receiver's queue. Every method blocks.

A file is named `<number>.v1` and holds records, oldest first. A record is, in little-endian order:

    "FRW1"; the payload's size (4 bytes); samples (4); the newest time (8); the payload's XXH3 (8);
    the XXH3 of those 28 bytes (8); one byte that is overwritten with "S" once it is sent; the payload.

The payload is a batch's requests, each as its size (4), its samples (4) and its body. After damage, reading
goes on at the next record whose header is sound.
"""

import errno
import os
import struct
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_64_digest

from federator.outputs.remote_write.protocol import Request
from federator.outputs.remote_write.status import Losses, Reason
from federator.system.files import replace_file

SUFFIX = ".v1"
NAME_FILE = "name"
_MAGIC, _SENT = b"FRW1", b"S"
_FIELDS = struct.Struct("<4sIIq8s")
_HEADER_BYTES = _FIELDS.size + 8 + 1
_REQUEST = struct.Struct("<II")
_FILE_BYTES = 4 * 1024 * 1024


@dataclass(slots=True, eq=False)
class _File:
    path: Path
    size: int = 0
    samples: int = 0  # that are not sent
    time: int = 0  # of the first record that is not sent
    offset: int = 0  # all records before it are sent


@dataclass(slots=True, eq=False)
class Batch:
    """Requests that have no series in common."""

    requests: list[Request]
    time: int  # of its newest sample, in milliseconds
    place: tuple[_File, int, int] | None = None  # on disk: its file, start and end

    @property
    def samples(self) -> int:
        return sum(each.samples for each in self.requests)

    @property
    def size(self) -> int:
        return sum(len(each.body) for each in self.requests)


class _Record(NamedTuple):
    start: int
    end: int
    samples: int
    time: int
    digest: bytes
    sent: bool


class Backlog(NamedTuple):
    size: int = 0
    samples: int = 0
    oldest: int = 0


class DiskQueue:
    def __init__(self, directory: Path, name: str, losses: Losses) -> None:
        self.directory = directory
        self.backlog = Backlog()  # may be read from any thread
        self.newest = 0  # of the times found by `open`
        self._name = name
        self._losses = losses
        self._files: deque[_File] = deque()
        self._appending: _File | None = None  # never a file of an earlier process, whose end may be torn
        self._number = 0
        self._lock = threading.Lock()  # a call goes on in its thread after its task is cancelled

    def open(self) -> None:
        """Find what an earlier process left. Raises OSError."""
        with self._lock:
            files: deque[_File] = deque()
            for path in _queue_files(self.directory):
                self._number = max(self._number, int(path.stem))
                with path.open("rb", buffering=0) as stream:
                    records = [each for each in _records(stream, 0) if not each.sent]
                times = [each.time for each in records] or [0]
                files.append(_File(path, path.stat().st_size, sum(each.samples for each in records), times[0]))
                self.newest = max(self.newest, *times)
            self._files = files
            self._count()

    def append(self, batch: Batch, limit: int) -> None:
        """The oldest files go to keep the queue within the limit. Raises OSError."""
        payload = b"".join([_REQUEST.pack(len(body), samples) + body for body, samples in batch.requests])
        fields = _FIELDS.pack(_MAGIC, len(payload), batch.samples, batch.time, xxh3_64_digest(payload))
        record = fields + xxh3_64_digest(fields) + b"-" + payload
        with self._lock:
            if batch.place:  # by a call whose task was cancelled
                return
            while self._files and self.backlog.size + len(record) > limit:
                self._losses.drop(Reason.QUEUE_FULL, self._files[0].samples)
                self._remove_oldest()
            file = self._appending
            if file is None or file.size + len(record) > min(_FILE_BYTES, limit // 8):
                replace_file(self.directory / NAME_FILE, self._name.encode(), 0o600)
                file = _File(self.directory / f"{self._number + 1:012}{SUFFIX}", time=batch.time)
            _write(file, record)
            if file is not self._appending:
                self._files.append(file)
                self._appending, self._number = file, self._number + 1
            batch.place = file, file.size, file.size + len(record)
            file.size, file.samples = file.size + len(record), file.samples + batch.samples
            self._count()

    def probe(self) -> None:
        """Raises OSError unless there is room for a file."""
        path = self.directory / "probe"
        replace_file(path, bytes(_FILE_BYTES // 8), 0o600)
        path.unlink()

    def holds(self, batch: Batch) -> bool:
        """This one does not block."""
        return batch.place is not None and batch.place[0].offset == batch.place[1] < batch.place[0].size

    def first(self) -> Batch | None:
        """The oldest batch that is not sent. Raises OSError."""
        with self._lock:
            while self._files:
                file = self._files[0]
                try:
                    with file.path.open("rb", buffering=0) as stream:
                        if batch := self._read(file, stream):
                            self._count()
                            return batch
                except OSError as error:
                    if error.errno not in (errno.ENOENT, errno.EIO):  # others may pass, such as too many open files
                        raise
                self._losses.damaged(file.size - file.offset, file.samples)
                self._remove_oldest()
            return None

    def remove(self, batch: Batch) -> None:
        """Note that it is sent, since a store refuses what comes again after newer samples. Raises OSError."""
        with self._lock:
            if batch.place and self.holds(batch):
                file, start, end = batch.place
                file.offset, file.samples = end, file.samples - batch.samples
                if file.offset == file.size:
                    self._remove_oldest()
                    return
                self._count()
                with suppress(FileNotFoundError), file.path.open("r+b", buffering=0) as stream:
                    os.pwrite(stream.fileno(), _SENT, start + _HEADER_BYTES - 1)

    def _read(self, file: _File, stream: BinaryIO) -> Batch | None:
        for record in _records(stream, file.offset):
            self._losses.damaged(record.start - file.offset, 0)
            file.offset = record.start
            if not record.sent:
                start = record.start + _HEADER_BYTES
                payload = os.pread(stream.fileno(), record.end - start, start)
                if xxh3_64_digest(payload) == record.digest:
                    file.time = record.time
                    return Batch(list(_requests(payload)), record.time, (file, record.start, record.end))
                self._losses.damaged(record.end - record.start, record.samples)
                file.samples -= record.samples
            file.offset = record.end
        return None

    def _remove_oldest(self) -> None:
        file = self._files.popleft()
        file.offset = file.size
        if file is self._appending:
            self._appending = None
        self._count()
        file.path.unlink(missing_ok=True)

    def _count(self) -> None:
        files = self._files
        oldest = next((each.time for each in files if each.time), 0)
        self.backlog = Backlog(sum(each.size for each in files), sum(each.samples for each in files), oldest)


def _write(file: _File, record: bytes) -> None:
    """Whole or not at all."""
    descriptor = os.open(file.path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        written = 0
        while written < len(record):
            written += os.pwrite(descriptor, record[written:], file.size + written)
        os.fsync(descriptor)
    except OSError:
        os.ftruncate(descriptor, file.size)
        raise
    finally:
        os.close(descriptor)


def _records(stream: BinaryIO, at: int) -> Iterator[_Record]:
    descriptor = stream.fileno()
    size = os.fstat(descriptor).st_size
    while len(header := os.pread(descriptor, _HEADER_BYTES, at)) == _HEADER_BYTES:
        magic, length, samples, time, digest = _FIELDS.unpack_from(header)
        if magic == _MAGIC and xxh3_64_digest(header[: _FIELDS.size]) == header[_FIELDS.size : -1]:
            end = min(at + _HEADER_BYTES + length, size)
            yield _Record(at, end, samples, time, digest, header.endswith(_SENT))
            at = end
        elif (skipped := os.pread(descriptor, size - at, at).find(_MAGIC, 1)) > 0:
            at += skipped
        else:
            return


def _requests(payload: bytes) -> Iterator[Request]:
    at = 0
    while at < len(payload):
        size, samples = _REQUEST.unpack_from(payload, at)
        at += _REQUEST.size + size
        yield Request(payload[at - size : at], samples)


def _queue_files(directory: Path) -> list[Path]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(path for path in directory.iterdir() if path.suffix == SUFFIX and path.stem.isdecimal())
    return []
