"""The whole service inside the test's event loop."""

import asyncio
import inspect
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from textwrap import dedent

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from federator.config.load import load_config
from federator.service import Service
from federator.steps import finish
from federator.system import local_socket
from federator.system.listening import Endpoint, listen
from tests.support.exposition import key, series


async def eventually(check, seconds=90):
    """The first true result of the check, which may be async."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        await asyncio.sleep(0.03)


async def becomes(read, expected, seconds=90):
    last = None

    async def check():
        nonlocal last
        last = read()
        last = await last if inspect.isawaitable(last) else last
        return last == expected

    with suppress(AssertionError):
        await eventually(check, seconds)
    assert last == expected, f"still {last!r} after {seconds} s, and not {expected!r}"


def one_job(*addresses, interval="1h", **keys):
    """A config's text. Values are YAML."""
    lines = "".join(f"    {name}: {value}\n" for name, value in keys.items())
    targets = f"    static_configs: [{{targets: {list(addresses)}}}]\n" if addresses else ""
    return f"scrape_configs:\n  - job_name: j\n    scrape_interval: {interval}\n{targets}{lines}"


@dataclass
class Running:
    service: Service
    address: str
    session: aiohttp.ClientSession

    def request(self, path, method="GET", **options):
        return self.session.request(method, f"http://{self.address}{path}", **options)

    @property
    def local_socket(self):
        return "\0" + local_socket.name_of(*Endpoint.parse(self.address))

    @asynccontextmanager
    async def as_admin(self, path, **options):
        """Posts through the local socket, as the commands do."""
        connector = aiohttp.UnixConnector(self.local_socket)
        async with (
            aiohttp.ClientSession(connector=connector) as session,
            session.post(f"http://localhost{path}", **options) as reply,
        ):
            yield reply

    async def change(self, path, body):
        """The JSON reply to an admin's command."""
        async with self.as_admin(path, json=body, raise_for_status=True) as reply:
            return await reply.json()

    async def status(self, path, **options):
        async with self.request(path, **options) as reply:
            return reply.status

    async def text(self, path, **options):
        async with self.request(path, raise_for_status=True, **options) as reply:
            return await reply.text()

    async def json(self, path, **options):
        async with self.request(path, raise_for_status=True, **options) as reply:
            return await reply.json()

    async def federate(self, *match):
        return await self.text("/federate", params=[("match[]", each) for each in match])

    async def series(self, *match, **options):
        return series(await self.federate(*match or ['{__name__!~"(scrape|accel)_.+"}']), **options)

    async def targets(self):
        return (await self.json("/api/v1/targets"))["data"]["activeTargets"]

    async def target(self):
        (only,) = await self.targets()
        return only

    async def error(self):
        """Why the only target is down."""
        target = await self.target()
        assert (target["health"], await self.series()) == ("down", {"up{}": "0"})
        return target["lastError"]

    async def listed(self):
        return sorted(group["targets"][0] for group in await self.json("/sd"))

    async def metric(self, name, **labels):
        families = text_string_to_metric_families(await self.text("/metrics"))
        found = [s for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items()]
        assert found, key(name, labels)
        return sum(sample.value for sample in found)

    async def scrape_again(self):
        for scraper in self.service.state.scheduler.scrapers.values():
            await scraper.scrape()
        finish(self.service.state.intake.catch_up())


@asynccontextmanager
async def running(directory, config, ready=True, shard=None, web=None, address=None):
    directory.mkdir(exist_ok=True)
    path = directory / "federator.yml"
    path.write_text(dedent(config))
    service = Service(load_config(path), directory / "data", lambda: load_config(path), shard)
    with listen(address or Endpoint("127.0.0.1", 0)) as listener:
        address = str(Endpoint.reaching(listener))
        task = asyncio.create_task(service.run(listener, web))
        try:
            if ready:
                await eventually(lambda: task.done() or service.state.started.is_set())
            async with aiohttp.ClientSession() as session:
                yield Running(service, address, session)
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
