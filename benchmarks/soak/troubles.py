"""Targets and readers that misbehave, and targets that come and go."""

import asyncio
import json
import random
import socket
import struct
import time
from contextlib import suppress
from pathlib import Path

from federator.lab.dcgm import DcgmNode
from federator.lab.fleet import FleetSpec
from federator.system.files import replace_file

_KINDS = ("hang", "reset", "rubbish", "half")
PASSING = 20  # at one time, of twice as many hosts
_OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
_PULL = b"GET /federate HTTP/1.1\r\nHost: localhost\r\n\r\n"


class Troubles:
    """One server, where the path says how to answer."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._random = random.Random(0)
        # A card's UUID follows from its host's name, so these must not be named like the healthy hosts.
        versions = FleetSpec().dcgm_versions
        self._nodes = [DcgmNode(f"passing-{n}", versions[n % len(versions)], 8, 600, 1) for n in range(2 * PASSING)]
        self._address = ""

    async def start(self, count: int) -> asyncio.Server:
        server = await asyncio.start_server(self._answer, "127.0.0.1", 0, backlog=1024)
        self._address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self._list("bad", [(f"{_KINDS[n % len(_KINDS)]}/{n}", f"bad-{n}", f"bad-{n}") for n in range(count)])
        self.move(0)
        return server

    def move(self, turn: int) -> None:
        """One host leaves and another returns, under an instance name never seen before."""
        numbers = range(turn, turn + PASSING)
        self._list(
            "passing", [(f"node/{n % len(self._nodes)}", f"passing-{n % len(self._nodes)}", f"i{n}") for n in numbers]
        )

    def _list(self, job: str, targets: list[tuple[str, str, str]]) -> None:
        groups = [
            {"targets": [self._address], "labels": {"__metrics_path__": f"/{path}", "host": host, "instance": instance}}
            for path, host, instance in targets
        ]
        replace_file(self._directory / f"{job}.json", json.dumps(groups).encode(), 0o600)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            _, kind, number = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode().split("/")
            if kind == "hang":
                await reader.read()
            elif kind == "reset":
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            elif kind == "half":
                writer.write(_OK % 100 + b"half_a_page 1\n")
            else:
                page = self._nodes[int(number)].page(time.monotonic()).encode() if kind == "node" else self._rubbish()
                writer.write(_OK % len(page) + page)
        writer.close()

    def _rubbish(self) -> bytes:
        return self._random.randbytes(4096)


async def read_badly(address: str, seconds: float) -> None:
    """Ask for everything, take a little, wait, and hang up."""
    host, port = address.split(":")
    reader, writer = await asyncio.open_connection(host, int(port))
    try:
        writer.write(_PULL)
        await reader.read(1000)
        await asyncio.sleep(seconds)
    finally:
        writer.transport.abort()
