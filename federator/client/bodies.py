"""The bodies of replies. Those to discovery are held to a limit here."""

from collections.abc import AsyncIterator, Callable

import aiohttp

from federator.client.errors import RequestError
from federator.formats.units import format_size

# Uncompressed, so that the limit bounds memory.
JSON_HEADERS = (("Accept", "application/json"), ("Accept-Encoding", "identity"))
MAX_BYTES = 64 * 1024 * 1024


def ends_by_closing(header: Callable[[str], str]) -> bool:
    """Whether the reply gives no length, so that only the end of the connection ends its body."""
    return not header("content-length") and "chunked" not in header("transfer-encoding").lower()


async def read_some(response: aiohttp.ClientResponse) -> bytes:
    """More of any reply's body; nothing at its end."""
    try:
        return await response.content.readany()
    except RuntimeError:  # aiohttp closed the connection at a broken chunk, and did not tell the stream
        raise aiohttp.ClientPayloadError from None


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    """Raises RequestError."""
    if response.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise RequestError("the reply is compressed, which was not asked for; make the server heed Accept-Encoding")
    body = bytearray()
    while chunk := await read_some(response):
        body += chunk
        _check(body)
    return bytes(body)


async def read_lines(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Whole lines as they arrive, until the stream ends or breaks. Raises RequestError."""
    line = bytearray()
    try:
        while chunk := await read_some(response):
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                yield bytes(line + end)
                line.clear()
            line += rest
            _check(line)
    except (aiohttp.ClientError, OSError):
        return


def _check(data: bytearray) -> None:
    if len(data) > MAX_BYTES:
        raise RequestError(f"the reply is larger than the limit of {format_size(MAX_BYTES)}; split or narrow the list")
