"""An HTTP GET on a kept-alive connection, with or without TLS, and nothing more.

The common scrape goes this way, with llhttp parsing the reply. Proxies and redirects are left to aiohttp.
It is written by hand because it pays: through aiohttp's client, the service takes 1.5 times the CPU for each
scrape of a DCGM or V-IPU page.
"""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable
from functools import cache
from time import monotonic
from typing import NamedTuple, TypeVar, cast

from aiohappyeyeballs import start_connection
from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from federator.client import errors
from federator.client.bodies import ends_by_closing
from federator.client.resolver import Resolver
from federator.client.tls_transport import start_tls

T = TypeVar("T")

_BUFFER_BYTES = 256 * 1024  # the reader is woken at this much, or at the end, and the socket waits for it
MAX_HEAD_BYTES = 64 * 1024
_NEXT_ADDRESS_SECONDS = 0.25


class Origin(NamedTuple):
    """Requests to one origin can share a connection."""

    host: str
    port: int
    secure: bool = False


class _Connection(asyncio.Protocol):
    """One reply at a time. It is the `Reply` that the reader gets."""

    __slots__ = (
        "_chunks", "_complete", "_failure", "_head_bytes", "_headers", "_lost", "_parser", "_size", "_transport",
        "_waiter", "reusable", "status", "used",
    )  # fmt: skip

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self.status = 0
        self.reusable = True
        self.used = 0.0
        self._parser = HttpResponseParser(self)
        # As aiohttp and Go do, put up with hand-made servers.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )
        self._headers: dict[bytes, bytes] = {}
        self._chunks: list[bytes] = []
        self._size = self._head_bytes = 0
        self._complete = True
        self._lost = False
        self._failure: errors.RequestError | None = None
        self._waiter: asyncio.Future[None] | None = None

    async def send(self, request: bytes) -> bool:
        """Wait for the reply's head. False if the connection closed with no reply at all."""
        self.status, self._complete, self._head_bytes = 0, False, 0
        if not self._transport.is_closing():
            self._transport.write(request)
        while not (self.status or self._failure or self._lost):
            await self._wait()
        if self._failure and not self.status:
            raise self._failure
        return bool(self.status)

    def header(self, name: str) -> str:
        return self._headers.get(name.encode(), b"").decode("latin-1")

    async def read(self) -> bytes:
        while not (self._chunks or self._complete):
            if self._failure:
                raise self._failure
            await self._wait()
        if self._size >= _BUFFER_BYTES and not self._transport.is_closing():
            self._transport.resume_reading()
        data, self._chunks, self._size = b"".join(self._chunks), [], 0
        return data

    def release(self) -> bool:
        """Whether it can take another request. If not, it is closed."""
        self._headers.clear()
        self.reusable = self.reusable and self._complete and not (self._chunks or self._failure)
        self._failure = None  # once raised, its frames hold this object and the page so far
        if not self.reusable:
            self.close()
        return self.reusable

    def close(self) -> None:
        self.reusable = False
        self._transport.abort()

    def _wait(self) -> "asyncio.Future[None]":
        self._waiter = asyncio.get_running_loop().create_future()
        return self._waiter

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)

    def data_received(self, data: bytes) -> None:
        had_head, had_bytes = self.status, self._size
        if self._complete:  # nothing was asked, so this must not pass for the next reply
            self.close()
            return
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            self._failure = errors.cut_short() if self.status else errors.not_http(str(error))
            self.close()
        # Trailers count too, since httptools gathers a field of any length.
        self._head_bytes = 0 if self._size > had_bytes or self.status != had_head else self._head_bytes + len(data)
        if self._head_bytes > MAX_HEAD_BYTES:
            self._failure = errors.not_http(f"its headers are longer than the limit of {MAX_HEAD_BYTES} bytes")
            self.close()
        if self._size >= _BUFFER_BYTES and not self._transport.is_closing():
            self._transport.pause_reading()
        if self._complete or self._failure or self._size >= _BUFFER_BYTES or (self.status != 200 and not had_head):
            self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.reusable, self._lost = False, True
        if not self._failure and (self.status or self._head_bytes):
            self._complete = self._complete or (bool(self.status) and ends_by_closing(self.header) and exc is None)
            self._failure = None if self._complete else errors.cut_short()
        elif isinstance(exc, ssl.SSLError) and not self.used:  # TLS 1.3 refuses a client after the handshake
            self._failure = errors.explain(exc)
        self._wake()
        del self._parser  # it holds this object

    # llhttp calls these.

    def on_message_begin(self) -> None:
        if self._complete:
            raise HttpParserError("a second reply to one request")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # not a trailer
            self._headers.setdefault(name.lower(), value)

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if 100 <= status < 200:  # the real reply follows
            self._headers.clear()
        else:
            self.status, self.reusable = status, self._parser.should_keep_alive()

    def on_body(self, body: bytes) -> None:
        self._chunks.append(body)
        self._size += len(body)

    def on_message_complete(self) -> None:
        self._complete = bool(self.status)


class DirectPool:
    def __init__(self, resolver: Resolver, idle_seconds: float, server_name: str = "") -> None:
        self._resolver = resolver
        self._server_name = server_name
        self._idle_seconds = idle_seconds
        self._idle: dict[Origin, list[_Connection]] = {}
        self._sweep: asyncio.TimerHandle | None = None

    async def get(
        self,
        origin: Origin,
        request: bytes,
        read: Callable[[_Connection], Awaitable[T]],
        tls: ssl.SSLContext | bool = True,
    ) -> T:
        """Raises RequestError. A connection that closes with no reply is tried once more, afresh."""
        idle = self._idle
        for fresh in (False, True):
            connection = (None if fresh else _reusable(idle.get(origin))) or await self._connect(origin, tls)
            try:
                if await connection.send(request):
                    return await read(connection)
            finally:
                if connection.release() and idle is self._idle:
                    self._keep(origin, connection)
                else:
                    connection.close()
        raise errors.no_reply()

    def close(self) -> None:
        """Connections in use close when their reply has been read."""
        idle, self._idle = self._idle, {}
        for connection in (each for connections in idle.values() for each in connections):
            connection.close()
        if self._sweep:
            self._sweep.cancel()
            self._sweep = None

    def _keep(self, origin: Origin, connection: _Connection) -> None:
        connection.used = monotonic()
        self._idle.setdefault(origin, []).append(connection)
        if self._sweep is None:
            self._sweep = asyncio.get_running_loop().call_later(self._idle_seconds, self._close_unused)

    def _close_unused(self) -> None:
        oldest = monotonic() - self._idle_seconds
        for origin, connections in list(self._idle.items()):
            for connection in connections:
                if connection.used < oldest:
                    connection.close()
            connections[:] = [each for each in connections if each.reusable]
            if not connections:
                del self._idle[origin]
        loop = asyncio.get_running_loop()
        self._sweep = loop.call_later(self._idle_seconds, self._close_unused) if self._idle else None

    async def _connect(self, origin: Origin, tls: ssl.SSLContext | bool) -> _Connection:
        host, port, secure = origin
        try:
            addresses = await self._resolver.addresses(host)
        except OSError as error:
            raise errors.cannot_resolve(host, error) from None
        infos = [(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port)) for family, address in addresses]
        try:
            opened = await start_connection(infos, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)
            connection = _Connection()
            if secure:
                context = tls if isinstance(tls, ssl.SSLContext) else _system_trust()
                await start_tls(opened, connection, context, (self._server_name or host).rstrip("."))
            else:
                await asyncio.get_running_loop().create_connection(lambda: connection, sock=opened)
        except ssl.SSLError as error:
            raise errors.handshake_failed(error) from None
        except OSError as error:
            raise errors.cannot_connect(host, port, error) from None
        return connection


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()


def _reusable(connections: list[_Connection] | None) -> _Connection | None:
    while connections:
        if (connection := connections.pop()).reusable:
            return connection
    return None
