"""Send a long reply piece by piece, compressed as the client asks."""

import asyncio
import sys
from collections.abc import Iterable, Iterator
from typing import Protocol

import orjson
from aiohttp import web
from isal import isal_zlib

from federator.system.turns import Turn

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"
_BATCH_BYTES = 128 * 1024
# A reader that takes nothing for this long is cut off, and with it the snapshots that it pins.
STALL_SECONDS = 60.0


class _Compressor(Protocol):
    def compress(self, data: bytes, /) -> bytes: ...
    def flush(self) -> bytes: ...


def choose_encoding(header: str) -> str:
    """zstd, gzip or identity, by the weights in an Accept-Encoding header."""
    weights: dict[str, float] = {}
    for entry in header.lower().replace(" ", "").split(","):
        name, _, weight = entry.partition(";q=")
        try:
            weights[name] = float(weight or 1)
        except ValueError:
            continue
    weights.setdefault("gzip", weights.get("*", 0))
    best = max(("zstd", "gzip", "identity"), key=lambda name: weights.get(name, 0))
    return best if weights.get(best, 0) > 0 else "identity"


def json_list(items: Iterable[object]) -> Iterator[bytes]:
    """An item at a time, so that the list is never held whole."""
    yield b"["
    yield from (b"," * bool(number) + orjson.dumps(item) for number, item in enumerate(items))
    yield b"]"


def _batches(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= _BATCH_BYTES:
            yield b"".join(held)
            held, size = [], 0
    yield b"".join(held)


def _encoded(pieces: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    if encoding == "identity":
        yield from _batches(pieces)
        return
    compressor: _Compressor = zstd.ZstdCompressor(level=1) if encoding == "zstd" else isal_zlib.compressobj(1, wbits=31)
    yield from map(compressor.compress, _batches(pieces))
    yield compressor.flush()


async def stream(request: web.Request, pieces: Iterable[bytes], content_type: str) -> web.StreamResponse:
    encoding = choose_encoding(request.headers.get("Accept-Encoding", ""))
    response = web.StreamResponse(headers={"Content-Type": content_type, "Vary": "Accept-Encoding"})
    if encoding != "identity":
        response.headers["Content-Encoding"] = encoding
    turn = Turn(fair=True)
    try:
        await response.prepare(request)
        for data in _encoded(pieces, encoding):
            if data:
                async with asyncio.timeout(STALL_SECONDS):
                    await response.write(data)
            if turn.is_over:
                await turn.give_way()
    except (ConnectionError, TimeoutError) as error:
        # aiohttp's futures keep the error in a cycle, and its frames would keep every snapshot of the reply.
        error.__traceback__ = error.__cause__ = error.__context__ = None
        # Never end the reply properly: half a page must not pass for a whole one.
        if request.transport:
            request.transport.abort()
    return response
