"""Scrapes over TLS on uvloop, as the service runs them. Both ways of fetching must give the same."""

import asyncio
import gc
import socket
import ssl
import threading
from contextlib import contextmanager, suppress

import pytest
import trustme
import uvloop

from federator.client.errors import RequestError
from federator.client.session import Client, Route
from federator.config.client import ClientConfig
from tests.support.exporters import reply

AUTHORITY = trustme.CA()
TRUSTING = {"ca": AUTHORITY.cert_pem.bytes().decode()}
LARGE = b"a 1\n" * 500_000

pytestmark = pytest.mark.parametrize("direct", [True, False], ids=["direct", "aiohttp"])


@contextmanager
def server(answer, name="127.0.0.1", clients=ssl.CERT_NONE):
    """Gives a URL, and the list of the connections so far. `answer` gets each once its handshake is done."""
    context, accepted = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    AUTHORITY.issue_cert(name).configure_cert(context)
    context.verify_mode = clients

    def handle(plain):
        with suppress(OSError), context.wrap_socket(plain.dup(), server_side=True) as secured:
            answer(secured)
        with suppress(OSError), plain:
            plain.shutdown(socket.SHUT_WR)
            while plain.recv(65536):  # or a reset could overtake what was sent
                pass

    def serve():
        with suppress(OSError):
            while True:
                accepted.append(listener.accept()[0])
                threading.Thread(target=handle, args=accepted[-1:], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"https://127.0.0.1:{listener.getsockname()[1]}/metrics", accepted
        listener.shutdown(socket.SHUT_RDWR)


def answers(data, times=1):
    def answer(secured):
        for _ in range(times):
            secured.recv(65536)
            secured.sendall(data)

    return answer


async def get(client, url, direct):
    async def whole(response):
        return b"".join([chunk async for chunk in chunks(response)])

    async def chunks(response):
        while chunk := await response.read():
            yield chunk

    route = Route(url)
    assert route.direct
    route.direct = direct
    return await client.get_page(route, (), whole)


def pages(url, direct, times=1, tls=TRUSTING):
    async def main():
        client = Client(ClientConfig.model_validate({"tls_config": tls}), 60)
        try:
            async with asyncio.timeout(20):
                return [await get(client, url, direct) for _ in range(times)]
        finally:
            await client.close()

    return uvloop.run(main())


def test_large_pages_share_one_connection(direct):
    with server(answers(reply(LARGE, f"Content-Length: {len(LARGE)}"), 3)) as (url, accepted):
        assert (pages(url, direct, 3), len(accepted)) == ([LARGE] * 3, 1)


def test_a_connection_that_the_server_closed_is_opened_again(direct):
    with server(answers(reply(b"a 1\n", "Content-Length: 4"))) as (url, accepted):
        assert (pages(url, direct, 3), len(accepted)) == ([b"a 1\n"] * 3, 3)


@pytest.mark.parametrize("headers", [(), (f"Content-Length: {len(LARGE)}",)], ids=["no length", "a length"])
def test_a_large_page_is_whole_though_the_server_closes_right_after_it(direct, headers):
    with server(answers(reply(LARGE, *headers))) as (url, _):
        assert [len(each) for each in pages(url, direct, 3)] == [len(LARGE)] * 3


@pytest.mark.parametrize(
    ("options", "tls", "cause"),
    [
        ({}, TRUSTING, "cut short"),
        ({}, {}, "not trusted"),
        ({"name": "other.example"}, TRUSTING, "not trusted .IP address mismatch"),
        ({}, {**TRUSTING, "server_name": "other.example"}, "not trusted .Hostname mismatch"),
        ({"clients": ssl.CERT_REQUIRED}, TRUSTING, "CERTIFICATE_REQUIRED|any client certificate"),
    ],
)
def test_a_failure_names_its_cause(direct, options, tls, cause):
    with server(answers(reply(b"a", "Content-Length: 4")), **options) as (url, _):  # noqa: SIM117
        with pytest.raises(RequestError, match=cause):
            pages(url, direct, tls=tls)


def test_a_timeout_at_any_moment_of_the_handshake_logs_no_traceback(direct, caplog):
    async def time_out(seconds, client, url):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(seconds):
                await get(client, url, direct)

    async def main(url):
        client = Client(ClientConfig.model_validate({"tls_config": TRUSTING}), 60)
        for _ in range(4):
            await asyncio.gather(*[time_out(0.003 * number, client, url) for number in range(30)])
        await client.close()

    with server(lambda secured: secured.recv(65536) and secured.recv(1)) as (url, _):
        uvloop.run(main(url))
    gc.collect()
    assert not caplog.records
