"""An HTTP client for one job, source of discovery, store or remote write receiver."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from sys import intern
from time import monotonic
from typing import Protocol, TypeVar
from urllib.parse import urlsplit

import aiohttp
from yarl import URL

from federator.client.aiohttp_pool import USER_AGENT, AiohttpPool, AiohttpReply
from federator.client.credentials import CredentialFiles, Credentials
from federator.client.direct import DirectPool, Origin
from federator.client.errors import RequestError, explain
from federator.client.proxies import proxy_for, split_login
from federator.client.resolver import Resolver
from federator.config.client import ClientConfig
from federator.system.threads import SharedCall
from federator.system.tls import silence_cancelled_handshakes

T = TypeVar("T")
Headers = Sequence[tuple[str, str]]

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_MAX_REDIRECTS = 10
# aiohttp pauses reading at twice this. uvloop's TLS layer, if paused, loses the end of a reply when the server closes.
_TLS_BUFFER_BYTES = 32 * 1024 * 1024


class Reply(Protocol):
    status: int

    def header(self, name: str) -> str:
        """By its lower-case name. Empty if it is absent."""

    async def read(self) -> bytes:
        """More of the body; nothing at its end."""


class Route:
    """A URL that is asked for again and again. It is already percent-encoded."""

    __slots__ = ("direct", "origin", "start", "url")

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.url = url
        self.direct = url.isascii()  # until it redirects
        secure = parts.scheme == "https"
        self.origin = Origin(intern(parts.hostname or ""), parts.port or (443 if secure else 80), secure)
        path = url.removeprefix(f"{parts.scheme}://{parts.netloc}")
        host = parts.netloc.removesuffix(":443") if secure else parts.netloc
        self.start = f"GET {path} HTTP/1.1\r\nHost: {host}\r\n".encode()


class _RedirectedError(Exception):
    pass


class Client:
    """Callers set the deadline. aiohttp itself retries once when a kept-alive connection turns out closed."""

    def __init__(self, config: ClientConfig, interval: float) -> None:
        silence_cancelled_handshakes()
        self._config = config
        self._idle_seconds = interval + 30
        self._files = CredentialFiles(config)
        self._loading = SharedCall(self._files.load)
        self._credentials: Credentials | None = None
        self._proxied = bool(config.proxy_url or config.proxy_from_environment)
        self._resolver = Resolver(self._mark_outdated)
        self._pool: AiohttpPool | None = None
        self._direct = DirectPool(self._resolver, self._idle_seconds, config.tls_config.server_name)
        self._header_bytes = b""  # the headers of a direct request, and what they were made of
        self._header_sources: tuple[Credentials | None, Headers] = None, ()
        self._outdated = False
        self._names_pruned = monotonic()

    async def get(self, url: URL, headers: Headers, read: Callable[[aiohttp.ClientResponse], Awaitable[T]]) -> T:
        """What `read` makes of the final response, whatever its status. Raises RequestError."""
        return await self.request("GET", url, headers, None, read)

    async def request(
        self,
        method: str,
        url: URL,
        headers: Headers,
        body: bytes | None,
        read: Callable[[aiohttp.ClientResponse], Awaitable[T]],
    ) -> T:
        """As `get`, with any method. A redirect is followed with the same method and body."""
        credentials = await self._prepare()
        pool = self._take_pool()
        try:
            trusted = True
            for _ in range(_MAX_REDIRECTS):
                async with self._request(pool, method, url, headers, body, credentials, trusted=trusted) as response:
                    if response.status not in REDIRECTS or self._config.follow_redirects is False:
                        return await read(response)
                    url, trusted = self._redirect(url, response.headers.get("Location", ""), trusted=trusted)
            raise RequestError(f"the server redirected {_MAX_REDIRECTS} times; give the final address as the target")
        except (aiohttp.ClientError, OSError) as error:
            # aiohttp's stream keeps the error, whose frames hold the stream and the page so far.
            raise self._discreet(explain(error.with_traceback(None))) from None
        except (RequestError, ValueError) as error:
            self._discreet(error)
            raise
        finally:
            pool.users -= 1
            if pool is not self._pool and not pool.users:
                await pool.session.close()

    async def get_page(self, route: Route, headers: Headers, read: Callable[[Reply], Awaitable[T]]) -> T:
        """As `get`, and the quick way where that will do."""
        if route.direct and not self._proxied:
            credentials = await self._prepare()
            if credentials is not self._header_sources[0] or headers is not self._header_sources[1]:
                lines = "".join(f"{name}: {value}\r\n" for name, value in (USER_AGENT, *headers, *credentials.headers))
                self._header_bytes, self._header_sources = f"{lines}\r\n".encode(), (credentials, headers)
            self._resolver.recheck(route.origin.host)

            def read_unless_redirected(reply: Reply) -> Awaitable[T]:
                if reply.status in REDIRECTS and self._config.follow_redirects is not False:
                    raise _RedirectedError
                return read(reply)

            try:
                request = route.start + self._header_bytes
                return await self._direct.get(route.origin, request, read_unless_redirected, credentials.tls)
            except _RedirectedError:
                route.direct = False
            except (RequestError, ValueError) as error:
                self._discreet(error)
                raise
        return await self.get(URL(route.url, encoded=True), headers, lambda response: read(AiohttpReply(response)))

    def hide(self, text: str) -> str:
        """Blank out this client's secrets, which a server may echo. Errors that it raises have had that done."""
        return self._credentials.hide(text) if self._credentials else text

    def _discreet(self, error: Exception) -> Exception:
        error.args = (self.hide(str(error)),)
        return error

    async def _prepare(self) -> Credentials:
        credentials = self._credentials
        if credentials is None or self._files.paths:
            credentials = await self._loading()
            if self._credentials and credentials.tls is not self._credentials.tls:
                self._mark_outdated()
            self._credentials = credentials
        if self._outdated:
            self._outdated = False
            await self.close()
        if monotonic() > self._names_pruned + self._idle_seconds:
            self._names_pruned = monotonic()
            self._resolver.forget_unused(self._idle_seconds)
        return credentials

    def _request(
        self,
        pool: AiohttpPool,
        method: str,
        url: URL,
        headers: Headers,
        body: bytes | None,
        credentials: Credentials,
        *,
        trusted: bool,
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        config = self._config
        self._resolver.recheck(url.raw_host or "")
        proxy, for_tunnel = None, None
        if self._proxied and (address := proxy_for(url, config)):
            proxy, login = split_login(address)
            if url.scheme == "https":  # the request's own headers pass through the tunnel, to the target
                replaced = {name.lower() for name, _ in login}
                for_tunnel = [each for each in credentials.proxy_headers if each[0].lower() not in replaced] + login
            else:
                headers = (*headers, *login)
        return pool.session.request(
            method,
            url,
            data=body,
            headers=(*headers, *credentials.headers) if trusted else headers,
            allow_redirects=False,
            ssl=credentials.tls if trusted else credentials.anonymous_tls,
            server_hostname=(config.tls_config.server_name or None) if trusted and url.scheme == "https" else None,
            read_bufsize=_TLS_BUFFER_BYTES if url.scheme == "https" else None,
            proxy=proxy,
            proxy_headers=for_tunnel,
        )

    def _redirect(self, url: URL, location: str, *, trusted: bool) -> tuple[URL, bool]:
        """Where to go next, and whether credentials may still go along."""
        try:
            following = url.join(URL(location)).with_user(None)
            place = (following.scheme, following.host, following.port)
        except ValueError:
            following, place = URL(), ("", None, None)
        if not location or following.scheme not in ("http", "https") or not following.host:
            raise RequestError("the server sent a redirect with no usable Location; check the path")
        upgrade = ("https", url.host, 443 if url.port == 80 else url.port)
        if place in ((url.scheme, url.host, url.port), upgrade):
            return following, trusted
        if not self._config.follow_redirects:
            raise RequestError(
                f"refused a redirect to another host, {following.origin()}; give that address as the target, "
                "or set follow_redirects: true to go there without credentials"
            )
        return following, False

    def _mark_outdated(self) -> None:
        """Open connections lead to an old address or show an old certificate."""
        self._outdated = True

    def _take_pool(self) -> AiohttpPool:
        pool = self._pool = self._pool or AiohttpPool(self._resolver, self._idle_seconds)
        pool.users += 1
        return pool

    async def close(self) -> None:
        """Drop the connections, once the requests in flight have ended."""
        self._direct.close()
        pool, self._pool = self._pool, None
        if pool and not pool.users:
            await pool.session.close()
