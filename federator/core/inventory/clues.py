"""All that memory holds of a host that is on disk only: a digest of each name and card by which it may return.

Two texts may share a digest. That costs a needless read, since the record itself decides whose host it is.
"""

from collections.abc import Iterable, Iterator

from xxhash import xxh3_64_hexdigest

_BUCKET, _CLUE = 3, 11  # in hexadecimal digits; the first ones choose the bucket
_DIGEST, _ENTRY = 4, 12  # in bytes; an entry is the rest of the clue, and then the host's id


def clues_to(names: Iterable[str]) -> str:
    """One after the other. They are stored, so they must not change between versions."""
    return "".join(sorted(xxh3_64_hexdigest(name.encode(errors="replace"))[:_CLUE] for name in names))


def _split(clues: str) -> Iterator[tuple[str, str]]:
    return ((clues[at : at + _BUCKET], clues[at + _BUCKET : at + _CLUE]) for at in range(0, len(clues), _CLUE))


def _places(bucket: bytes, start: bytes, offset: int = 0) -> Iterator[int]:
    """Of the entries that have these bytes at that offset."""
    at = -1
    while (at := bucket.find(start, at + 1)) >= 0:
        if at % _ENTRY == offset:
            yield at - offset


class Clues:
    """Entries are packed in bytes, as a dictionary would take ten times the room."""

    def __init__(self) -> None:
        self._buckets: dict[str, bytes] = {}

    def __bool__(self) -> bool:
        return bool(self._buckets)

    def add(self, host_id: str, clues: str) -> None:
        """Raises ValueError for text that `clues_to` and `host_id` did not make."""
        for name, rest in _split(clues):
            if len(entry := bytes.fromhex(rest + host_id)) != _ENTRY:
                raise ValueError("a host's record is not valid")
            self._buckets[name] = self._buckets.get(name, b"") + entry

    def hosts(self, clues: str) -> Iterator[str]:
        """The id of each host that has any of them."""
        for name, rest in _split(clues):
            bucket = self._buckets.get(name, b"")
            yield from (bucket[at + _DIGEST : at + _ENTRY].hex() for at in _places(bucket, bytes.fromhex(rest)))

    def remove(self, host_id: str, clues: str | None) -> bool:
        """Returns whether the host was there. Without its clues, every bucket is searched."""
        found, wanted = False, bytes.fromhex(host_id)
        for name in list(self._buckets) if clues is None else [name for name, _ in _split(clues)]:
            for at in reversed(list(_places(self._buckets.get(name, b""), wanted, _DIGEST))):
                found, bucket = True, self._buckets.pop(name)
                if rest := bucket[:at] + bucket[at + _ENTRY :]:
                    self._buckets[name] = rest
        return found
