"""Where aiohttp's client, left to itself, does not do what a scrape needs."""

import asyncio
import gc
import socket
import ssl
import struct
import weakref
from contextlib import suppress

import pytest
import trustme

from federator.client.errors import RequestError
from federator.client.session import Client, Route
from federator.config.client import ClientConfig
from tests.support.exporters import reply, sends


@pytest.fixture
async def get():
    """Fetches through aiohttp, whatever the scheme."""
    client = Client(ClientConfig.model_validate({"tls_config": {"insecure_skip_verify": True}}), 60)

    async def fetch(address, read, scheme="http"):
        route = Route(f"{scheme}://{address}/metrics")
        route.direct = False
        async with asyncio.timeout(20):
            return await client.get_page(route, (), read)

    yield fetch
    await client.close()


async def whole(response):
    body = b""
    while chunk := await response.read():
        body += chunk
    return body


async def test_a_page_that_is_cut_short_is_freed_without_the_collector(raw_exporter, get):
    pages = []

    async def read(response):
        page = set()
        pages.append(weakref.ref(page))
        await whole(response)

    address = await raw_exporter(sends(reply(b"a 1\n", "Content-Length: 100")))
    gc.disable()
    try:
        with pytest.raises(RequestError, match="cut short"):
            await get(address, read)
        await asyncio.sleep(0)
        assert pages[0]() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("sent", [b"", reply(b"a 1\n", "Content-Length: 100")], ids=["no head", "half a body"])
async def test_a_tls_connection_to_a_hung_server_is_closed_with_the_request(get, sent):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)

    def hang(listener):
        listener.settimeout(20)
        with context.wrap_socket(listener.accept()[0], server_side=True) as secured:
            secured.recv(65536)
            secured.sendall(sent)
            return socket.socket(fileno=secured.detach())  # below TLS, so a goodbye gets no answer

    def wait_for_close(plain):
        plain.settimeout(5)
        with suppress(ConnectionResetError):
            while plain.recv(65536):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        request = asyncio.create_task(get(f"127.0.0.1:{listener.getsockname()[1]}", whole, "https"))
        with await asyncio.to_thread(hang, listener) as plain:
            await asyncio.sleep(0.1)
            request.cancel()
            await asyncio.to_thread(wait_for_close, plain)


@pytest.mark.parametrize("headers", [(), ("Content-Length: 4",)], ids=["no length", "all of its length"])
async def test_a_reset_does_not_pass_for_the_end_of_a_page(raw_exporter, get, headers):
    reading = asyncio.Event()

    async def resets(_, writer):
        writer.write(reply(b"", *headers))
        await reading.wait()
        writer.write(b"a 1\n")
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    async def read(response):
        reading.set()
        await asyncio.sleep(0.2)
        return await whole(response)

    request = get(await raw_exporter(resets), read)
    if headers:
        assert await request == b"a 1\n"
    else:
        with pytest.raises(RequestError, match="cut short"):
            await request


async def test_a_broken_chunk_that_arrives_between_reads_is_a_cut_page(raw_exporter, get):
    reading = asyncio.Event()

    async def breaks(reader, writer):
        writer.write(reply(b"4\r\na 1\n\r\n", "Transfer-Encoding: chunked"))
        await reading.wait()
        writer.write(b"Traceback\r\n")
        await reader.read()

    async def read(response):
        reading.set()
        await asyncio.sleep(0.5)
        await whole(response)

    with pytest.raises(RequestError, match="cut short"):
        await get(await raw_exporter(breaks), read)


async def test_a_long_header_is_taken_as_on_a_direct_connection(raw_exporter, get):
    address = await raw_exporter(sends(reply(b"a 1\n", "Content-Security-Policy: " + "x" * 20_000)))
    assert await get(address, whole) == b"a 1\n"
