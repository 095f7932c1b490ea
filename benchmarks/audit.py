"""`federator audit` on a real Prometheus that holds a week of 256 cards, against what that Prometheus spends on it."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil

from benchmarks.measure import progress
from tools import peers, stores
from tools.past import PastHost

CARDS, DAYS, INTERVAL = 256, 7, 30
_CARDS_A_HOST = 8
_JOB_HOURS = 6  # on average, on each host
_HOSTS_A_FAULT = 8


class Cost(NamedTuple):
    seconds: float
    own_cpu: float
    store_cpu: float
    peak_mb: float


class Costs(NamedTuple):
    whole: list[Cost]
    two_days: Cost

    @property
    def cpu_ratio(self) -> float:
        return statistics.median(each.own_cpu / each.store_cpu for each in self.whole)

    @property
    def memory_ratio(self) -> float:
        return statistics.median(each.peak_mb for each in self.whole) / self.two_days.peak_mb

    def __str__(self) -> str:
        seconds, own, store, peak = map(statistics.median, zip(*self.whole, strict=True))
        return (
            f"It took {seconds:.1f} s, {own:.1f} s of CPU against Prometheus's {store:.1f}, and {peak:.0f} MB. "
            f"Two days took {self.two_days.peak_mb:.0f} MB."
        )


def _fleet(cards: int, days: int, end: float) -> list[PastHost]:
    random, scrapes, hosts = np.random.default_rng(1), days * 86400 // INTERVAL, []
    for number in range(cards // _CARDS_A_HOST):
        times = end - INTERVAL * (np.arange(scrapes, 0, -1) - random.random()).round(3)
        hosts.append(host := PastHost(f"gpu-{number:03}", times, _CARDS_A_HOST))
        host.pods = 1 + (random.random(scrapes) < INTERVAL / (3600 * _JOB_HOURS)).cumsum()
        if not number % _HOSTS_A_FAULT:
            start = int(random.integers(100, scrapes - 500))
            host.fall_off_the_bus(3, start, start + 400)
    return hosts


def _load(store: stores.RealStore, hosts: Sequence[PastHost]) -> None:
    scrapes, chunk = len(hosts[0].times), 3000 // INTERVAL
    for start in range(0, scrapes, chunk):
        progress(f"audit: loading Prometheus, {start / scrapes:.0%}")
        store.write(each for host in hosts for each in host.series(slice(start, start + chunk)))
    progress("audit: waiting for Prometheus to compact its blocks")
    process = psutil.Process(store.pid)

    def is_at_rest() -> bool:
        page = peers.get(f"{store.url}/metrics").decode()
        first, last = (
            float(re.findall(rf"\nprometheus_tsdb_head_{each}_time_seconds (.+)", page)[0]) for each in ("min", "max")
        )
        return last - first < 4 * 3600 and process.cpu_percent(5) < 2

    peers.wait_until(is_at_rest, 1800)


def _audit(store: stores.RealStore, days: int, faults: int | None = None) -> Cost:
    theirs, command = psutil.Process(store.pid), ["audit", store.url, f"--since={days}d", "--format=json"]
    before, began = sum(theirs.cpu_times()[:2]), time.monotonic()
    # The peak that `wait4` gives would include this process's own, from before the exec.
    with subprocess.Popen([sys.executable, "-c", _WITH_PEAK, *command], stdout=subprocess.PIPE) as process:
        text, _, peak = process.stdout.read().rpartition(b"}")
        usage = os.wait4(process.pid, 0)[2]
    report = json.loads(text + b"}")
    if not report["complete"] or faults not in (None, len(report["incidents"])):
        raise click.ClickException(f"the audit is wrong: {report['problems'] or report['incidents']}")
    own = usage.ru_utime + usage.ru_stime
    return Cost(time.monotonic() - began, own, sum(theirs.cpu_times()[:2]) - before, int(peak) / 1000)


_WITH_PEAK = """
import atexit, re
from federator.cli import main
atexit.register(lambda: print(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0]))
main()
"""


def costs(rounds: int, cards: int = CARDS, days: int = DAYS) -> Costs:
    with (
        tempfile.TemporaryDirectory() as scratch,
        stores.running("prometheus", Path(scratch), any_order=False) as store,
    ):
        _load(store, hosts := _fleet(cards, days, time.time()))
        progress("audit: measuring")
        whole = [_audit(store, days + 1, len(hosts[::_HOSTS_A_FAULT])) for _ in range(rounds)]
        return Costs(whole, _audit(store, 2))


@click.command(context_settings={"show_default": True})
@click.option("--cards", default=CARDS)
@click.option("--days", default=DAYS)
@click.option("--rounds", default=3)
def main(cards: int, days: int, rounds: int) -> None:
    """Run the audit's benchmark alone."""
    found = costs(rounds, cards, days)
    print(f"{found}\nCPU against the store's: {found.cpu_ratio:.2f}")


if __name__ == "__main__":
    main()
