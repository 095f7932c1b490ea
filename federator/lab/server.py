"""Serve a simulated fleet, each exporter on a port of its own."""

import asyncio
import logging
import ssl
import time
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Self

from aiohttp import web
from isal import igzip

from federator.lab.batch import Batch
from federator.lab.faults import Fault
from federator.lab.fleet import AGENTS_FILE, CONFIG_FILE, SLURM_FILE, Fleet
from federator.lab.kinds import REPAIRS
from federator.lab.nodes import Exporter
from federator.lab.pager import Pager
from federator.lab.slurm import Cluster, drains_beside
from federator.lab.telegraf import push
from federator.system.files import replace_file
from federator.system.listening import Endpoint, listen
from federator.system.threads import in_thread

log = logging.getLogger(__name__)


class Lab:
    """Entering it starts the exporters and writes the files. Raises ListenError or OSError."""

    def __init__(self, fleet: Fleet, directory: Path, first: Endpoint, control: Endpoint | None = None) -> None:
        """Ports count up from `first`'s. If that is 0, the system picks each. `control` defaults to the next."""
        self.fleet = fleet
        self.config_path = directory / CONFIG_FILE
        self.addresses: dict[Exporter, str] = {}
        self.control = first  # where faults are set off while it runs
        self.tls: ssl.SSLContext | None = None  # for the exporters
        self._asked: asyncio.Queue[Fault] = asyncio.Queue()
        self._wanted_control = control
        self._pager = Pager()
        self._slurm: Cluster | None = None  # as last written
        self._directory = directory
        self._first = first
        self._by_port: dict[int, Exporter] = {}
        self._started = time.monotonic()
        self._runner = web.ServerRunner(web.Server(self._serve, access_log=None), shutdown_timeout=1)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        try:
            for offset, exporter in enumerate(each for members in self.fleet.jobs.values() for each in members):
                listener = listen(self._first._replace(port=self._first.port and self._first.port + offset))
                endpoint = Endpoint.reaching(listener)
                self.addresses[exporter], self._by_port[endpoint.port] = str(endpoint), exporter
                await web.SockSite(self._runner, listener, ssl_context=self.tls).start()
            following = self._first._replace(port=self._first.port and self._first.port + len(self.addresses))
            listener = listen(self._wanted_control, "--control") if self._wanted_control else listen(following)
            self.control = Endpoint.reaching(listener)
            await web.SockSite(self._runner, listener).start()
            await in_thread(self._write_lists)
            if self.fleet.batch:
                await self._write_slurm(self.fleet.batch)
            await in_thread(lambda: replace_file(self.config_path, self.fleet.config(self._directory), 0o644))
        except BaseException:
            await self._runner.cleanup()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def run(self, push_to: str = "", faults: Iterable[Fault] = (), push_token: str = "") -> None:
        """Play the fleet's changes until cancelled. Gaudi hosts push to the URL, if there is one."""
        async with asyncio.TaskGroup() as tasks:
            if self.fleet.spec.churn_seconds and self.fleet.agents:
                tasks.create_task(self._keep_churning())
            if self.fleet.batch:
                tasks.create_task(self._keep_scheduling(self.fleet.batch))
            for host in self.fleet.pushers if push_to else ():
                tasks.create_task(push(host, push_to, self.now, self.fleet.spec.push_speed, push_token))
            for fault in faults:
                tasks.create_task(self._play(fault))
            while True:
                tasks.create_task(self._play(await self._asked.get()))

    async def set_fault(self, fault: Fault, *, on: bool = True) -> None:
        """Raises ValueError if the fleet cannot show it."""
        if on:
            fault.begin(self.fleet.hosts, self.now())
        else:
            fault.end(self.fleet.hosts)
        if fault.kind == "host_gone":
            await in_thread(self._write_lists)
        if fault.kind not in REPAIRS:
            log.info("simulated fault %s: %s", "begins" if on else "ends", fault)
        elif on:
            log.info("simulated repair: %s", fault)

    async def _play(self, fault: Fault) -> None:
        await asyncio.sleep(fault.start)
        await self.set_fault(fault)
        if fault.duration:
            await asyncio.sleep(fault.duration)
            await self.set_fault(fault, on=False)

    async def _control(self, request: web.BaseRequest) -> web.Response:
        """PUT and DELETE, which a page on another site cannot make a browser send."""
        if request.method not in ("PUT", "DELETE"):
            lines = (
                f"{name}: {' '.join(sorted(each.faults_possible | each.quiet_faults))}\n"
                for name, each in self.fleet.hosts.items()
            )
            return web.Response(text="PUT or DELETE /KIND/HOST[/DEVICE]. Each host can show:\n" + "".join(lines))
        try:
            fault = Fault.parse(request.path.removeprefix("/"))
            fault.place(self.fleet.hosts)
        except ValueError as error:
            return web.Response(status=400, text=f"{error}\n")
        if request.method == "PUT":
            self._asked.put_nowait(fault)
        else:
            await self.set_fault(fault, on=False)
        return web.Response(status=204)

    async def _keep_scheduling(self, batch: Batch) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                await self._write_slurm(batch)
            except OSError as error:
                log.warning("the simulated Slurm cannot write its jobs: %s", error)

    async def _write_slurm(self, batch: Batch) -> None:
        drained = await in_thread(lambda: drains_beside(self._directory / SLURM_FILE))
        if (cluster := batch.advance(self.now(), drained)) != self._slurm:
            await in_thread(lambda: replace_file(self._directory / SLURM_FILE, cluster.dumps().encode(), 0o644))
            self._slurm = cluster

    async def _keep_churning(self) -> None:
        for step in count():
            await asyncio.sleep(self.fleet.spec.churn_seconds)
            await self.churn(step)

    async def churn(self, step: int) -> None:
        agent = self.fleet.churn(step)
        listing = self.fleet.target_list("vipu-agents", self.addresses)
        try:
            # In place, not by rename: readers must cope with a writer that does so.
            await in_thread(lambda: (self._directory / AGENTS_FILE).write_bytes(listing))
        except OSError as error:
            log.warning("the simulated controller cannot write its list: %s", error)
        log.info("the simulated controller %s agent %s", "created" if step % 2 else "removed", agent.agent_id)

    def now(self) -> float:
        return time.monotonic() - self._started

    def page(self, exporter: Exporter) -> str:
        return exporter.reply(self.now())

    def _write_lists(self) -> None:
        for job in self.fleet.jobs:
            replace_file(self._directory / f"{job}.json", self.fleet.target_list(job, self.addresses), 0o644)

    async def _serve(self, request: web.BaseRequest) -> web.Response:
        exporter = self._by_port.get(request.get_extra_info("sockname", (None, 0))[1])
        if exporter is None:
            return await (self._pager.serve if request.path == "/pager" else self._control)(request)
        if not exporter.answers(self.now()):
            return web.Response(status=503, text="simulated fault\n")
        if request.path != exporter.path:
            return web.Response(status=404, text="404 page not found\n")
        body = self.page(exporter).encode()
        headers = {"Content-Type": exporter.content_type}
        if exporter.compresses and self.fleet.spec.gzip and "gzip" in request.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = igzip.compress(body, 1), "gzip"
        return web.Response(body=body, headers=headers)
