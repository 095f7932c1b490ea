"""Parse only the lines of a large page that the page before did not have.

Each line is cut after its labels, and a hash of that head is looked up among the last page's, all inside C
iterators and NumPy. A known head with a valid tail is the same series as before, wherever it now stands.
The other lines, comments among them, go to the plain parser. `python -m benchmarks.changes` measures the gain.

The hashes have 64 bits: with 1,000 new lines among 100,000, one page in 10^11 takes a new line for a known one.
Giving up is always safe, because the caller then parses the whole page.
"""

from array import array
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from federator.formats.exposition import MAX_LINE_BYTES, Page, PageError, Parser
from federator.formats.grammar import LineError
from federator.formats.shape import Block, Shape, head_key

Numbers = NDArray[np.signedinteger[Any]]

NEW = -1  # in place of a position in the last page
_NO_SAMPLE = -2
_MAX_NEW_SHARE = 0.3  # of the last page's samples. With more new lines, parsing the whole page costs about the same.


@dataclass(frozen=True, slots=True, eq=False)
class PageChanges:
    """A page, told by how it differs from the last one."""

    origins: Numbers  # for each sample, its position in the last page, or NEW
    new: Page  # the NEW samples in order, with the metadata and the bad lines of the whole page
    other_lines: int = 0

    def merge(self, last: Numbers, new: Numbers) -> Numbers:
        """A number for each sample, given those for the last page's samples and for the new ones."""
        merged = last.take(self.origins)
        merged[self.origins == NEW] = new
        return merged


class ChangeParser(Parser):
    """Reads one page, given the shape of the last. Use `try_feed` and `changes`, which give up and never raise."""

    def __init__(self, last: Shape, *, skipped_kept: int) -> None:
        super().__init__(last.grammar, skipped_kept=skipped_kept)
        self._last = _Positions(np.frombuffer(last.head_keys or b"", np.uint64))
        self._origins: list[Numbers] = []
        self._values: list[bytes] = []
        self._parsed_lines = 0

    def try_feed(self, chunk: bytes) -> bool:
        try:
            self.feed(chunk)
        except (PageError, LineError):
            return False
        return True

    def changes(self) -> tuple[PageChanges, bytes, Shape] | None:
        """With the values of all samples, and the new page's shape."""
        try:
            page, shape = self.close()
        except (PageError, LineError):
            return None
        if shape is None:
            return None
        origins = np.concatenate(self._origins)
        return PageChanges(origins, page, self._number - len(origins)), b"".join(self._values), shape

    def _check_whole(self) -> None:
        """A page with a known sample has labels, so it is neither empty nor prose."""
        if len(self._head_keys) == len(self._page.names) or (self._grammar.openmetrics and not self._ended):
            raise PageError

    def _lines(self, text: bytes) -> None:
        lengths, tail_lengths = _cut_lines(text)
        # In strict OpenMetrics a sample's name decides which tails are valid.
        if self._grammar.bars_exemplar("") or (lengths + tail_lengths).max() > MAX_LINE_BYTES:
            raise PageError
        parts = list(map(BytesIO(text).read, np.column_stack((lengths, tail_lengths)).ravel().tolist()))
        heads, tails = parts[0::2], parts[1::2]
        keys = np.frombuffer(b"".join(map(xxh3_64_digest, heads)), ">u8").astype(np.uint64)
        origins = self._last.of(keys)
        gap, first = bytes(self._gap), self._number
        unknown = (origins == NEW).nonzero()[0].tolist()
        self._parsed_lines += len(unknown)
        if self._parsed_lines > _MAX_NEW_SHARE * len(self._last) or first > 2 * len(self._last):
            raise PageError
        if self._ended and len(unknown) < len(heads):
            raise PageError
        for at in unknown:
            ended, self._number, cut = self._ended, first + at, len(heads[at])
            heads[at], tails[at] = self._parse_new(heads[at] + tails[at])
            if len(heads[at]) != cut or first + at == 0:
                lengths[at], keys[at] = len(heads[at]), head_key(heads[at])
            if not tails[at]:
                origins[at] = _NO_SAMPLE
            if self._ended and not ended and (origins[at:] >= 0).any():
                raise PageError
        self._number = first + len(heads)

        samples = origins != _NO_SAMPLE
        ends = lengths.cumsum()[samples] + len(gap)
        fixed, end = b"".join([gap, *heads]), int(ends[-1]) if len(ends) else 0
        self._gap = bytearray(fixed[end:])
        if end:
            self._values.append(self._grammar.values(b"".join(tails)))
            self._origins.append(origins[samples])
            self._head_keys.frombytes(keys[samples].tobytes())
            ends[1:] -= ends[:-1].copy()
            head_lengths = array("I", ends.astype(np.uint32).tobytes())
            self._blocks.append(Block.of_joined(fixed[:end], head_lengths, len(gap) + len(text) - len(fixed)))

    def _parse_new(self, line: bytes) -> tuple[bytes, bytes]:
        """The line's head and tail. A line that is no sample is all head."""
        self._gap.clear()
        self._parse_lines((line,))
        if self._had_open:
            raise PageError
        if not self._heads:
            return line, b""
        self._heads.clear()
        tail = self._page.tails[-1]
        return line[: -len(tail)], tail


def _cut_lines(text: bytes) -> tuple[Numbers, Numbers]:
    """The lengths of each line's likely head, which ends one byte after its last `}`, and of the rest."""
    data = np.frombuffer(text, np.uint8)
    marks = ((data == ord("\n")) | (data == ord("}"))).nonzero()[0]
    newlines = (data.take(marks) == ord("\n")).nonzero()[0]
    ends = marks[newlines] + 1
    starts = np.concatenate(([0], ends[:-1]))
    # In a line with no `}`, the mark before is no brace. Any cut will do there, since it can only fail to be known.
    cuts = np.minimum(marks[newlines - 1] + 2, ends)
    return cuts - starts, ends - cuts


class _Positions:
    """Where each key stands in an array. Sorting and searching the keys would add a third to the cost of a page.

    Each of three hash tables goes by other bits of a key, and holds the keys that lost their slot in the one before.
    A rare key loses all three. Its line then counts as new, which only costs parsing it.
    """

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        self._keys = keys.view(np.int64)
        self._tables: list[Numbers] = []
        left: Numbers = np.arange(len(keys))
        for level in range(3):
            table = np.zeros(2 << len(left).bit_length(), np.int32)
            slots = _slots(wanted := self._keys[left], level, table)
            table[slots] = left
            left = left[self._keys.take(table.take(slots)) != wanted]
            self._tables.append(table)

    def __len__(self) -> int:
        return len(self._keys)

    def of(self, keys: NDArray[np.uint64]) -> Numbers:
        """NEW for a key that is not there."""
        positions = np.empty(len(keys), np.intp)
        left: Numbers = np.arange(len(keys))
        for level, table in enumerate(self._tables):
            found = table.take(_slots(wanted := keys.view(np.int64)[left], level, table))
            positions[left] = found
            left = left[self._keys.take(found) != wanted]
        positions[left] = NEW
        return positions


def _slots(keys: Numbers, level: int, table: Numbers) -> Numbers:
    return keys >> 22 * level & len(table) - 1
