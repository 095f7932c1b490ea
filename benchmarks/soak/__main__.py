"""`make soak`. Exits with 1 if a part went wrong, or never happened."""

import asyncio
import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path

import click
import psutil

from benchmarks.fleet import RunningFleet, Served, simulated
from benchmarks.measure import progress
from benchmarks.soak import judge, watching
from benchmarks.soak.judge import Look, Verdict
from benchmarks.soak.pulls import pull
from benchmarks.soak.receiver import Receiver
from benchmarks.soak.slurm import Slurm
from benchmarks.soak.storms import StormyScenario
from benchmarks.soak.timetable import CYCLE, Timetable
from benchmarks.soak.troubles import Troubles, read_badly
from federator.system.files import replace_file
from federator.system.listening import raise_open_file_limit
from federator.system.overload import NOTICE
from tools import peers

_ROOT = Path(__file__).parents[2]
_RELOAD_EVERY = 6  # intervals
_PROMTOOL_EVERY = 24  # pulls
_STALL_SECONDS = (0, 0, 20, 0, 0, 70)  # the last outlasts federator's patience
_LOOK_EVERY = 0.7  # intervals, so that the looks do not keep meeting the same scrapes
_HOSTS_ASKED = 5  # at the gate, in each look
_SETTLE_SECONDS = 90  # at most, after the last cycle
_FAULTS_LISTED = 10
_MORE = """
  - {{job_name: bad, file_sd_configs: [{{files: [bad.json]}}]}}
  - {{job_name: passing, file_sd_configs: [{{files: [passing.json]}}], sample_limit: {varying}}}
remote_write: [{{url: '{url}', queue_config: {{max_backoff: {interval}s}}}}]
slurm: {{command_prefix: {prefix}, refresh_interval: {refresh}s, timeout: {interval}s}}
actions: {{dry_run: false, for: {interval}s, max_hosts: {cap}, slurm: {{drain: true}}}}
"""


@click.command(context_settings={"show_default": True})
@click.option("--minutes", default=30.0, type=click.FloatRange(min=0), help="Rounded to whole cycles.")
@click.option("--targets", default=2000, type=click.IntRange(min=10), help="A tenth of them misbehave.")
@click.option("--interval", default=5, type=click.IntRange(min=1), help=f"In seconds. A cycle lasts {CYCLE} of them.")
def main(minutes: float, targets: int, interval: int) -> None:
    raise_open_file_limit()
    peers.find("promtool")  # so that its absence shows now
    timetable = Timetable(max(1, round(minutes * 60 / interval / CYCLE)), interval)
    scenario = StormyScenario(targets=targets - targets // 10, interval=interval, pods_last=10, timetable=timetable)
    log = Path(tempfile.mkdtemp(prefix="soak-"), "federator.log")
    progress(f"{timetable.cycles} cycles of {CYCLE * interval} s; the log is {log}")
    with tempfile.TemporaryDirectory() as scratch, simulated(scenario, Path(scratch)) as fleet:
        verdicts = asyncio.run(_Soak(scenario, Path(scratch), fleet, log).run(targets // 10))
    print()
    for part, seen, faults in verdicts:
        print(f"{part:9}{'FAILED' if faults else 'ok':7}{seen}")
        more = [f"and {len(faults) - _FAULTS_LISTED} more"] if faults[_FAULTS_LISTED:] else []
        print("".join(f"{'':16}- {each}\n" for each in (*faults[:_FAULTS_LISTED], *more)), end="")
    failed = any(each.faults for each in verdicts)
    print("The soak failed." if failed else "All held.", f"federator's log is {log}")
    sys.exit(failed)


class _Soak:
    def __init__(self, scenario: StormyScenario, directory: Path, fleet: RunningFleet, log: Path) -> None:
        self._scenario, self._directory, self._fleet, self._log = scenario, directory, fleet, log
        self._timetable = scenario.timetable
        self._config = scenario.write_config(directory)
        self._healthy_jobs = self._config.read_text()
        self._troubles = Troubles(directory)
        self._receiver, self._receiver_url = Receiver(self._timetable), ""
        self._slurm = Slurm(self._timetable, scenario.nodes, scenario.stormy, directory)
        self._address = ""
        self._looks: list[Look] = []
        self._pulls: list[str] = []  # what was wrong with each
        self._unanswered: list[str] = []

    async def run(self, bad: int) -> list[Verdict]:
        interval = self._scenario.interval
        async with AsyncExitStack() as stack:
            stack.callback((await self._troubles.start(bad)).close)
            stack.callback((await self._slurm.start()).close)
            self._receiver_url = await stack.enter_async_context(self._receiver.serving())
            process = await self._start_federator(stack)
            await asyncio.sleep(2 * interval)  # for every target to reach its slot
            self._fleet.take()
            self._timetable.start()
            cpu = sum(process.cpu_times()[:2])
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._disturb(process))
                tasks.create_task(self._keep_pulling())
                tasks.create_task(self._keep_looking(process))
            if not self._looks or self._has_ended(process):
                return [Verdict("Service", "", ["it ended or never answered", *self._unanswered, *self._tracebacks()])]
            intervals, served = self._timetable.elapsed(), self._fleet.take()
            cores = (sum(process.cpu_times()[:2]) - cpu) / intervals / interval
            await asyncio.sleep(2 * interval)  # for the last scrapes to reach the receiver
            return self._verdicts(served, int(intervals), cores)

    async def _start_federator(self, stack: AsyncExitStack) -> psutil.Process:
        """Other threads wait for it, since this one serves it."""
        self._address = peers.free_address()
        self._write_config(0)
        command = ["env", f"PYTHONPATH={_ROOT}", sys.executable, "-m", "benchmarks.soak.subject", "run"]
        command += ["--config", str(self._config), "--listen", self._address, "--enable-remote-write"]
        command += ["--data-dir", str(self._directory / "data")]
        running = peers.running(command, self._log, self._directory, f"http://{self._address}/-/ready?warm=true")
        process = await asyncio.to_thread(running.__enter__)
        stack.push_async_callback(asyncio.to_thread, running.__exit__, None, None, None)
        return psutil.Process(process.pid)

    def _write_config(self, turn: int) -> None:
        interval, slurm = self._scenario.interval, {"prefix": json.dumps(self._slurm.prefix), "cap": self._slurm.cap}
        more = _MORE.format(
            varying=10_000 + turn, url=self._receiver_url, interval=interval, refresh=2 * interval, **slurm
        )
        replace_file(self._config, (self._healthy_jobs + more).encode(), 0o600)

    def _has_ended(self, process: psutil.Process) -> bool:
        """If so, nothing is left to wait for."""
        if ended := process.status() == psutil.STATUS_ZOMBIE:
            self._timetable.cycles = 0
        return ended

    async def _until(self, intervals: float) -> None:
        await asyncio.sleep((intervals - self._timetable.elapsed()) * self._scenario.interval)

    async def _disturb(self, process: psutil.Process) -> None:
        readers = []
        for turn in count(1):
            if self._has_ended(process) or self._timetable.is_over():
                break
            self._troubles.move(turn)
            if turn % _RELOAD_EVERY == 0:
                self._write_config(turn)
                process.send_signal(signal.SIGHUP)
            readers.append(asyncio.create_task(read_badly(self._address, _STALL_SECONDS[turn % len(_STALL_SECONDS)])))
            await self._until(turn)
        for reader in readers:
            reader.cancel()

    async def _keep_pulling(self) -> None:
        """Once an interval, or less often, so that reading the pulls takes at most half a core."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.nice, (10,)) as judging:
            while not self._timetable.is_over():
                began, with_promtool = self._timetable.elapsed(), len(self._pulls) % _PROMTOOL_EVERY == 4
                asked = judging.submit(pull, self._address, self._scenario.targets, with_promtool)
                self._pulls.append(await asyncio.wrap_future(asked))
                await self._until(began + max(1, 2 * (self._timetable.elapsed() - began)))

    async def _keep_looking(self, process: psutil.Process) -> None:
        """After the last cycle, until nothing is left to undo."""
        hosts = self._scenario.nodes[: self._scenario.stormy]
        hosts = hosts[:: max(1, len(hosts) // _HOSTS_ASKED)]
        deadline = time.monotonic() + self._timetable.cycles * CYCLE * self._scenario.interval + _SETTLE_SECONDS
        while not (self._has_ended(process) or time.monotonic() > deadline or self._is_settled()):
            due, moment = self._timetable.elapsed() + _LOOK_EVERY, self._timetable.now()
            try:
                seen = await asyncio.to_thread(watching.look, moment, process, self._address, self._directory, hosts)
            except (OSError, psutil.Error) as error:
                self._unanswered.append(f"in cycle {moment.cycle + 1} it could not be asked: {error!r}")
            else:
                self._looks.append(seen)
                progress(
                    f"cycle {moment.cycle + 1}, step {moment.step}: {seen.usage.megabytes:.0f} MB,"
                    f" {seen.usage.tasks:.0f} tasks, {seen.usage.files} files, {seen.unfit:.0%} unfit,"
                    f" {seen.pending:,.0f} queued, {len(self._slurm.drained)} drained"
                )
            await self._until(due)

    def _is_settled(self) -> bool:
        if not self._timetable.is_over() or self._slurm.drained or self._slurm.hanging:
            return False
        return all(not each.slurm_failing and not each.on_disk for each in self._looks[-1:])

    def _tracebacks(self) -> list[str]:
        _, crashed, rest = self._log.read_text(errors="replace").partition("Traceback")
        return [crashed + rest[:2000]] if crashed else []

    def _verdicts(self, served: Served, intervals: int, cores: float) -> list[Verdict]:
        looks, log = self._looks, self._log.read_text(errors="replace")
        bad_pulls = [f"pull {number}: {fault}" for number, fault in enumerate(self._pulls, 1) if fault]
        missed = [f"{served.missed} scrapes of healthy targets were missed"] if served.missed else []
        reloads = log.count("the config is reloaded")
        _, pause, held = watching.vitals(self._directory)
        service = (
            f"{cores:.2f} cores; the longest pause was {pause:.2f} s, and the longest hold {held:.2f} s of CPU;"
            f" overloaded {log.count(NOTICE)} times; {reloads} reloads"
        )
        never_reloaded = [] if reloads else ["the config was never reloaded"]
        return [
            Verdict("Service", service, [*self._tracebacks(), *never_reloaded, *self._unanswered]),
            Verdict("Scrapes", f"{served.samples:,} samples in {intervals} intervals, {served.missed} missed", missed),
            Verdict("Pulls", f"{len(self._pulls)}, of which {len(bad_pulls)} were bad", bad_pulls),
            judge.storms(looks, self._scenario.stormy),
            judge.outages(looks),
            judge.received(self._receiver, self._scenario.targets, intervals - 1),
            judge.hangs(self._slurm, looks),
            judge.actions(self._slurm, self._timetable.cycles),
            judge.growth(looks),
        ]


if __name__ == "__main__":
    main()
