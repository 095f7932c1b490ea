"""Ask an exporter for its page, and stream the reply into a reader."""

import asyncio
from collections.abc import Callable, Iterator
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple

from federator.client.bodies import ends_by_closing
from federator.client.errors import RequestError, TimedOutError, status_error
from federator.client.session import Client, Headers, Reply, Route
from federator.config.jobs import Job
from federator.config.model import Protocol
from federator.formats.exposition import PageError
from federator.formats.units import format_duration
from federator.inputs.body import Body, GzipBody
from federator.inputs.pages import PageReader
from federator.steps import Steps
from federator.system.turns import paced

# Lets `/federate` know its own scraper, by whatever name or proxy it is reached.
SCRAPER_HEADER = "X-Federator-Id"
_OPENMETRICS = "application/openmetrics-text"
# In Prometheus's order, so that an exporter gives both the same page.
_MEDIA_TYPES: dict[Protocol, str] = {
    "OpenMetricsText1.0.0": f"{_OPENMETRICS};version=1.0.0",
    "OpenMetricsText0.0.1": f"{_OPENMETRICS};version=0.0.1",
    "PrometheusText1.0.0": "text/plain;version=1.0.0",
    "PrometheusText0.0.4": "text/plain;version=0.0.4",
}


class ItselfError(RequestError):
    """The target is this federator's own `/federate`."""


class Fetched(NamedTuple):
    reader: PageReader  # fed to the end, and not yet closed
    size: int


class Fetcher:
    """Fetches the pages of one job's targets."""

    def __init__(self, job: Job, scraper_id: str = "") -> None:
        self._id = [(SCRAPER_HEADER, scraper_id)] if scraper_id else []
        self._config = job.config
        self._client = Client(job.config, job.targets.interval)
        self._headers = lru_cache(maxsize=16)(self._headers_for)

    async def fetch(self, route: Route, timeout: float, open_reader: Callable[[bool], PageReader]) -> Fetched:  # noqa: ASYNC109
        """`open_reader` is told whether the page is OpenMetrics. Raises RequestError or PageError."""
        try:
            async with asyncio.timeout(timeout):
                return await self._client.get_page(
                    route, self._headers(timeout), lambda reply: self._read(reply, open_reader)
                )
        except TimeoutError:
            raise TimedOutError(
                f"no whole page within scrape_timeout of {format_duration(timeout)}; "
                "check the exporter and the network, or raise the timeout"
            ) from None

    async def close(self) -> None:
        await self._client.close()

    def _headers_for(self, timeout: float) -> Headers:
        config = self._config
        legacy = config.metric_name_validation_scheme == "legacy"
        escaping = config.metric_name_escaping_scheme or ("underscores" if legacy else "allow-utf-8")
        wanted = dict.fromkeys(config.scrape_protocols or _MEDIA_TYPES)
        types = [
            _MEDIA_TYPES[each] + (f";escaping={escaping}" if each.endswith("1.0.0") else "")
            for each in wanted
            if each in _MEDIA_TYPES
        ]
        return (
            ("Accept", ",".join(f"{each};q=0.{6 - rank}" for rank, each in enumerate([*types, "*/*"]))),
            ("Accept-Encoding", "gzip" if config.enable_compression else "identity"),
            ("X-Prometheus-Scrape-Timeout-Seconds", f"{timeout:g}"),
            *self._id,
        )

    async def _read(self, response: Reply, open_reader: Callable[[bool], PageReader]) -> Fetched:
        if response.status != 200:
            if response.status == HTTPStatus.LOOP_DETECTED and response.header(SCRAPER_HEADER.lower()):
                raise ItselfError("it is this federator's own /federate, so it is left out; remove it from this config")
            raise status_error(response.status)
        body = self._body(response.header("content-encoding").strip().lower())
        media_type = response.header("content-type").partition(";")[0].strip().lower()
        openmetrics = self._is_openmetrics(media_type)
        reader = open_reader(bool(openmetrics))

        def take(pieces: "Iterator[bytes]") -> "Steps[None]":  # quoted, or each scrape would evaluate them
            for piece in pieces:
                if openmetrics is None and piece:
                    raise _wrong_type(media_type, piece)
                yield from reader.feed(piece)
                yield

        last = b"\n"
        while chunk := await response.read():
            last = chunk
            await paced(take(body.feed(chunk)))
        if isinstance(body, GzipBody):
            await paced(take(body.close()))
        elif not last.endswith(b"\n") and not openmetrics and ends_by_closing(response.header):
            raise PageError(
                "the page may be cut short: it stops inside a line, and the reply gives no length. "
                "Have the exporter end its page with a newline"
            )
        return Fetched(reader, body.size)

    def _body(self, encoding: str) -> Body:
        if encoding in ("gzip", "x-gzip"):
            return GzipBody(self._config.body_size_limit)
        if encoding in ("", "identity"):
            return Body(self._config.body_size_limit)
        raise PageError(
            f"the page has Content-Encoding {encoding!r}, which was not asked for; serve it plain or as gzip"
        )

    def _is_openmetrics(self, media_type: str) -> bool | None:
        """None for a type that is neither format."""
        if media_type in (_OPENMETRICS, "text/plain"):
            return media_type == _OPENMETRICS
        if fallback := self._config.fallback_scrape_protocol:
            return fallback.startswith("OpenMetrics")
        return None if media_type else False


def _wrong_type(media_type: str, start: bytes) -> PageError:
    shown = start.strip()[:80].decode(errors="replace")
    return PageError(
        f"the reply is {media_type!r}, starting {shown!r}. Check the port and the metrics path; "
        "if it does hold metrics, set fallback_scrape_protocol: PrometheusText0.0.4"
    )
