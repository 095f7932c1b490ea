"""Accept connections, up to a limit. aiohttp has none, and clients could take the files that scrapes need."""

import asyncio
import logging
import socket
import ssl
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from time import monotonic

from aiohttp import web
from aiohttp.typedefs import Handler

from federator.system.files import describe
from federator.system.listening import open_file_limit

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 16_384  # or half of the open-file limit, if that is less
MAX_CONNECTIONS_AT_ONE_ADDRESS = 512
WAIT_SECONDS = 3.0  # for a place, when an address has had its share
_LOOK_SECONDS = 0.005
_ACCEPTS_AT_ONCE = 256
_QUIET_SECONDS = 60.0  # between warnings
_RETRY_SECONDS = 0.1
_BUSY = b"HTTP/1.1 503 Service Unavailable\r\nRetry-After: 5\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%b"


class Connections:
    """Counts sockets and not requests, so that one that stalls in its TLS handshake counts too."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        self._tls = tls
        self._limit = min(MAX_CONNECTIONS, open_file_limit() // 2)
        self._share = min(MAX_CONNECTIONS_AT_ONE_ADDRESS, self._limit // 2)
        self._open: dict[str, list[socket.socket]] = {}  # by address, with those closed since the last sweep
        self._waiting: dict[str, deque[tuple[socket.socket, float]]] = {}  # by address, each with its deadline
        self._count = self._swept = self._waiters = 0
        self._quiet_until = 0.0

    async def accept(self, listener: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
        """Until cancelled."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)

        def admit(address: str, client: socket.socket) -> None:
            self._open.setdefault(address, []).append(client)
            self._count += 1
            tasks.create_task(self._serve(client, protocol))

        async with asyncio.TaskGroup() as tasks:
            for number in count(1):
                if not number % _ACCEPTS_AT_ONCE:  # with a full backlog, accepting never waits
                    await asyncio.sleep(0)
                try:
                    client, (address, *_) = await loop.sock_accept(listener)
                except OSError as error:
                    self._warn(f"cannot accept a connection: {describe(error)}; raise LimitNOFILE or ulimit -Hn")
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                if self._is_full():
                    self._refuse(client, f"{self._limit} connections")
                elif address not in self._waiting and not self._has(address, self._share):
                    admit(address, client)
                elif self._waiters >= self._limit // 4:
                    self._refuse(client, f"{self._share} connections from {address}")
                else:
                    if address not in self._waiting:
                        tasks.create_task(self._admit_in_turn(address, admit))
                    self._waiting.setdefault(address, deque()).append((client, monotonic() + WAIT_SECONDS))
                    self._waiters += 1

    async def _admit_in_turn(self, address: str, admit: Callable[[str, socket.socket], None]) -> None:
        """Thousands of nodes behind one NAT ask the gate at the same moment, and each needs its place only briefly."""
        queue = self._waiting[address]
        try:
            while queue:
                await asyncio.sleep(_LOOK_SECONDS)
                room = self._share - len(_still_open(self._open.get(address, [])))
                while queue and (room > 0 or queue[0][1] <= monotonic()):
                    client, self._waiters, room = queue.popleft()[0], self._waiters - 1, room - 1
                    if room >= 0:
                        admit(address, client)
                    else:
                        self._refuse(client, f"{self._share} connections from {address}")
        finally:
            for client, _ in self._waiting.pop(address):
                client.close()

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Near a limit, no connection is kept alive. Or some of the hosts behind a NAT would hold every place."""
        response = await handler(request)
        if self._has(request.remote or "", self._share // 2) or self._swept > self._limit * 3 // 4:
            response.force_close()
        return response

    def _has(self, address: str, least: int) -> bool:
        own = self._open.get(address, [])
        return len(own) >= least and len(_still_open(own)) >= least

    def _is_full(self) -> bool:
        if self._count >= min(self._limit - self._waiters, self._swept + self._swept // 8 + 16):
            self._open = {each: kept for each, clients in self._open.items() if (kept := _still_open(clients))}
            self._count = self._swept = sum(map(len, self._open.values()))
        return self._count + self._waiters >= self._limit

    def _refuse(self, client: socket.socket, full: str) -> None:
        reason = f"{full} are open, which is the limit"
        self._warn(f"refusing connections: {reason}")
        with client, suppress(OSError):
            if not self._tls:
                text = f"{reason}. Try again.\n".encode()
                client.send(_BUSY % (len(text), text))
                client.recv(65536)  # closing with a request unread would reset the connection

    async def _serve(self, client: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(protocol, client, ssl=self._tls)
        except OSError as error:  # a failed handshake is the client's to report
            error.__traceback__ = None  # it is held in a cycle
            client.close()

    def _warn(self, message: str) -> None:
        if monotonic() >= self._quiet_until:
            self._quiet_until = monotonic() + _QUIET_SECONDS
            log.warning("%s", message)


def _still_open(clients: list[socket.socket]) -> list[socket.socket]:
    return [client for client in clients if client.fileno() >= 0]
