"""One contender's turn on the fleet."""

import math
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.contenders import Contender
from benchmarks.fleet import RunningFleet
from benchmarks.scenarios import Scenario

_QUICK_PULLS = 201  # enough to span several batches of scrapes


@dataclass(frozen=True)
class Result:
    """NaN stands for what does not apply."""

    cpu_ns_per_sample: float
    cores: float
    peak_mb: float
    pull_seconds: float
    missed: float
    handed_on: float  # for each sample scraped; above 1 since `up` and `scrape_*` go along
    pull_intervals: float
    ready_seconds: float
    tried_seconds: float
    warm_seconds: float
    lag_seconds: float
    skipped_pages: float
    # Probes, in the base case only.
    healthy_ms: float = math.nan  # the 99th percentile
    status_seconds: float = math.nan
    one_host_ms: float = math.nan
    one_name_ms: float = math.nan
    stalled_readers_mb: float = math.nan  # what ten of them add


def progress(text: str) -> None:
    print(text, end="\x1b[K\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)


def measure(name: str, contender: Contender, fleet: RunningFleet, scenario: Scenario, *, ours: bool) -> Result:
    process, nothing = psutil.Process(contender.pid), float("nan")
    fleet.take(f"http://{contender.address}")
    _run(f"{name}: warming up", contender, scenario, scenario.warm_up)
    contender.pull_seconds.clear()
    fleet.take()
    started, cpu, handed_on = time.monotonic(), _cpu_seconds(process), contender.handed_on()
    _run(f"{name}: measuring", contender, scenario, scenario.intervals)
    cpu, served, seconds = _cpu_seconds(process) - cpu, fleet.take(), time.monotonic() - started
    samples, peak = served.samples or nothing, _peak_bytes(process)
    handed_on, pulls = contender.handed_on() - handed_on, list(contender.pull_seconds)
    return Result(
        cpu_ns_per_sample=1e9 * cpu / samples,
        cores=cpu / seconds,
        peak_mb=peak / 1e6,
        pull_seconds=statistics.median(pulls) if pulls else nothing,
        missed=served.missed,
        handed_on=handed_on / samples,
        pull_intervals=statistics.median(pulls) / scenario.interval if pulls else nothing,
        ready_seconds=contender.ready_seconds,
        tried_seconds=contender.tried_seconds,
        warm_seconds=contender.warm_seconds,
        lag_seconds=contender.metric("federator_verdict_lag_seconds"),
        skipped_pages=contender.metric("federator_pages_skipped_total"),
        **(_probe(name, contender, scenario) if ours else {}),  # after the CPU figure, which they would add to
    )


def _run(what: str, contender: Contender, scenario: Scenario, intervals: int) -> None:
    started = time.monotonic()
    for number in range(1, intervals + 1):
        progress(f"{what}, interval {number} of {intervals}")
        for _ in range(0 if contender.pushes else contender.readers):
            contender.pull(scenario.match)
        time.sleep(max(0, started + number * scenario.interval - time.monotonic()))


def _probe(name: str, contender: Contender, scenario: Scenario) -> dict[str, float]:
    process, (host, port) = psutil.Process(contender.pid), contender.address.split(":")
    with _prober(contender.address, 2 * scenario.interval) as prober:
        _run(f"{name}: probing /-/healthy", contender, scenario, 2)
        found = {"healthy_ms": float(prober.stdout.read())}
    started = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "federator", "status", "--url", contender.address], check=True, capture_output=True
    )
    found["status_seconds"] = time.monotonic() - started
    for field, match in (("one_host_ms", '{host="gpu-07"}'), ("one_name_ms", "ipum_hardware_info")):
        for _ in range(_QUICK_PULLS):
            contender.pull(match)
        found[field] = 1000 * statistics.median(contender.pull_seconds[-_QUICK_PULLS:])
    progress(f"{name}: stalling ten readers")
    before = process.memory_info().rss
    with ExitStack() as readers:
        for _ in range(10):  # spread over an interval, so that each holds other snapshots
            reader = readers.enter_context(socket.create_connection((host, int(port))))
            reader.sendall(b"GET /federate HTTP/1.1\r\nHost: x\r\n\r\n")
            time.sleep(scenario.interval / 10)
        time.sleep(scenario.interval)
        return found | {"stalled_readers_mb": (process.memory_info().rss - before) / 1e6}


@contextmanager
def _prober(address: str, seconds: float) -> Iterator[subprocess.Popen[bytes]]:
    """In a process of its own, so that inflating a pull does not hold it up."""
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.prober", address, str(seconds)], stdout=subprocess.PIPE
    ) as process:
        yield process


def _cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _peak_bytes(process: psutil.Process) -> int:
    """Since the process began, start-up included."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
