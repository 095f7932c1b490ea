"""Exporters on loopback that do as a test says."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Exporter:
    page: object  # text, bytes, an aiohttp handler, or None to fail; a test may replace it
    content_type: str
    address: str = ""
    requests: list = field(default_factory=list)
    connections: set = field(default_factory=set)

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    async def handle(self, request):
        self.requests.append(request)
        self.connections.add(request.get_extra_info("peername"))
        if self.page is None:
            return web.Response(status=503)
        if callable(self.page):
            return await self.page(request)
        body = self.page.encode() if isinstance(self.page, str) else self.page
        return web.Response(body=body, headers={"Content-Type": self.content_type})


@asynccontextmanager
async def serving(page, content_type="text/plain; version=0.0.4", host="127.0.0.1", port=0, ssl=None):
    exporter = Exporter(page, content_type)
    runner = web.ServerRunner(web.Server(exporter.handle, access_log=None), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, ssl_context=ssl, backlog=1024).start()
        exporter.address = f"{host}:{runner.addresses[0][1]}"
        yield exporter
    finally:
        await runner.cleanup()


@asynccontextmanager
async def serving_raw(handler):
    """`handler(reader, writer)` runs once the first request's head has arrived."""
    tasks = set()

    async def connected(reader, writer):
        tasks.add(asyncio.current_task())
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            await reader.readuntil(b"\r\n\r\n")
            await handler(reader, writer)
        writer.close()

    server = await asyncio.start_server(connected, "127.0.0.1", 0, backlog=1024)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


def reply(body, *headers):
    """A 200 reply's bytes."""
    return b"\r\n".join([b"HTTP/1.1 200 OK", *(each.encode() for each in headers), b"", body])


def sends(data):
    async def handler(_, writer):
        writer.write(data)
        await writer.drain()

    return handler
