"""`http_sd_configs`."""

import asyncio
from functools import partial

import aiohttp
from yarl import URL

from federator.client.bodies import JSON_HEADERS, read_body
from federator.client.errors import RequestError, status_error
from federator.client.session import Client
from federator.config.sources import HttpSdConfig
from federator.discovery.source import Publish, Update, poll
from federator.formats.target_lists import Listing, parse_target_list
from federator.formats.units import format_duration
from federator.system.threads import in_thread


class HttpSource:
    stored = True

    def __init__(self, config: HttpSdConfig) -> None:
        self.settings = config
        self._url = URL(config.url)
        self._origin = str(self._url.with_query(None).with_fragment(None))  # a query may hold a token
        self.name = f"http:{self._origin}"

    async def run(self, publish: Publish) -> None:
        interval = self.settings.refresh_interval
        client = Client(self.settings, interval)
        try:
            await poll(partial(self._read, client), interval, publish)
        finally:
            await client.close()

    async def _read(self, client: Client) -> Update:
        interval = self.settings.refresh_interval
        headers = (*JSON_HEADERS, ("X-Prometheus-Refresh-Interval-Seconds", f"{interval:.15g}"))
        try:
            async with asyncio.timeout(interval):
                body = await client.get(self._url, headers, _body)
            extra = {"__meta_url": self.settings.url}

            def parse() -> Listing:
                listing = parse_target_list(body, yaml=False, extra=extra)
                return Listing(listing.targets, tuple(map(client.hide, listing.skipped)))

            return Update({self._origin: await in_thread(parse)})
        except TimeoutError:
            return Update(error=f"no reply in {format_duration(interval)}; check the server, or raise refresh_interval")
        except (RequestError, ValueError) as error:
            return Update(error=str(error))


async def _body(response: aiohttp.ClientResponse) -> bytes:
    if response.status != 200:
        raise status_error(response.status, "raise refresh_interval" if response.status == 429 else "")
    if response.content_type != "application/json":
        raise RequestError(f"the reply is {response.content_type[:60]!r}; check the URL, or send application/json")
    return await read_body(response)
