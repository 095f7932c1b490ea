"""`make soak`. Exits with 1 on a missed scrape, a bad pull, a traceback, or growth."""

import asyncio
import signal
import sys
import tempfile
import time
from itertools import count, takewhile
from pathlib import Path

import click
import psutil
from isal import isal_zlib

from benchmarks.fleet import RunningFleet, simulated
from benchmarks.measure import progress
from benchmarks.scenarios import Scenario
from benchmarks.soak.judge import Usage, early_and_late, fault_by_promtool, fault_in_pull, growing
from benchmarks.soak.troubles import Troubles, read_badly
from federator.system.files import replace_file
from federator.system.listening import raise_open_file_limit
from tools import peers

_ROOT = Path(__file__).parents[2]
_RELOAD_EVERY = 6  # pulls
_PROMTOOL_EVERY = 24
_STALL_SECONDS = (0, 0, 20, 0, 0, 70)  # the last outlasts federator's patience
_MORE_JOBS = """
  - {{job_name: bad, file_sd_configs: [{{files: [bad.json]}}]}}
  - {{job_name: passing, file_sd_configs: [{{files: [passing.json]}}], sample_limit: {varying}}}
"""


@click.command(context_settings={"show_default": True})
@click.option("--minutes", default=30.0, type=click.FloatRange(min=1))
@click.option("--targets", default=2000, help="A tenth of them misbehave.")
def main(minutes: float, targets: int) -> None:
    raise_open_file_limit()
    scenario = Scenario(targets=targets - targets // 10, churn=True)
    with tempfile.TemporaryDirectory() as scratch, simulated(scenario, Path(scratch)) as fleet:
        soak = _Soak(scenario, Path(scratch), fleet)
        faults = asyncio.run(soak.run(targets // 10, minutes * 60))
    print("\n".join(faults) or "All held.")
    sys.exit(bool(faults))


class _Soak:
    def __init__(self, scenario: Scenario, directory: Path, fleet: RunningFleet) -> None:
        self._scenario, self._directory, self._fleet = scenario, directory, fleet
        self._config = scenario.write_config(directory)
        self._healthy_jobs = self._config.read_text()
        self._troubles = Troubles(directory)
        self._address = peers.free_address()
        self._usage: list[Usage] = []
        self._faults: list[str] = []
        self._longest_pause = 0.0

    async def run(self, bad: int, seconds: float) -> list[str]:
        log = self._directory / "federator.log"
        command = ["env", f"PYTHONPATH={_ROOT}", sys.executable, "-m", "benchmarks.soak.subject", "run"]
        command += ["--config", str(self._config), "--listen", self._address]
        self._write_config(0)
        async with await self._troubles.start(bad):
            with peers.running(command, log, self._directory, f"http://{self._address}/-/ready") as process:
                await asyncio.sleep(2 * self._scenario.interval)  # for every target to reach its slot
                self._fleet.take()
                await self._disturb(psutil.Process(process.pid), seconds)
                served = self._fleet.take()
            await asyncio.sleep(0.5)  # for connections that were accepted while the process ended
        early, late = early_and_late(self._usage)
        print(f"\n{len(self._usage)} pulls, {len(self._faults)} bad.")
        print(f"{served.samples} samples, {served.missed} missed scrapes.")
        print(f"The event loop's longest pause was {self._longest_pause:.2f} s.")
        for name, was, now in zip(Usage._fields, early, late, strict=True):
            print(f"{name:10} {was:6.0f} in the second quarter, {now:6.0f} in the last")
        self._faults += [f"{name} grew" for name in growing(early, late)]
        self._faults += [f"{served.missed} scrapes were missed"] if served.missed else []
        _, crashed, rest = log.read_text().partition("Traceback")
        return self._faults + ([crashed + rest[:2000]] if crashed else [])

    async def _disturb(self, process: psutil.Process, seconds: float) -> None:
        started, readers = time.monotonic(), list[asyncio.Task[None]]()
        # By the clock, since judging a pull can take longer than an interval.
        for turn in takewhile(lambda _: time.monotonic() < started + seconds, count(1)):
            self._troubles.move(turn)
            if turn % _RELOAD_EVERY == 0:
                self._write_config(turn)
                process.send_signal(signal.SIGHUP)
            readers.append(asyncio.create_task(read_badly(self._address, _STALL_SECONDS[turn % len(_STALL_SECONDS)])))
            if fault := await asyncio.to_thread(self._pull, turn):
                self._faults.append(f"pull {turn}: {fault}")
            tasks, self._longest_pause = map(float, (self._directory / "vitals").read_text().split())
            self._usage.append(usage := Usage(process.memory_info().rss / 1e6, tasks, process.num_fds()))
            progress(f"pull {turn}: {usage.megabytes:.0f} MB, {tasks:.0f} tasks, {usage.sockets} files")
            await asyncio.sleep(started + turn * self._scenario.interval - time.monotonic())
        for reader in readers:
            reader.cancel()

    def _write_config(self, turn: int) -> None:
        replace_file(self._config, (self._healthy_jobs + _MORE_JOBS.format(varying=10_000 + turn)).encode(), 0o600)

    def _pull(self, turn: int) -> str:
        try:
            body = peers.get(f"http://{self._address}/federate", {"Accept-Encoding": "gzip"})
            page = isal_zlib.decompress(body, 31)
        except (OSError, isal_zlib.error) as error:
            return str(error)
        fault = fault_in_pull(page, self._scenario.targets)
        return fault or ("" if turn % _PROMTOOL_EVERY else fault_by_promtool(page))


if __name__ == "__main__":
    main()
