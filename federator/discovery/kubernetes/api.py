"""Requests for one collection of the API."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import aiohttp
import orjson

from federator.client.bodies import JSON_HEADERS, read_body, read_lines
from federator.client.errors import RequestError, status_error
from federator.client.session import Client
from federator.config.client import ClientConfig
from federator.config.kubernetes import KubernetesSdConfig
from federator.discovery.kubernetes.access import find_access
from federator.discovery.kubernetes.objects import KINDS
from federator.discovery.kubernetes.plugins import PluginCredentials, credentials_of
from federator.formats.units import format_duration
from federator.system.threads import SharedCall

T = TypeVar("T")

OWN_NAMESPACE = "(own)"  # no real namespace has this name
PAGE_SIZE = 250
TIMEOUT_SECONDS = 30.0
# The server ends each watch after this long, so one that outlasts it is on a dead connection.
WATCH_SECONDS = 120
LONGEST_RETRY_AFTER_SECONDS = 32  # the most that the server's flow control asks for


class StaleError(RequestError):
    """The watch cannot go on from its version, and only a new list will do."""


class DeniedError(RequestError):
    """The server is up, and turned this request down."""


class ThrottledError(RequestError):
    """The same request may be made again after `seconds`."""

    def __init__(self, message: str, retry_after: str) -> None:
        super().__init__(message)
        asked = float(retry_after) if retry_after.isdecimal() else 0
        self.seconds = min(max(asked, 1), LONGEST_RETRY_AFTER_SECONDS)


class Collection:
    """Methods raise RequestError, and ValueError for a reply that is not JSON."""

    def __init__(self, config: KubernetesSdConfig, kind: str, namespace: str) -> None:
        self.kind = KINDS[kind]
        self._namespace = namespace if self.kind.namespaced else ""
        self._selectors = {
            name: text
            for each in config.selectors
            for name, text in (("labelSelector", each.label), ("fieldSelector", each.field))
            if each.role == kind and text
        }
        # Asked before each request, so that a replaced kubeconfig counts at once.
        self._access = SharedCall(partial(find_access, config))
        self._client: tuple[ClientConfig, Client] | None = None
        self._credentials: PluginCredentials | None = None

    async def page(self, token: str) -> Any:
        """The first page of the list, or the one that the last page's token names."""

        async def read(response: aiohttp.ClientResponse, _: asyncio.Timeout) -> Any:
            return orjson.loads(await read_body(response))

        return await self._get({"limit": str(PAGE_SIZE), **({"continue": token} if token else {})}, read)

    async def watch(self, version: str, opened: Callable[[], None], handle: Callable[[str, Any], None]) -> None:
        """Hand on each event's type and object, until the stream ends or breaks."""

        async def read(response: aiohttp.ClientResponse, deadline: asyncio.Timeout) -> None:
            deadline.reschedule(asyncio.get_running_loop().time() + WATCH_SECONDS + TIMEOUT_SECONDS)
            opened()
            async for line in read_lines(response):
                event = orjson.loads(line)
                if event["type"] == "ERROR":
                    raise self._refusal(event["object"].get("code", 500), event["object"])
                handle(event["type"], event["object"])
                await asyncio.sleep(0)  # a burst of events arrives with no wait between them

        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        await self._get({**query, "resourceVersion": version}, read)

    async def close(self) -> None:
        if self._client:
            await self._client[1].close()

    async def _get(
        self, query: Mapping[str, str], read: Callable[[aiohttp.ClientResponse, asyncio.Timeout], Awaitable[T]]
    ) -> T:
        async def checked(response: aiohttp.ClientResponse) -> T:
            if response.status == 200:
                return await read(response, deadline)
            if response.status == 401 and self._credentials:
                self._credentials.refused()
            try:
                status = orjson.loads(await read_body(response))
            except ValueError:
                status = None
            retry_after = response.headers.get("Retry-After", "")
            raise self._refusal(response.status, status if isinstance(status, dict) else {}, retry_after)

        try:
            async with asyncio.timeout(TIMEOUT_SECONDS) as deadline:
                access = await self._access()
                self._credentials = credentials_of(access.plugin) if access.plugin else None
                settings = await self._credentials.added_to(access.client) if self._credentials else access.client
                deadline.reschedule(asyncio.get_running_loop().time() + TIMEOUT_SECONDS)  # a plugin may be slow
                if self._client is None or self._client[0] != settings:
                    await self.close()
                    self._client = settings, Client(settings, WATCH_SECONDS)
                namespace = access.own_namespace if self._namespace == OWN_NAMESPACE else self._namespace
                url = access.server.joinpath(
                    *(("apis", self.kind.group, "v1") if self.kind.group else ("api", "v1")),
                    *(("namespaces", namespace) if namespace else ()),
                    self.kind.resource,
                )
                return await self._client[1].get(url.with_query({**self._selectors, **query}), JSON_HEADERS, checked)
        except TimeoutError:
            raise RequestError(
                f"the API server was silent for {format_duration(TIMEOUT_SECONDS)}; check it and the network"
            ) from None

    def _refusal(self, code: int, status: Mapping[str, Any], retry_after: str = "") -> RequestError:
        said = str(status.get("message", ""))[:300]
        role = f"a Role in the namespace {self._namespace}" if self._namespace else "a ClusterRole"
        remedy = {
            400: "check selectors",
            401: "check the token or the client certificate, and that it has not expired",
            403: f"grant list and watch on {self.kind.resource} (apiGroup {self.kind.group!r}) with {role}",
            404: "check the server's URL, and that Kubernetes is 1.21 or later",
        }.get(code, "it is asked again; if this lasts, see the API server's log")
        error = status_error(code, f"{said}; {remedy}" if said else remedy)
        if code == 410:
            return StaleError(str(error))
        if code == 429:
            return ThrottledError(str(error), retry_after)
        return DeniedError(str(error)) if code < 500 else error
