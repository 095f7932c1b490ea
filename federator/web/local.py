"""Serve root and federator's own user on the local socket, where they are admins with no credential."""

import asyncio
import logging
import socket
from collections.abc import Callable

from aiohttp import web

from federator.system import local_socket
from federator.system.files import describe

log = logging.getLogger(__name__)

RETRY_SECONDS = 5.0
_ACCEPT_AGAIN_SECONDS = 0.1


class LocalAdmins:
    def __init__(self) -> None:
        self.error = ""
        self._names = local_socket.admins()

    def name_of(self, request: web.Request) -> str | None:
        """The user who sent the request, if it came through the local socket."""
        connection = request.get_extra_info("socket")
        if connection is None or connection.family != socket.AF_UNIX:
            return None
        return self._names[local_socket.peer_user(connection)]

    async def accept(self, beside: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
        """Serve the local socket of this TCP listener, until cancelled."""
        loop = asyncio.get_running_loop()
        with await self._listen(local_socket.name_of(*beside.getsockname()[:2])) as listener:
            listener.setblocking(False)
            while True:
                await asyncio.sleep(0)  # with a full backlog, accepting never waits
                try:
                    client, _ = await loop.sock_accept(listener)
                    if local_socket.peer_user(client) in self._names:
                        await loop.connect_accepted_socket(protocol, client)
                    else:
                        client.close()
                except OSError:  # no file is left, which the TCP listener reports
                    await asyncio.sleep(_ACCEPT_AGAIN_SECONDS)

    async def _listen(self, name: str) -> socket.socket:
        """Wait for the name. Any user can take it first, and that must not stop the fleet from being watched."""
        while True:
            try:
                listener = local_socket.listen(name)
            except OSError as error:
                before, cause = self.error, describe(error).partition(" (")[0]
                self.error = (
                    f"cannot listen on the Unix socket @{name} ({cause}), so even root needs an admin credential; "
                    "'ss -xlp' shows which program has it"
                )
                if self.error != before:
                    log.error("%s", self.error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.error = ""
                return listener
