"""The hand-made connection pool. tests/ingest/test_fetching.py holds it to aiohttp's behaviour."""

import asyncio

from federator.client.direct import DirectPool, Origin
from federator.client.resolver import Resolver
from tests.support.exporters import reply, sends
from tests.support.service import one_job


async def test_bytes_that_nobody_asked_for_never_pass_for_the_next_reply(raw_exporter, federator):
    numbers = iter(range(1, 99, 2))

    async def twice(reader, writer):
        number = next(numbers)
        writer.write(reply(b"a %d\n" % number, "Content-Length: 4"))
        await asyncio.sleep(0.05)
        writer.write(reply(b"a %d\n" % (number + 1), "Content-Length: 4"))
        await reader.read()

    running = await federator(one_job(await raw_exporter(twice)))
    await asyncio.sleep(0.5)
    await running.scrape_again()
    assert await running.series("a") == {"a{}": "3"}


async def test_endless_headers_are_refused_at_the_limit(raw_exporter, federator):
    address = await raw_exporter(sends(b"HTTP/1.1 200 OK\r\n" + b"X: y\r\n" * 200_000))
    assert "limit of 65536 bytes" in await (await federator(one_job(address))).error()


async def test_a_connection_that_is_no_longer_used_is_closed(raw_exporter):
    closed = asyncio.Event()

    async def answers(reader, writer):
        writer.write(reply(b"x", "Content-Length: 1"))
        try:
            await reader.read()
        finally:
            closed.set()

    host, port = (await raw_exporter(answers)).split(":")
    pool = DirectPool(Resolver(lambda: None), 0.2)
    assert await pool.get(Origin(host, int(port)), b"GET / HTTP/1.1\r\n\r\n", lambda got: got.read()) == b"x"
    assert not closed.is_set()
    async with asyncio.timeout(20):
        await closed.wait()


async def test_an_endless_trailer_is_refused_at_the_limit(raw_exporter, federator):
    body = b"4\r\na 1\n\r\n0\r\nX: " + b"y" * 2_000_000
    address = await raw_exporter(sends(reply(body, "Transfer-Encoding: chunked")))
    assert "limit of 65536 bytes" in await (await federator(one_job(address))).error()
