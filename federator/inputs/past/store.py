"""A store's HTTP API. It is asked few things at once, and asked again after a failure that may pass."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from federator.client.bodies import read_some
from federator.client.errors import RequestError
from federator.client.session import Client
from federator.config.client import ClientConfig
from federator.formats.exposition import PageError
from federator.formats.units import format_duration, format_size
from federator.inputs.body import Body, GzipBody, TooLargeError
from federator.inputs.past import replies
from federator.inputs.past.replies import (
    Matrix,
    PartialError,
    PassingError,
    Samples,
    TooMuchError,
    TooSlowError,
    UnreadableError,
)
from federator.system.backoff import Backoff

T = TypeVar("T")

QUERIES_AT_ONCE = 2
REPLY_BYTES = 64 * 1024 * 1024
TIMEOUT_SECONDS = 150.0  # Prometheus gives up by itself after two minutes
FIRST_PAUSE = 1.0
TRIES = 6
_LONGEST_PAUSE = 60.0
_SHORTEST_LISTING = 3600.0
# Thanos must neither answer in part nor from downsampled blocks, and VictoriaMetrics must not move the steps.
_WHOLE_AND_RAW = {
    "partial_response": "false",
    "max_source_resolution": "0s",
    "deny_partial_response": "1",
    "nocache": "1",
}
_HEADERS = (("Accept", "application/json"), ("Accept-Encoding", "gzip"))
_FORM = (*_HEADERS, ("Content-Type", "application/x-www-form-urlencoded"))


class Store:
    """Every query raises UnreadableError, or TooMuchError if one about less time may succeed."""

    def __init__(self, url: str, config: ClientConfig) -> None:
        self._url = url
        self._client = Client(config, TIMEOUT_SECONDS)
        self._slots = asyncio.Semaphore(QUERIES_AT_ONCE)
        self._has_answered = False
        self._slow = Backoff(FIRST_PAUSE, _LONGEST_PAUSE)

    async def aclose(self) -> None:
        await self._client.close()

    def note_progress(self) -> None:
        """Forget the time-outs so far, since a whole window has been read."""
        self._slow.reset()

    async def raw(self, selector: str, start: float, end: float) -> list[Samples]:
        """Every sample between the times, and perhaps those of a second before."""
        query = {"query": f"{selector}[{int(end - start) + 1}s]", "time": f"{end:.3f}"}
        return matrix.samples() if (matrix := await self._ask("query", query, Matrix)) else []

    async def steps(self, expression: str, start: float, end: float, step: float) -> list[Samples]:
        query = {"query": expression, **_between(start, end), "step": f"{step:g}"}
        return matrix.samples() if (matrix := await self._ask("query_range", query, Matrix)) else []

    async def series(self, selector: str, start: float, end: float) -> list[dict[str, str]]:
        return await self._ask("series", {"match[]": selector, **_between(start, end)}, list[dict[str, str]]) or []

    async def label_values(self, label: str, selector: str, start: float, end: float) -> set[str]:
        """With no label, the labels' names. A store's index is coarse, so some may be from outside the times."""
        query = ({"match[]": selector} if selector else {}) | _between(start, end)
        try:
            return set(await self._ask(f"label/{label}/values" if label else "labels", query, list[str]) or ())
        except TooMuchError:
            if end - start <= _SHORTEST_LISTING:
                raise
        middle = (start + end) / 2
        later = await self.label_values(label, selector, middle, end)
        return later | await self.label_values(label, selector, start, middle)

    async def _ask(self, path: str, query: dict[str, str], kind: type[T]) -> T | None:
        backoff = Backoff(FIRST_PAUSE, _LONGEST_PAUSE)
        async with self._slots:  # a query that waits keeps its slot, so that no other takes its place
            while True:
                asked_for = 0.0
                try:
                    status, asked_for, body = await self._send(path, urlencode(query | _WHOLE_AND_RAW))
                    return replies.decode(status, body, kind)
                except UnreadableError as error:
                    error.args = (self._client.hide(str(error)),)
                    await asyncio.sleep(max(asked_for, self._pause_after(error, backoff)))
                    if isinstance(error, TooSlowError):
                        raise

    def _pause_after(self, error: UnreadableError, backoff: Backoff) -> float:
        """Raises the error if no further try is due."""
        if not isinstance(error, TooSlowError | PassingError):
            raise error
        own = self._slow if isinstance(error, TooSlowError) else backoff
        if own.failures + 1 >= (2 if isinstance(error, PartialError) else TRIES):
            raise UnreadableError(str(error)) from None
        return own.fail()

    async def _send(self, path: str, form: str) -> tuple[int, float, bytes]:
        """The status, the pause that the store asks for, and the body."""
        url, is_get = URL(f"{self._url}/api/v1/{path}"), path.endswith("/values")  # that route takes no POST
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                if is_get:
                    return await self._client.get(URL(f"{url}?{form}", encoded=True), _HEADERS, self._read)
                return await self._client.request("POST", url, _FORM, form.encode(), self._read)
        except TimeoutError:
            kind = TooSlowError if self._has_answered else UnreadableError
            raise kind(f"it gave no answer in {format_duration(TIMEOUT_SECONDS)}; check that it is running") from None
        except TooLargeError:
            limit = format_size(REPLY_BYTES)
            raise TooMuchError(f"a reply is past the limit of {limit}; narrow the fleet with --match") from None
        except PageError:
            raise PassingError("its reply is cut short or damaged") from None
        except RequestError as error:
            raise (PassingError if self._has_answered else UnreadableError)(str(error)) from None

    async def _read(self, response: aiohttp.ClientResponse) -> tuple[int, float, bytes]:
        self._has_answered = True
        is_packed = response.headers.get("Content-Encoding", "").lower() == "gzip"
        body, pieces, pause = (GzipBody if is_packed else Body)(REPLY_BYTES), list[bytes](), 0.0
        while chunk := await read_some(response):
            pieces += body.feed(chunk)
        pieces += body.close() if isinstance(body, GzipBody) else ()
        with suppress(ValueError):
            pause = min(int(response.headers.get("Retry-After", "")), _LONGEST_PAUSE)
        return response.status, pause, b"".join(pieces)


def _between(start: float, end: float) -> dict[str, str]:
    return {"start": f"{max(start, 0):.3f}", "end": f"{end:.3f}"}


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The results in order. The first failure cancels the rest, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [each.result() for each in tasks]
