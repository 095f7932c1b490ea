"""What comes back from an exporter, over real sockets."""

import asyncio
import gzip
import zlib

import pytest
from aiohttp import web

from federator.client.session import Route
from tests.support.exporters import reply, sends
from tests.support.service import one_job

PAGE = "".join(f'temp{{n="{n}"}} {n * 7919 % 1000}\n' for n in range(3000)).encode()
ZIPPED = gzip.compress(PAGE)
TEXT = "Content-Type: text/plain"


@pytest.fixture(autouse=True, params=["direct", "aiohttp"])
def client(request, monkeypatch):
    """Every test here holds for both ways of fetching."""
    if request.param == "aiohttp":
        made = Route.__init__
        monkeypatch.setattr(Route, "__init__", lambda self, url: made(self, url) or setattr(self, "direct", False))


def zipped(body):
    return reply(body, TEXT, "Content-Encoding: gzip", f"Content-Length: {len(body)}")


def bomb(unit, megabytes):
    compressor = zlib.compressobj(9, wbits=31)
    first = compressor.compress(unit * (2**20 // len(unit))) + compressor.flush(zlib.Z_FULL_FLUSH)
    again = compressor.compress(unit * (2**20 // len(unit))) + compressor.flush(zlib.Z_FULL_FLUSH)
    return first + again * (megabytes - 1)


async def test_the_request_is_the_one_prometheus_would_send(exporter, federator):
    node = await exporter("a 1\n")
    await federator(one_job(node.address, params="{m: [a b, c]}", metrics_path="/mlu/metrics", scrape_timeout="2500ms"))
    (request,) = node.requests
    assert request.path_qs == "/mlu/metrics?m=a+b&m=c"
    assert request.headers["Accept"].startswith(
        "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6,"
    )
    assert request.headers["Accept"].endswith(",text/plain;version=0.0.4;q=0.3,*/*;q=0.2")
    assert request.headers["Accept-Encoding"] == "gzip"
    assert request.headers["X-Prometheus-Scrape-Timeout-Seconds"] == "2.5"


async def test_protocols_and_compression_can_be_chosen(exporter, federator):
    node = await exporter("a 1\n")
    await federator(one_job(node.address, scrape_protocols="[PrometheusText0.0.4]", enable_compression="false"))
    headers = node.requests[0].headers
    assert (headers["Accept"], headers["Accept-Encoding"]) == ("text/plain;version=0.0.4;q=0.6,*/*;q=0.5", "identity")


@pytest.mark.parametrize(
    "data",
    [
        zipped(ZIPPED),
        zipped(gzip.compress(PAGE[:1000]) + gzip.compress(PAGE[1000:])),
        zipped(gzip.compress(PAGE.replace(b"\n", b"\n#" + b"-" * 900_000 + b"\n", 9))),
        reply(PAGE),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply(PAGE),
        reply(b"%x\r\n%b\r\n0\r\nX-Sum: 1\r\n\r\n" % (len(PAGE), PAGE), "transfer-encoding: chunked"),
        (b"HTTP/1.0 200 OK\nContent-Type: text/plain\n\n" + PAGE),
        reply(PAGE[:-1], TEXT, f"Content-Length: {len(PAGE) - 1}"),
    ],
    ids=[
        "gzip",
        "two members",
        "inflates a thousandfold",
        "no headers at all",
        "after a 103",
        "chunked",
        "LF in the head",
        "no final newline",
    ],
)
async def test_whole_pages_are_taken(raw_exporter, federator, data):
    running = await federator(one_job(await raw_exporter(sends(data))))
    found = await running.series("temp")
    assert len(found) == 3000
    assert found["temp{n=2999}"] == "81"


@pytest.mark.parametrize(
    "data",
    [
        zipped(ZIPPED[: len(ZIPPED) // 2]),
        zipped(ZIPPED[:-4]),
        reply(b"temp 8", TEXT, "Content-Length: 8"),
        reply(b"6\r\ntemp 8\r\n", TEXT, "Transfer-Encoding: chunked"),
        reply(b"temp 8", TEXT),
        reply(b"temp 85\n", "Content-Type: application/openmetrics-text; version=1.0.0", "Content-Length: 8"),
    ],
    ids=["half a gzip stream", "no gzip trailer", "short of its length", "chunked", "ended by closing", "no EOF line"],
)
async def test_f3_f10_a_page_cut_short_fails_the_scrape(raw_exporter, federator, data):
    running = await federator(one_job(await raw_exporter(sends(data))))
    assert "cut short" in await running.error()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped(b"temp 85\n" * 9), "does not inflate"),
        (zipped(ZIPPED[:-8] + b"\0\0\0\0" + ZIPPED[-4:]), "does not inflate"),
        (reply(b"x", "Content-Encoding: br"), "Content-Encoding 'br'"),
        (b"SSH-2.0-OpenSSH_9.2\r\n", "not HTTP"),
        (b"", "closed the connection"),
        (reply(b"<html>Error 404\n", "Content-Type: text/html"), "'text/html', starting '<html>Error 404'"),
        (reply(b"Please sign in.\n", TEXT), "line 1 is 'Please sign in.'"),
    ],
    ids=range(7),
)
async def test_p2_other_replies_fail_and_say_what_arrived(raw_exporter, federator, data, cause):
    running = await federator(one_job(await raw_exporter(sends(data))))
    assert cause in await running.error()


async def test_a_fallback_protocol_takes_any_content_type(exporter, federator):
    node = await exporter("a 1\n", content_type="application/octet-stream")
    running = await federator(one_job(node.address, fallback_scrape_protocol="PrometheusText0.0.4"))
    assert await running.series() == {"up{}": "1", "a{}": "1"}


@pytest.mark.parametrize("content_type", ["text/plain", "text/html", "application/openmetrics-text"])
async def test_p3_an_empty_body_is_up_with_no_samples(exporter, federator, content_type):
    running = await federator(one_job((await exporter("", content_type=content_type)).address))
    assert await running.series() == {"up{}": "1"}


@pytest.mark.parametrize("unit", [b"\n", b"a 1\n", b"\0"])
async def test_f4_a_gzip_bomb_is_refused_at_the_default_limit(raw_exporter, federator, unit):
    # Parsing a fraction of this would outlast the scrape's timeout, which is a different error.
    running = await federator(one_job(await raw_exporter(sends(zipped(bomb(unit, 4096))))))
    assert "body_size_limit of 256MB" in await running.error()


async def test_f4_an_endless_line_is_refused_also_after_a_good_page(raw_exporter, federator):
    pages = [reply(b"a 1\n")]

    async def endless(_, writer):
        writer.write(pages[0] if pages else reply(b"a 1"))
        for _ in range(0 if pages else 10_000):
            writer.write(b"1" * 65536)
            await writer.drain()
        pages.clear()

    running = await federator(one_job(await raw_exporter(endless)))
    assert await running.series() == {"up{}": "1", "a{}": "1"}
    await running.scrape_again()
    assert "line limit of 1048576 bytes" in await running.error()


async def test_body_size_limit_fails_a_page_that_reaches_it(exporter, federator):
    node = await exporter("a 12345\n")
    running = await federator(one_job(node.address, body_size_limit="9B", extra_scrape_metrics="true"))
    assert await running.series("scrape_body_size_bytes") == {"scrape_body_size_bytes{}": "8"}
    node.page = "a 123456\n"
    await running.scrape_again()
    assert "body_size_limit of 9B" in await running.error()
    assert await running.series("scrape_body_size_bytes") == {"scrape_body_size_bytes{}": "-1"}


async def test_f5_a_kept_connection_closed_under_a_request_is_retried(raw_exporter, federator):
    connections = []

    async def answers_once(reader, writer):
        connections.append(writer)
        writer.write(reply(b"a %d\n" % len(connections), "Content-Length: 4"))
        await reader.readuntil(b"\r\n\r\n")

    running = await federator(one_job(await raw_exporter(answers_once)))
    await running.scrape_again()
    assert await running.series() == {"up{}": "1", "a{}": "2"}
    assert await running.metric("federator_scrape_failures_total") == 0


async def test_connections_are_kept_alive_and_cookies_are_not(exporter, federator):
    async def page(_):
        return web.Response(text="a 1\n", headers={"Set-Cookie": "id=1"})

    node = await exporter(page, host="localhost")
    running = await federator(one_job(node.address))
    await running.scrape_again()
    assert (len(node.requests), len(node.connections)) == (2, 1)
    assert "Cookie" not in node.requests[1].headers


async def test_a_page_that_arrives_in_dribs_is_whole(raw_exporter, federator):
    async def dribble(_, writer):
        for byte in reply('a{x="é"} 85\n'.encode()):
            writer.write(bytes([byte]))
            await asyncio.sleep(0.001)

    running = await federator(one_job(await raw_exporter(dribble)))
    await running.scrape_again()
    assert await running.series("a") == {"a{x=é}": "85"}
    assert await running.metric("federator_pages_parsed_total") == 1
