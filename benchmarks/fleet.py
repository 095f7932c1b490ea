"""The simulated fleet in processes of its own. It counts what it serves, so no contender reports on itself."""

import asyncio
import multiprocessing
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

import trustme
import uvloop

from benchmarks.scenarios import Scenario
from federator.lab.fleet import Fleet
from federator.lab.nodes import Exporter
from federator.lab.server import Lab
from federator.system.listening import Endpoint, raise_open_file_limit


@dataclass
class Served:
    """Since the last time of asking."""

    samples: int = 0
    missed: int = 0  # intervals in which a target was not scraped


class _CountingLab(Lab):
    def __init__(self, scenario: Scenario, directory: Path, share: slice) -> None:
        fleet = Fleet(scenario.spec())
        fleet.jobs = {job: members[share] for job, members in fleet.jobs.items()}
        fleet.controller.agents = fleet.agents[share]
        super().__init__(fleet, directory, Endpoint("127.0.0.1", 0))
        self._scenario = scenario
        if scenario.tls:
            authority, self.tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(self.tls)
            authority.cert_pem.write_to_path(directory / "ca.pem")
        self._numbers = {exporter: n for n, exporter in enumerate(self.fleet.jobs["dcgm-exporter"])}
        for exporter in self._numbers:
            exporter.compresses = scenario.gzip
        self._served = Served()
        self._last: dict[Exporter, float] = {}
        self._samples: dict[Exporter, int] = {}

    def page(self, exporter: Exporter) -> str:
        page = self._scenario.edit(super().page(exporter), self._numbers.get(exporter), self.now())
        if exporter not in self._samples:
            self._samples[exporter] = sum(not line.startswith("#") for line in page.splitlines())
        now = self.now()
        self._served.samples += self._samples[exporter]
        self._served.missed += max(0, round((now - self._last.get(exporter, now)) / self.fleet.spec.interval) - 1)
        self._last[exporter] = now
        return page

    def take(self) -> Served:
        served, self._served = self._served, Served()
        overdue = self.now() - 1.5 * self.fleet.spec.interval
        served.missed += sum(self._last.get(exporter, overdue) <= overdue for exporter in self.addresses)
        return served


async def _serve(scenario: Scenario, directory: Path, share: slice, pipe: Connection) -> None:
    async with _CountingLab(scenario, directory, share) as lab:
        pushing = None
        while (url := await asyncio.to_thread(pipe.recv)) is not None:
            if url and lab.fleet.pushers:
                pushing = pushing or asyncio.create_task(lab.run(url))
            pipe.send(lab.take())


def _main(scenario: Scenario, directory: Path, share: slice, pipe: Connection) -> None:
    raise_open_file_limit()
    uvloop.run(_serve(scenario, directory, share, pipe))


class RunningFleet:
    def __init__(self, pipes: list[Connection]) -> None:
        self._pipes = pipes

    def take(self, push_to: str = "") -> Served:
        """The first URL given is where Gaudi hosts push."""
        for pipe in self._pipes:
            pipe.send(push_to)
        shares = [pipe.recv() for pipe in self._pipes]
        return Served(sum(each.samples for each in shares), sum(each.missed for each in shares))


@contextmanager
def simulated(scenario: Scenario, directory: Path) -> Iterator[RunningFleet]:
    directories, pipes = scenario.directories(directory), []
    with ExitStack() as stack:
        for number, own in enumerate(directories):
            own.mkdir(exist_ok=True)
            ours, theirs = multiprocessing.Pipe()
            arguments = scenario, own, slice(number, None, len(directories)), theirs
            process = multiprocessing.get_context("spawn").Process(target=_main, args=arguments)
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            theirs.close()
            pipes.append(ours)
        fleet = RunningFleet(pipes)
        fleet.take()  # answered once it is serving
        yield fleet
