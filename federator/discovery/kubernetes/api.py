"""Requests to the API server: for one object, and for a collection."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, Generic, Literal, TypeVar

import aiohttp
import orjson
from yarl import URL

from federator.client.bodies import JSON_HEADERS, read_body, read_lines
from federator.client.errors import RequestError, status_error
from federator.client.session import Client, Headers
from federator.config.client import ClientConfig
from federator.config.kubernetes import KubernetesConfig
from federator.discovery.kubernetes.access import find_access
from federator.discovery.kubernetes.objects import Kind
from federator.discovery.kubernetes.plugins import PluginCredentials, credentials_of
from federator.formats.units import format_duration
from federator.system.threads import SharedCall

T = TypeVar("T")
Ask = Callable[[Client, URL, Callable[[aiohttp.ClientResponse], Awaitable[T]]], Awaitable[T]]
Read = Callable[[aiohttp.ClientResponse, asyncio.Timeout], Awaitable[T]]

OWN_NAMESPACE = "(own)"  # no real namespace has this name
PAGE_SIZE = 250
TIMEOUT_SECONDS = 30.0
# The server ends each watch after this long, so one that outlasts it is on a dead connection.
WATCH_SECONDS = 120
LONGEST_RETRY_AFTER_SECONDS = 32  # the most that the server's flow control asks for
NOT_THE_API = "the reply is not what a Kubernetes API server sends; check the server's URL"


class StaleError(RequestError):
    """The watch cannot go on from its version, and only a new list will do."""


class DeniedError(RequestError):
    """The server is up, and turned this request down."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class ThrottledError(RequestError):
    """The same request may be made again after `seconds`."""

    def __init__(self, message: str, retry_after: str) -> None:
        super().__init__(message)
        asked = float(retry_after) if retry_after.isdecimal() else 0
        self.seconds = min(max(asked, 1), LONGEST_RETRY_AFTER_SECONDS)


def api_path(api_version: str, resource: str = "", namespace: str = "", *rest: str) -> tuple[str, ...]:
    """For example `api_path("v1", "nodes", "", "gpu-1", "status")`. Raises ValueError for a name such as `..`."""
    root = ("apis", *api_version.split("/", 1)) if "/" in api_version else ("api", api_version)
    path = (*root, *(("namespaces", namespace) if namespace else ()), *filter(None, [resource]), *rest)
    if any(part in ("", ".", "..") or "/" in part for part in path):
        raise ValueError("no Kubernetes object has such a name")
    return path


def _accepting(kind: str) -> Headers:
    """Asks for objects' metadata alone. An aggregated API that cannot do that sends them whole."""
    accept = f"application/json;as={kind};g=meta.k8s.io;v=v1,application/json"
    return tuple({**dict(JSON_HEADERS), "Accept": accept}.items())


async def _read_json(response: aiohttp.ClientResponse, _: asyncio.Timeout) -> Any:
    return orjson.loads(await read_body(response))


class ApiServer:
    """Methods raise RequestError, and ValueError for a reply that is not JSON.

    `grant` ends the sentence that a 403 gets, such as "patch on nodes/status with a ClusterRole".
    """

    def __init__(self, config: KubernetesConfig, *, own_namespace: bool = False) -> None:
        # Asked before each request, so that a replaced kubeconfig counts at once.
        self._access = SharedCall(partial(find_access, config, own_namespace=own_namespace))
        self._client: tuple[ClientConfig, Client] | None = None
        self._credentials: PluginCredentials | None = None

    async def get(self, path: Sequence[str], grant: str, *, metadata_only: bool = False) -> Any:
        headers = _accepting("PartialObjectMetadata") if metadata_only else JSON_HEADERS
        return await self.request(path, grant, lambda client, url, read: client.get(url, headers, read), _read_json)

    async def send(self, method: Literal["POST", "PATCH"], path: Sequence[str], grant: str, body: Any) -> Any:
        """A PATCH is a strategic merge, which replaces one of a node's conditions and leaves the others alone."""
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        headers, data = (*JSON_HEADERS, ("Content-Type", kind)), orjson.dumps(body)
        return await self.request(
            path, grant, lambda client, url, read: client.request(method, url, headers, data, read), _read_json
        )

    async def request(self, path: Sequence[str], grant: str, ask: Ask[T], read: Read[T]) -> T:
        """`ask` makes the request, and `read` gets a good response, with the deadline so that it can move it."""

        async def checked(response: aiohttp.ClientResponse) -> T:
            if response.status in (200, 201, 202):
                return await read(response, deadline)
            if response.status == 401 and self._credentials:
                self._credentials.refused()
            try:
                status = orjson.loads(await read_body(response))
            except ValueError:
                status = None
            retry_after = response.headers.get("Retry-After", "")
            raise _refusal(response.status, status if isinstance(status, dict) else {}, grant, retry_after)

        try:
            async with asyncio.timeout(TIMEOUT_SECONDS) as deadline:
                access = await self._access()
                self._credentials = credentials_of(access.plugin) if access.plugin else None
                settings = await self._credentials.added_to(access.client) if self._credentials else access.client
                deadline.reschedule(asyncio.get_running_loop().time() + TIMEOUT_SECONDS)  # a plugin may be slow
                client = await self._client_for(settings)
                url = access.server.joinpath(
                    *(access.own_namespace if each == OWN_NAMESPACE else each for each in path)
                )
                return await ask(client, url, checked)
        except TimeoutError:
            raise RequestError(
                f"the API server was silent for {format_duration(TIMEOUT_SECONDS)}; check it and the network"
            ) from None

    async def close(self) -> None:
        if self._client:
            await self._client[1].close()

    async def _client_for(self, settings: ClientConfig) -> Client:
        old = self._client
        if old and old[0] == settings:
            return old[1]
        self._client = settings, (client := Client(settings, WATCH_SECONDS))
        if old:
            await old[1].close()
        return client


class Collection(Generic[T]):
    """Methods raise as those of ApiServer do."""

    def __init__(
        self,
        config: KubernetesConfig,
        kind: Kind[T],
        namespace: str,
        selectors: Mapping[str, str],
        *,
        metadata_only: bool = False,
    ) -> None:
        self.kind = kind
        namespace = namespace if kind.namespaced else ""
        self._server = ApiServer(config, own_namespace=namespace == OWN_NAMESPACE)
        self._path = api_path(f"{kind.group}/v1" if kind.group else "v1", kind.resource, namespace)
        self._selectors = selectors
        self._metadata_only = metadata_only
        role = f"a Role in the namespace {namespace}" if namespace else "a ClusterRole"
        self._grant = f"list and watch on {kind.resource} (apiGroup {kind.group!r}) with {role}"

    async def page(self, token: str) -> Any:
        """The first page of the list, or the one that the last page's token names."""
        query = {"limit": str(PAGE_SIZE), **({"continue": token} if token else {})}
        return await self._get(query, "PartialObjectMetadataList", _read_json)

    async def watch(self, version: str, opened: Callable[[], None], handle: Callable[[str, Any], None]) -> None:
        """Hand on each event's type and object, until the stream ends or breaks."""

        async def read(response: aiohttp.ClientResponse, deadline: asyncio.Timeout) -> None:
            deadline.reschedule(asyncio.get_running_loop().time() + WATCH_SECONDS + TIMEOUT_SECONDS)
            opened()
            async for line in read_lines(response):
                event = orjson.loads(line)
                if event["type"] == "ERROR":
                    raise _refusal(event["object"].get("code", 500), event["object"], self._grant)
                handle(event["type"], event["object"])
                await asyncio.sleep(0)  # a burst of events arrives with no wait between them

        query = {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        await self._get({**query, "resourceVersion": version}, "PartialObjectMetadata", read)

    async def close(self) -> None:
        await self._server.close()

    async def _get(self, query: Mapping[str, str], metadata_kind: str, read: Read[Any]) -> Any:
        headers = _accepting(metadata_kind) if self._metadata_only else JSON_HEADERS
        query = {**self._selectors, **query}
        return await self._server.request(
            self._path,
            self._grant,
            lambda client, url, checked: client.get(url.with_query(query), headers, checked),
            read,
        )


def _refusal(code: int, status: Mapping[str, Any], grant: str, retry_after: str = "") -> RequestError:
    said = str(status.get("message", ""))[:300]
    remedy = {
        400: "check selectors",
        401: "check the token or the client certificate, and that it has not expired",
        403: f"grant {grant}",
        404: "check the server's URL, and that Kubernetes is 1.21 or later",
    }.get(code, "it is asked again; if this lasts, see the API server's log")
    error = status_error(code, f"{said}; {remedy}" if said else remedy)
    if code == 410:
        return StaleError(str(error))
    if code == 429:
        return ThrottledError(str(error), retry_after)
    return DeniedError(str(error), code) if code < 500 else error
