"""Where aiohttp's client, left to itself, does not do what a scrape needs."""

import asyncio
import gc
import socket
import ssl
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
