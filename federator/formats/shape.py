"""Recognise a page that differs from the last one only in its values.

A page's *shape* is everything but the tails of its samples: names, labels, comments and bad lines.
The parser records how many bytes stand before each tail. On the next page `Matcher` reads that many
bytes, then the rest of the line, in turn, and looks at no label. If those heads have the same
128-bit digest and every tail is valid, parsing the page would give the same series.

On a DCGM page this takes a tenth of the CPU that parsing does. A miss is always safe, because the
caller then parses the page.
"""

from array import array
from codecs import BOM_UTF8
from dataclasses import dataclass
from io import BytesIO
from itertools import compress

from xxhash import xxh3_64_intdigest, xxh3_128_intdigest

from federator.formats.grammar import Grammar, LineError
from federator.loops import lines

BLOCK_BYTES = 128 * 1024
# How far the tails of a block may grow before the page is parsed afresh.
GROWTH_BYTES = 4096


def head_key(head: bytes) -> int:
    """A hash of a sample's head, without the comments before it. A byte order mark is valid only on the first line."""
    line = head[head.rfind(b"\n") + 1 :]
    return 0 if line.startswith(BOM_UTF8) else xxh3_64_intdigest(line)


@dataclass(frozen=True, slots=True)
class Block:
    """A stretch of samples, short enough to check without holding up the event loop."""

    head_lengths: "array[int]"
    digest: int
    max_bytes: int  # with this many bytes at hand, the block has surely arrived
    no_exemplar: bytes  # a flag for each sample that may have no exemplar; empty if all may

    @classmethod
    def of(cls, heads: list[bytes], tail_bytes: int, no_exemplar: bytes) -> "Block":
        return cls.of_joined(b"".join(heads), array("I", map(len, heads)), tail_bytes, no_exemplar)

    @classmethod
    def of_joined(cls, text: bytes, lengths: "array[int]", tail_bytes: int, no_exemplar: bytes = b"") -> "Block":
        max_bytes = len(text) + 2 * tail_bytes + GROWTH_BYTES
        return cls(lengths, xxh3_128_intdigest(text), max_bytes, no_exemplar)


@dataclass(frozen=True, slots=True)
class Shape:
    grammar: Grammar
    blocks: tuple[Block, ...]
    ending_length: int  # of the text after the last sample
    ending_digest: int
    head_keys: "array[int] | None"  # of each sample of a large page, by which `changes.py` knows it again


class Matcher:
    """Checks one page against a shape, chunk by chunk, and collects its values."""

    __slots__ = ("_block", "_pending", "_shape", "_size", "_values")

    def __init__(self, shape: Shape) -> None:
        self._values: list[bytes] = []
        self._shape = shape
        self._block = 0
        self._pending: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> bool:
        """False once the page is known to differ."""
        self._pending.append(chunk)
        self._size += len(chunk)
        blocks = self._shape.blocks
        while self._block < len(blocks):
            if self._size < blocks[self._block].max_bytes:
                return True
            if not self._take():
                return False
        return self._size <= self._shape.ending_length

    def close(self) -> bool:
        """Whether the whole page matched."""
        last = next(filter(None, reversed(self._pending)), b"\n")
        if not last.endswith(b"\n"):
            self._pending.append(b"\n")
        while self._block < len(self._shape.blocks):
            if not self._take():
                return False
        return xxh3_128_intdigest(b"".join(self._pending)) == self._shape.ending_digest

    @property
    def values(self) -> bytes:
        """One on each line."""
        return b"".join(self._values)

    def _take(self) -> bool:
        block = self._shape.blocks[self._block]
        text = b"".join(self._pending)
        if (parts := lines.separate(text, block.head_lengths)) is None:
            return False
        heads, tails = parts
        if (end := len(heads) + len(tails)) > block.max_bytes or xxh3_128_intdigest(heads) != block.digest:
            return False
        if block.no_exemplar and b"#" in tails and b"#" in b"".join(compress(BytesIO(tails), block.no_exemplar)):
            return False
        try:
            self._values.append(self._shape.grammar.values(tails))
        except LineError:
            return False
        rest = text[end:]
        self._pending, self._size = [rest], len(rest)
        self._block += 1
        return True
