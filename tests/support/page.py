"""The fleet page in a browser tab, and a simulated fleet behind it."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import orjson
from aiohttp import web
from playwright.async_api import Browser, Locator, Page

from federator.config.schedulers import KINDS, SchedulerTraits
from federator.lab.faults import Fault
from federator.lab.fleet import Fleet, FleetSpec
from federator.lab.server import Lab
from federator.model.schedulers import ScheduledJob, SchedulerNode, SchedulerSnapshot
from federator.system.listening import Endpoint
from tests.support import exporters, service

PATIENCE_MS = 20_000
PHONE = {"width": 360, "height": 740}
ZONE = "Asia/Kolkata"  # not the service's, and not a whole number of hours from UTC


class Tab:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.errors: list[str] = []
        self.requests: list[str] = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda said: self.errors.append(said.text) if said.type in ("error", "warning") else None)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def __call__(self, selector: str) -> Locator:
        return self.page.locator(selector)

    async def open(self, address: str, query: str = "") -> None:
        """Returns once data is on show."""
        await self.page.goto(f"http://{address}/?{query}")
        await self("#content :is(h1, .notice)").first.wait_for()

    async def refresh(self) -> None:
        """As on coming back to the tab."""
        await self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def tiles(self, host: str) -> Locator:
        return self(".host").filter(has=self.page.get_by_text(host, exact=True)).locator(".tile")

    def choice(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name, exact=True)

    async def copy(self, button: Locator) -> str:
        """What pressing the button puts on the clipboard."""
        await self.page.context.grant_permissions(["clipboard-read"])
        await button.click()
        await self("#toast").get_by_text("Copied").wait_for()
        return await self.page.evaluate("navigator.clipboard.readText()")

    def forgive_failed_requests(self) -> None:
        self.errors[:] = [each for each in self.errors if not each.startswith("Failed to load resource")]


@asynccontextmanager
async def new_tab(browser: Browser) -> AsyncIterator[Tab]:
    """Anything that the console complains of fails the test."""
    async with await browser.new_context(viewport={"width": 1280, "height": 800}, timezone_id=ZONE) as context:
        tab = Tab(await context.new_page())
        yield tab
        assert tab.errors == []


@dataclass
class Watched:
    lab: Lab
    federator: service.Running

    @property
    def address(self) -> str:
        return self.federator.address

    async def read_again(self) -> None:
        await self.federator.scrape_again()
        for host in self.lab.fleet.pushers:
            await self.federator.text("/write?db=telegraf", method="POST", data=host.page(self.lab.now()).encode())

    async def suffer(self, *faults: str, on: bool = True) -> None:
        for fault in faults:
            await self.lab.set_fault(Fault.parse(fault), on=on)
        await self.read_again()
        await self.read_again()


@asynccontextmanager
async def watched_fleet(directory: Path) -> AsyncIterator[Watched]:
    """40 devices, on gaudi-01, gpu-01, gpu-02, ipum-01, mlu-01 and mlu-02. Nothing is read unless a test asks."""
    spec = FleetSpec(vipu=1, dcgm=2, mlu=2, gaudi=1, all_counters=False, job_seconds=0, collect_seconds=0, interval=1e6)
    async with Lab(Fleet(spec), directory, Endpoint("127.0.0.1", 0)) as lab:
        config = lab.config_path.read_text() + "fleet: {lost_after: 1ms, hold: 0s}\n"
        async with service.running(directory, config) as federator:
            watched = Watched(lab, federator)
            await watched.read_again()
            yield watched


def card(letter: str, index: int, *, labels: str = "", **fields: float) -> str:
    """One GPU's lines on a DCGM page. `POWER_USAGE=300` is DCGM_FI_DEV_POWER_USAGE."""
    own = ",".join(filter(None, (f'gpu="{index}",UUID="GPU-1{letter}",modelName="H100"', labels)))
    usual = {"GPU_TEMP": 50, "XID_ERRORS": 0}
    return "".join(f"DCGM_FI_DEV_{name}{{{own}}} {value}\n" for name, value in (usual | fields).items())


def seconds_of(shown: str) -> float:
    """A time as the page writes it."""
    return datetime.strptime(shown, "%Y-%m-%d %H:%M:%S UTC%z").timestamp()


def pod(name: str) -> str:
    return f'namespace="ml",pod="{name}"'


class Stage:
    """The service on pages that the test writes, and on a clock that the test can put forward."""

    def __init__(self, stack: AsyncExitStack, directory: Path) -> None:
        self.pages: dict[str, str | None] = {}  # by host; None fails
        self._stack, self._directory = stack, directory
        self._ahead = 0.0

    async def start(
        self,
        pages: dict[str, str | None],
        *groups: dict,
        racks: dict[str, str] | None = None,
        relabel: str = "[]",
        **fleet: object,
    ) -> None:
        """A host may be written `name@cluster`. `groups` are more targets, and `fleet` is that section's keys."""

        async def serve(request: web.BaseRequest) -> web.Response:
            page = self.pages[request.query["host"]]
            return web.Response(status=500) if page is None else web.Response(text=page)

        def group(host: str) -> dict:
            name, _, cluster = host.partition("@")
            labels = {"host": name, "cluster": cluster, "rack": (racks or {}).get(host, ""), "__param_host": host}
            return {"targets": [address], "labels": labels}

        self.pages = pages
        fleet["findings"] = {"exporter_frozen": {"enabled": False}, **fleet.get("findings", {})}  # pages stand still
        address = (await self._stack.enter_async_context(exporters.serving(serve))).address
        listed = orjson.dumps([*map(group, pages), *groups]).decode()
        job = service.one_job(static_configs=listed, relabel_configs=relabel)
        self._config = f"{job}influx:\nfleet: {orjson.dumps(fleet).decode()}\n"
        self._running = await self._stack.enter_async_context(AsyncExitStack())
        await self.restart()

    async def restart(self) -> None:
        await self._running.aclose()
        self.federator = await self._running.enter_async_context(service.running(self._directory, self._config))
        self.address = self.federator.address

    def now(self) -> float:
        return time.time() + self._ahead

    async def show(self, **pages: str | None) -> None:
        self.pages.update(pages)
        await self.federator.scrape_again()

    async def schedule(self, *nodes: SchedulerNode, jobs: Sequence[ScheduledJob] = ()) -> None:
        """As if the config had Slurm, and that had listed these."""
        state, running = self.federator.service.state, {each.key: each for each in jobs}
        heard = SchedulerSnapshot({each.name: each for each in nodes}, running, last_good=self.now(), scheduler="slurm")
        state.intake.tell_now(replace(state.fleet.config, schedulers={"slurm": SchedulerTraits(KINDS["slurm"])}), heard)
        await self.show()

    async def maintain(self, host: str, reason: str) -> None:
        await self.federator.change("/api/v1/maintenance/start", {"host": host, "for": "2h", "reason": reason})

    async def wait(self, seconds: float) -> None:
        """The pages are read again afterwards."""
        self._ahead += seconds
        await self.show()


Start = Callable[..., Awaitable[service.Running]]
