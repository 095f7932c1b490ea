import asyncio
import ssl
from contextlib import suppress

import aiohttp
import pytest
import trustme

from federator.system.listening import raise_open_file_limit
from tests.support.service import becomes

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
CASES = {
    "selectors": (["a"] * 501, 400, "501 selectors are past the limit of 500"),
    "matchers": (["{" + 'a="",' * 50_000 + "}"], 400, "past the limit of 50 matchers"),
    "many expressions": (
        ["{" + "".join(f'a=~"{n}.{m}",' for m in range(50)) + "}" for n in range(500)],
        400,
        "past the limit of 200000 RE2 instructions",
    ),
    "large expressions": (
        ["{" + "".join(f"a=~`\\pL{{100}}{n}.{m}`," for m in range(30)) + "}" for n in range(500)],
        400,
        "past the limit of 200000 RE2 instructions",
    ),
    "form": (["a" * 2_000_000], 413, "1048576"),
}


@pytest.mark.parametrize("name", CASES)
async def test_a_query_past_a_limit(capped, name):
    selectors, status, message = CASES[name]
    async with capped() as running, running.request("/federate", "POST", data={"match[]": selectors}) as reply:
        assert (reply.status, message in await reply.text()) == (status, True), await reply.text()


async def test_a_url_past_the_limit(capped):
    async with capped() as running:
        assert await running.status("/federate?match[]=" + "a" * 250_000) == 200
        async with running.request("/federate?match[]=" + "a" * 270_000) as reply:
            assert (reply.status, "262144 bytes" in await reply.text()) == (400, True)


@pytest.fixture
def connect(stack):
    raise_open_file_limit()

    async def connect(running, source, request=b""):
        reader, writer = await asyncio.open_connection(*running.address.split(":"), local_addr=(source, 0), limit=1000)
        stack.callback(writer.close)
        writer.write(request)
        return reader, writer

    return connect


async def test_readers_that_stall(capped, exporter, connect):
    address = (await exporter("".join(f'a{{n="{n:0100}"}} 1.5\n' for n in range(100_000)))).address
    job = f"  - {{job_name: large, scrape_interval: 1h, static_configs: [{{targets: ['{address}']}}]}}"
    pull = b"GET /federate HTTP/1.1\r\nHost: h\r\n\r\n"

    async def refusal(source):
        return await (await connect(running, source, pull))[0].readuntil(b"Try again")

    async with capped(job, megabytes=500, seconds=60) as running:
        writers = []
        for source in ("127.0.0.2", "127.0.0.3", "127.0.0.4", "127.0.0.5"):
            for _ in range(64):
                reader, writer = await connect(running, source, pull)
                assert await reader.readline() == b"HTTP/1.1 200 OK\r\n"
                writers.append(writer)
            assert b"64 readers at your address are being served" in await refusal(source)
        assert b"256 readers are being served" in await refusal("127.0.0.6")
        assert await running.status("/-/ready") == 200
        writers[0].transport.abort()
        await becomes(lambda: running.status("/sd"), 200)


async def test_silent_connections_leave_files_for_scrapes_and_room_for_others(capped, connect):
    async with capped(files=400) as running:
        first = [await connect(running, "127.0.0.2") for _ in range(500)]
        for reader, _ in first[100:]:  # all of them, since one that still waits would take a place from the next
            assert b"100 connections from 127.0.0.2 are open, which is the limit" in await reader.read()
        second = [await connect(running, "127.0.0.3") for _ in range(100)]
        assert b"200 connections are open, which is the limit" in await (await connect(running, "127.0.0.4"))[0].read()
        for _, writer in second:
            writer.transport.abort()
        await asyncio.sleep(1)


async def test_handshakes_that_stall_count_until_they_end(capped, connect, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(context)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    (tmp_path / "web.yml").write_text("tls_server_config: {cert_file: server.pem, key_file: server.pem}")

    async def is_served():
        with suppress(aiohttp.ClientError):
            url, once = f"https://{running.address}/-/ready", {"Connection": "close"}
            async with running.session.get(url, ssl=context, headers=once) as reply:
                return reply.ok
        return False

    async with capped(files=400, arguments=["--web-config", "web.yml"]) as running:
        silent = [await connect(running, "127.0.0.1") for _ in range(100)]
        assert not await is_served()
        assert "100 connections from 127.0.0.1 are open" in running.log.read_text()
        for _, writer in silent:
            writer.transport.abort()
        await becomes(is_served, True)
        assert all([await is_served() for _ in range(150)])


async def test_too_few_open_files_are_a_warning_at_start(capped):
    async with capped(files=100) as running:
        assert "100 files may be open, and these targets need 201; raise LimitNOFILE" in running.log.read_text()


@pytest.mark.parametrize("addresses", [1, 250], ids=["behind a NAT", "each at its own"])
async def test_more_hosts_can_push_than_can_keep_a_connection(capped, connect, addresses):
    async with capped(rest="influx:", files=400) as running:
        for number in range(250):
            request = b"POST /write?db=t&host=h%d HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\nm f=1" % number
            reader, _ = await connect(running, f"127.0.1.{1 + number % addresses}", request)
            assert b"204" in await reader.readline(), number
