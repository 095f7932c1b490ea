"""Driving and reading a service that writes remotely."""

import asyncio

from tests.support.remote_write import STALE, section
from tests.support.service import one_job

PAGE = "# HELP m About m.\n# TYPE m counter\n" + "".join(f'm{{k="{n}"}} {n}\n' for n in range(100))


def config(exporter, *entries, interval="250ms"):
    return one_job(exporter.address, interval=interval, scrape_timeout=interval) + section(*entries)


def status(running):
    return running.service.state.remote_write.status()


def counts(receiver):
    return [int(float(value)) for value in receiver.values("n{") if value != STALE]


def metric(running, name, **labels):
    return lambda: running.metric(f"federator_remote_write_{name}", **labels)


async def scraped_slowly(counting, writer, *entries):
    """Scrapes happen when the test asks, so none times out on a loaded machine."""
    return await writer(config(counting, *entries, interval="1h"))


async def scrape(running, times=1):
    for _ in range(times):
        await asyncio.sleep(0.002)
        await running.scrape_again()
