"""aiohttp's client, set up for scraping, and mended where it would pass part of a page for the whole."""

import aiohttp

from federator import __version__
from federator.client.bodies import ends_by_closing, read_some
from federator.client.direct import MAX_HEAD_BYTES
from federator.client.errors import cut_short
from federator.client.resolver import Resolver

USER_AGENT = ("User-Agent", f"federator/{__version__}")


class _Response(aiohttp.ClientResponse):
    """Cuts the connection of an unfinished reply. A TLS goodbye to a hung server would hold the socket for 30 s."""

    def close(self) -> None:
        self._abort()
        super().close()

    def release(self) -> object:
        self._abort()
        return super().release()

    def _abort(self) -> None:
        if self.connection and self.connection.transport:  # a finished reply has given its connection back
            self.connection.transport.abort()


class AiohttpReply:
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.status = response.status
        self._response = response
        self._protocol = response.connection.protocol if response.connection else None

    def header(self, name: str) -> str:
        return self._response.headers.get(name, "")

    async def read(self) -> bytes:
        data = await read_some(self._response)
        if not data and self._ended_by_reset():
            raise cut_short()
        return data

    def _ended_by_reset(self) -> bool:
        """aiohttp takes any loss of the connection for the end of a body that has no length."""
        reset = self._protocol is not None and isinstance(self._protocol.exception(), OSError)
        return reset and ends_by_closing(self.header)


class AiohttpPool:
    """Kept-alive connections. Once retired, it closes with its last request."""

    def __init__(self, resolver: Resolver, idle_seconds: float) -> None:
        # No limit: aiohttp counts the wait for a pool slot against the deadline, so slow targets would
        # time out healthy ones. The scheduler bounds the connections at one a target.
        connector = aiohttp.TCPConnector(
            limit=0, resolver=resolver, use_dns_cache=False, keepalive_timeout=idle_seconds
        )
        self.session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            headers=[USER_AGENT],
            max_field_size=MAX_HEAD_BYTES,
            response_class=_Response,
        )
        self.users = 0
