"""Status codes, from a mocked aiohttp."""

from unittest.mock import Mock

import aioresponses.core
import pytest
from aiohttp import ClientResponse, StreamReader

from federator.client.errors import RequestError
from federator.client.session import Route
from federator.inputs.scrape.fetch import Fetcher
from tests.support.pipeline import job

ADDRESS = "https://127.0.0.1:1/metrics"


@pytest.fixture
def mocked(monkeypatch):
    """aioresponses 0.7.9 predates two changes in aiohttp 3.14."""

    class Response(ClientResponse):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **{"stream_writer": Mock(output_size=0), **options})

    monkeypatch.setattr(aioresponses.core, "ClientResponse", Response)
    monkeypatch.setattr(
        aioresponses.core, "stream_reader_factory", lambda loop=None: StreamReader(Mock(), limit=2**16, loop=loop)
    )
    with aioresponses.aioresponses() as mock:
        yield mock


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (429, "429 Too Many Requests; .*one scrape in 5s.*lengthen scrape_interval"),  # F7
        (401, "401 Unauthorized; set basic_auth or authorization"),
        (404, "404 Not Found; check the path"),
        (503, "503 Service Unavailable"),
        (204, "204 No Content"),
        (599, "status 599;"),
        (302, "no usable Location"),
    ],
)
async def test_any_status_but_200_fails_with_cause_and_remedy(mocked, status, message):
    mocked.get(ADDRESS, status=status, body="a 1\n")
    fetcher = Fetcher(job())
    route = Route(ADDRESS)
    route.direct = False  # the mock stands in for aiohttp
    with pytest.raises(RequestError, match=message):
        await fetcher.fetch(route, 5, Mock())
    await fetcher.close()
