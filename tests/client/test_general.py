"""Where aiohttp's client, left to itself, does not do what a scrape needs."""

import asyncio
import gc
import weakref

import pytest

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
