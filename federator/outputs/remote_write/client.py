"""One request to a receiver."""

import asyncio
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import aiohttp
from yarl import URL

from federator.client.aiohttp_pool import AiohttpPool
from federator.client.bodies import read_some
from federator.client.credentials import Credentials
from federator.client.errors import RequestError, explain
from federator.client.proxies import proxy_for, split_login
from federator.client.session import Client, Headers
from federator.config.remote_write import RemoteWriteConfig
from federator.formats.units import format_duration

_HEADERS = (
    ("Content-Type", "application/x-protobuf"),
    ("Content-Encoding", "snappy"),
    ("X-Prometheus-Remote-Write-Version", "0.1.0"),
    ("Accept-Encoding", "identity"),
)
_KEEPS_BODY = (307, 308)  # after any other redirect, a client would GET
_MAX_REDIRECTS = 10
_WORDS_BYTES = 512
_LONGEST_WAIT = 3600.0


class Reply(NamedTuple):
    status: int
    words: str  # the start of its body
    retry_after: float  # seconds; 0 if it names none


class WriteClient(Client):
    def __init__(self, config: RemoteWriteConfig) -> None:
        super().__init__(config.client(), config.queue_config.batch_send_deadline)
        self._url = URL(config.url)
        self._timeout = config.remote_timeout

    async def post(self, body: bytes, attempt: int) -> Reply:
        """Raises RequestError."""
        headers = (*_HEADERS, ("Retry-Attempt", str(attempt))) if attempt else _HEADERS
        try:
            async with asyncio.timeout(self._timeout):
                return await self._follow(body, headers)
        except TimeoutError:
            waited = format_duration(self._timeout)
            raise RequestError(f"no reply within {waited}; check the receiver, or raise remote_timeout") from None
        except (aiohttp.ClientError, OSError) as error:
            raise explain(error.with_traceback(None)) from None

    async def _follow(self, body: bytes, headers: Headers) -> Reply:
        credentials = await self._prepare()
        pool, url, trusted = self._take_pool(), self._url, True
        try:
            for _ in range(_MAX_REDIRECTS):
                async with await self._post(
                    pool, url, body, headers, credentials if trusted else _anonymous(credentials)
                ) as response:
                    if response.status not in _KEEPS_BODY or self._config.follow_redirects is False:
                        wait = _seconds(response.headers.get("Retry-After", ""))
                        return Reply(response.status, await _words(response), wait)
                    url, trusted = self._redirect(url, response.headers.get("Location", ""), trusted=trusted)
            raise RequestError(f"the receiver redirected {_MAX_REDIRECTS} times; give the final address as url")
        finally:
            pool.users -= 1
            if pool is not self._pool and not pool.users:
                await pool.session.close()

    async def _post(
        self, pool: AiohttpPool, url: URL, body: bytes, headers: Headers, credentials: Credentials
    ) -> aiohttp.ClientResponse:
        self._resolver.recheck(url.raw_host or "")
        address = proxy_for(url, self._config) if self._proxied else None
        proxy, login = split_login(address) if address else (None, [])
        tunnelled = url.scheme == "https"
        named = tunnelled and url.host == self._url.host
        return await pool.session.post(
            url,
            data=body,
            headers=(*headers, *credentials.headers, *(() if tunnelled else login)),
            allow_redirects=False,
            ssl=credentials.tls,
            server_hostname=(self._config.tls_config.server_name or None) if named else None,
            proxy=proxy,
            proxy_headers=dict([*self._proxy_headers, *login]) if proxy and tunnelled else None,
        )


def _anonymous(credentials: Credentials) -> Credentials:
    return Credentials((), credentials.anonymous_tls, credentials.anonymous_tls)


async def _words(response: aiohttp.ClientResponse) -> str:
    """The status stands even if the body breaks off."""
    body = b""
    with suppress(aiohttp.ClientError, OSError):
        while len(body) < _WORDS_BYTES and (chunk := await read_some(response)):
            body += chunk
    return " ".join(body[:_WORDS_BYTES].decode(errors="replace").split())


def _seconds(retry_after: str) -> float:
    """It is a number of seconds, or a date."""
    if not retry_after:
        return 0
    try:
        wait = (
            int(retry_after)
            if retry_after.isdecimal()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return 0
    return min(max(wait, 0), _LONGEST_WAIT)
