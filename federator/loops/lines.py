"""Take lines apart and put them together.

The build compiles this file with Cython, with `buffers.pxi` in place of the import of `buffers`. The annotations then
become C types. What `read` and `readline` give may only be passed straight to `write`.
"""

from collections.abc import Iterable, Iterator

from federator.loops.buffers import Numbers, Reader, Size, Writer


def separate(text: bytes, head_lengths: Iterable[int]) -> tuple[bytes, bytes] | None:
    """Read a head of each length, and after each the rest of its line. Gives all heads, and all of those tails.

    None if the text ends too soon.
    """
    page: Reader = Reader(text)
    heads: Writer = Writer()
    tails: Writer = Writer()
    length: Size
    for length in head_lengths:
        heads.write(page.read(length))
        if not tails.write(page.readline()):
            return None
    return heads.getvalue(), tails.getvalue()


def stretches(text: bytes, bounds: tuple[tuple[int, int], ...]) -> tuple[bytes, ...]:
    """For each pair of line numbers, the lines from the first up to the second. The pairs rise and do not overlap."""
    page: Reader = Reader(text)
    found: list[bytes] = []
    line: Size = 0
    first: Size
    end: Size
    for first, end in bounds:
        for _ in range(first - line):
            page.readline()
        start: Size = page.tell()
        for _ in range(end - first):
            page.readline()
        found.append(text[start : page.tell()])
        line = end
    return tuple(found)


def interleave(
    name: bytes, fronts: Iterable[tuple[bytes, ...]], backs: Iterable[tuple[bytes, ...]], values: bytes, count: Size
) -> Iterator[bytes]:
    """Lines of the name, a front, a back and a line of `values`, in pieces of `count` lines.

    Fronts and backs come in runs of equal length. An empty run of backs stands for backs that are all empty.
    """
    source: Reader = Reader(values)
    piece: Writer = Writer()
    left: Size = count
    some_fronts: tuple[bytes, ...]
    some_backs: tuple[bytes, ...]
    front: bytes
    back: bytes
    for some_fronts, some_backs in zip(fronts, backs, strict=True):
        at: Size = 0
        for front in some_fronts:
            piece.write(name)
            piece.write(front)
            if some_backs:
                back = some_backs[at]
                piece.write(back)
                at += 1
            piece.write(source.readline())
            left -= 1
            if not left:
                yield piece.getvalue()
                piece, left = Writer(), count
    if left < count:
        yield piece.getvalue()


def gather(table: list[bytes], integers: bytes, width: Size, endings: bytes, ending_size: Size) -> bytes:
    """Join the table's entries at these integers. After every `width` of them comes the next of the endings."""
    numbers: Numbers = Numbers(integers)
    source: Reader = Reader(endings)
    joined: Writer = Writer()
    entry: bytes
    at: Size
    left: Size = width
    for at in range(numbers.count):
        entry = table[numbers.at(at)]
        joined.write(entry)
        left -= 1
        if not left:
            joined.write(source.read(ending_size))
            left = width
    return joined.getvalue()
