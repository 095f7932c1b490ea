"""The pieces of a `prometheus.WriteRequest`, in protobuf's wire format."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from cramjam import snappy
from numpy.typing import NDArray

from federator.formats.families import Family

STALE = 0x7FF0000000000002  # a signalling NaN, so it must never pass through a float
_TYPES = {"counter": 1, "gauge": 2, "histogram": 3, "summary": 5}
# A series' `samples` field. Its time is a varint of six bytes, which holds until the year 2109.
_SAMPLE = np.dtype([("start", "S3"), ("value", "<u8"), ("time_key", "u1"), ("time", "u1", 6)])
SAMPLE_BYTES = _SAMPLE.itemsize
_SHIFTS = np.arange(0, 42, 7)
_CONTINUED = np.array([128, 128, 128, 128, 128, 0])


class Request(NamedTuple):
    body: bytes  # compressed
    samples: int  # 0 for metadata


def compress(data: bytes) -> bytes:
    return bytes(snappy.compress_raw(data))


def decompress(data: bytes) -> bytes:
    return bytes(snappy.decompress_raw(data))


@lru_cache(maxsize=4096)
def field_start(size: int, number: int = 1) -> bytes:
    """The key and the length of a field that holds text or a message."""
    start = bytearray([number << 3 | 2])
    while size > 127:
        start.append(size & 127 | 128)
        size >>= 7
    return bytes([*start, size])


def _field(number: int, content: bytes) -> bytes:
    return field_start(len(content), number) + content


@lru_cache(maxsize=1024)
def label(name: str, value: str) -> bytes:
    return _field(1, _field(1, name.encode()) + _field(2, value.encode()))


def samples(bits: NDArray[np.uint64], times: list[int], counts: list[int]) -> NDArray[np.void]:
    """The `samples` field for each value. Each time, in milliseconds, is for the next `counts` values."""
    fields = np.empty(len(bits), _SAMPLE)
    fields["start"], fields["value"], fields["time_key"] = b"\x12\x10\x09", bits, 0x10
    varints = (np.array(times)[:, None] >> _SHIFTS & 127 | _CONTINUED).astype(np.uint8)
    fields["time"] = varints.repeat(counts, axis=0)
    return fields.view(f"V{SAMPLE_BYTES}")


def metadata(family: Family) -> bytes:
    kind = bytes([8, _TYPES.get(family.type, 0)])
    return _field(3, kind + _field(2, family.name.encode()) + _field(4, family.help.encode()))


def halves(request: Request) -> tuple[Request, ...]:
    """Two requests with the same content between them, or none if it is a single series."""
    data = decompress(request.body)
    ends = list(_field_ends(data))
    if len(ends) < 2:
        return ()
    first = len(ends) // 2
    middle, counted = ends[first - 1], min(first, request.samples)
    return Request(compress(data[:middle]), counted), Request(compress(data[middle:]), request.samples - counted)


def tapered(request: Request) -> list[Request]:
    """The same content as a half, a quarter and so on, down to single series."""
    parts = [request]
    while two := halves(parts[-1]):
        parts[-1:] = two
    return parts


def raw_size(request: Request) -> int:
    return int(snappy.decompress_raw_len(request.body))


def _field_ends(data: bytes) -> Iterable[int]:
    at = 0
    while at < len(data):
        at, size, shift = at + 1, 0, 0
        while True:
            byte, at = data[at], at + 1
            size, shift = size | (byte & 127) << shift, shift + 7
            if byte < 128:
                break
        at += size
        yield at
