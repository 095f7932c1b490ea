"""A response body as it arrives: inflated, held to its limit, and checked to be whole."""

from collections.abc import Iterator

from isal import isal_zlib

from federator.formats.exposition import PageError
from federator.formats.units import format_size

_PIECE_BYTES = 256 * 1024
# Real pages inflate some 10 to 50 times. Past this, the size is checked before any more is parsed.
_SUSPECT_RATIO = 200


class TooLargeError(PageError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the page reaches body_size_limit of {format_size(limit)}; raise it if the page is right")


class Body:
    """A body sent as it is. Methods raise PageError."""

    __slots__ = ("_limit", "size")

    def __init__(self, limit: int) -> None:
        self.size = 0
        self._limit = limit

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        self._count(chunk)
        yield chunk

    def _count(self, piece: bytes) -> None:
        self.size += len(piece)
        if self.size >= self._limit:
            raise TooLargeError(self._limit)


class GzipBody(Body):
    """aiohttp's own inflating hands over half a stream with no error, and knows no limit."""

    __slots__ = ("_delivered", "_inflater", "_wire", "_wire_size")

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self._inflater = _Inflater()
        self._wire: list[bytes] = []
        self._wire_size = 0
        self._delivered = 0

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        self._wire.append(chunk)
        self._wire_size += len(chunk)
        if self._wire_size >= self._limit:
            raise TooLargeError(self._limit)
        for piece in self._inflater.feed(chunk):
            withholding = self._delivered < self.size
            self._count(piece)
            used = self._wire_size - self._inflater.unread
            if withholding or self.size > _SUSPECT_RATIO * used:
                yield b""  # a chance to pause
            else:
                self._delivered = self.size
                yield piece

    def close(self) -> Iterator[bytes]:
        """Whatever was withheld."""
        if self._wire_size and not self._inflater.finished:
            raise PageError("the page is cut short: its gzip stream does not end")
        if self._delivered < self.size:
            again, skip = _Inflater(), self._delivered
            for chunk in self._wire:
                for piece in again.feed(chunk):
                    yield piece[skip:]
                    skip = max(0, skip - len(piece))


class _Inflater:
    __slots__ = ("_stream",)

    def __init__(self) -> None:
        self._stream = isal_zlib.decompressobj(31)

    @property
    def finished(self) -> bool:
        return self._stream.eof

    @property
    def unread(self) -> int:
        return len(self._stream.unconsumed_tail)

    def feed(self, data: bytes) -> Iterator[bytes]:
        full = False  # the last piece filled up, so the stream may hold more even with no input left
        while data or full:
            if self._stream.eof:  # gzip members may follow one another
                self._stream = isal_zlib.decompressobj(31)
            try:
                piece = self._stream.decompress(data, _PIECE_BYTES)
            except isal_zlib.error as error:  # type: ignore[misc]  # its stub says instance
                raise PageError(
                    f"the page is sent as gzip and does not inflate ({error}); try enable_compression: false"
                ) from None
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            full = len(piece) == _PIECE_BYTES and not self._stream.eof
            yield piece
