"""TLS straight on a socket, for connections that are kept by the thousand.

The event loop's own TLS layer keeps buffers as large as the largest reply, over 100 kB for each DCGM exporter. Here
OpenSSL reads the socket itself, and holds no buffer between replies.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable

_RECORD_BYTES = 16 * 1024  # the most that TLS allows, so a read leaves nothing behind in OpenSSL
_RECORDS_AT_ONCE = 16


class TlsTransport(asyncio.Transport):
    """It has what `direct.py` needs: writing, pausing and aborting."""

    __slots__ = ("_closing", "_loop", "_protocol", "_socket", "_unsent")

    def __init__(self, secured: ssl.SSLSocket, protocol: asyncio.Protocol) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket = secured
        self._protocol = protocol
        self._unsent = b""
        self._closing = False
        protocol.connection_made(self)
        self.resume_reading()

    def is_closing(self) -> bool:
        return self._closing

    def pause_reading(self) -> None:
        self._loop.remove_reader(self._socket.fileno())

    def resume_reading(self) -> None:
        self._loop.add_reader(self._socket.fileno(), self._read)

    def write(self, data: bytes | bytearray | memoryview) -> None:
        self._unsent += data
        self._send()

    def abort(self) -> None:
        self._end(None)

    def _send(self, *, woken: bool = False) -> None:
        if woken:
            self._loop.remove_writer(self._socket.fileno())
        try:
            while self._unsent:
                self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except ssl.SSLWantWriteError:
            self._loop.add_writer(self._socket.fileno(), lambda: self._send(woken=True))
        except ssl.SSLWantReadError:
            pass  # a renegotiation; `_read` tries again
        except OSError:
            self._unsent = b""  # `_read` comes to the server's alert, which says more, or to the same end

    def _read(self) -> None:
        records: list[bytes] = []
        ended, failure = False, None
        try:
            while len(records) < _RECORDS_AT_ONCE and not ended:
                records.append(self._socket.read(_RECORD_BYTES))
                ended = not records[-1]
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            pass
        except OSError as error:
            ended, failure = True, error.with_traceback(None)
        if data := b"".join(records):
            self._protocol.data_received(data)
        if ended:
            self._end(failure)
        elif self._unsent and not self._closing:
            self._send()

    def _end(self, failure: OSError | None) -> None:
        if not self._closing:
            self._closing = True
            self.pause_reading()
            self._loop.remove_writer(self._socket.fileno())
            self._socket.close()
            self._loop.call_soon(self._protocol.connection_lost, failure)


async def start_tls(
    opened: socket.socket, protocol: asyncio.Protocol, context: ssl.SSLContext, server_name: str
) -> None:
    """It takes the socket over, and closes it on failure. Raises OSError."""
    with opened:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        secured = context.wrap_socket(opened, server_hostname=server_name, do_handshake_on_connect=False)
    loop = asyncio.get_running_loop()
    try:
        while True:
            try:
                secured.do_handshake()
                break
            except ssl.SSLWantReadError:
                await _ready(secured, loop.add_reader, loop.remove_reader)
            except ssl.SSLWantWriteError:
                await _ready(secured, loop.add_writer, loop.remove_writer)
    except BaseException:
        secured.close()
        raise
    TlsTransport(secured, protocol)


async def _ready(
    secured: ssl.SSLSocket, watch: Callable[[int, Callable[[], None]], None], unwatch: Callable[[int], object]
) -> None:
    ready = asyncio.Event()
    watch(secured.fileno(), ready.set)
    try:
        await ready.wait()
    finally:
        unwatch(secured.fileno())
