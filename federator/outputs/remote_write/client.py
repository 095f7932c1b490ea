"""One request to a receiver."""

import asyncio
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import aiohttp
from yarl import URL

from federator.client.bodies import read_some
from federator.client.errors import RequestError
from federator.client.session import Client
from federator.config.remote_write import RemoteWriteConfig
from federator.formats.units import format_duration
from federator.outputs.remote_write.replies import Reply

_HEADERS = (
    ("Content-Type", "application/x-protobuf"),
    ("Content-Encoding", "snappy"),
    ("X-Prometheus-Remote-Write-Version", "0.1.0"),
    ("Accept-Encoding", "identity"),
)
_WORDS_BYTES = 512
_LONGEST_WAIT = 3600.0


class WriteClient:
    def __init__(self, config: RemoteWriteConfig) -> None:
        self._client = Client(config.client(), config.queue_config.batch_send_deadline)
        self._url = URL(config.url)
        self._timeout = config.remote_timeout

    async def post(self, body: bytes, attempt: int) -> Reply:
        """Raises RequestError."""
        headers = (*_HEADERS, ("Retry-Attempt", str(attempt))) if attempt else _HEADERS
        try:
            async with asyncio.timeout(self._timeout):
                return await self._client.request("POST", self._url, headers, body, self._reply)
        except TimeoutError:
            waited = format_duration(self._timeout)
            raise RequestError(f"no reply within {waited}; check the receiver, or raise remote_timeout") from None

    async def close(self) -> None:
        await self._client.close()

    async def _reply(self, response: aiohttp.ClientResponse) -> Reply:
        words, wait = await _words(response), _seconds(response.headers.get("Retry-After", ""))
        return Reply(response.status, " ".join(words.split()), wait, " ".join(self._client.hide(words).split()))


async def _words(response: aiohttp.ClientResponse) -> str:
    """The status stands even if the body breaks off."""
    body = b""
    with suppress(aiohttp.ClientError, OSError):
        while len(body) < _WORDS_BYTES and (chunk := await read_some(response)):
            body += chunk
    return body[:_WORDS_BYTES].decode(errors="replace")


def _seconds(text: str) -> float:
    """Return the wait that a Retry-After header asks for, as a number of seconds or as a date."""
    try:
        wait = int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(wait, 0), _LONGEST_WAIT)
