"""The options that choose jobs, hosts and periods."""

import asyncio
import json
import re

import pytest

from tests.support.commands import run
from tests.support.page import card
from tests.support.service import eventually, one_job


@pytest.fixture
async def ask(exporter, federator):
    """Three hosts, each with one pod."""
    owners = {"gpu-01": "vision", "gpu-02": "speech", "gpu-03": "speech"}
    groups = []
    for n, (host, owner) in enumerate(owners.items()):
        node = await exporter(card(f"a{n}", 0, labels=f'namespace="{owner}",pod="p{n}"', GPU_UTIL=90))
        groups.append({"targets": [node.address], "labels": {"host": host}})
    service = await federator(one_job(static_configs=json.dumps(groups)))

    async def has_all_jobs():
        return len((await service.json("/api/v1/jobs"))["jobs"]) == len(owners)

    await eventually(has_all_jobs)
    return lambda *words: asyncio.to_thread(run, *words, "--url", service.address)


async def test_jobs_are_chosen_by_owner_host_and_state(ask):
    async def ids(*options):
        return sorted(each["id"] for each in json.loads((await ask("jobs", "--json", *options))[1])["jobs"])

    assert await ids("--owner", "speech") == ["speech/p1", "speech/p2"]
    assert await ids("--owner", "speech", "--host", "GPU-01", "--host", "gpu-03") == ["speech/p2"]
    assert await ids("--state", "running", "--owner", "vision") == ["vision/p0"]
    assert await ids("--host", "gpu-[01-02]") == ["speech/p1", "vision/p0"]
    assert await ids("--state", "failed") == []
    assert "running" in (await ask("jobs", "--state", "runing"))[2]


async def test_maintenance_takes_a_hostlist_and_can_be_scheduled_or_only_silence(ask):
    async def states():
        return [each["state"] for each in json.loads((await ask("status", "--json"))[1])["hosts"]]

    start = ("maintenance", "start", "--for", "1h", "--reason", "fans")
    assert (await ask(*start, "--host", "gpu-[01-02]", "--at", "2h"))[0] == 0
    assert await states() == ["in_service"] * 3
    assert re.findall(r"gpu-0\d", (await ask("maintenance", "list"))[1]) == ["gpu-01", "gpu-02"]
    await ask(*start, "--host", "gpu-02", "--no-drain")
    await ask(*start, "--host", "gpu-03")
    assert await states() == ["in_service", "in_service", "out_of_use"]


async def test_a_report_is_headed_by_the_time_that_it_covers(ask):
    async def once_counted():
        report = json.loads((await ask("report", "availability", "--since", "7d", "--json"))[1])
        return report["covers_since"] and report

    report = await eventually(once_counted)
    assert report["covers_since"][:10] > report["since"][:10]
    assert report["covers_since"] in (await ask("report", "availability", "--since", "7d"))[1]
    before = json.loads((await ask("report", "availability", "--since", "7d", "--until", "1d", "--json"))[1])
    assert (before["covers_since"], before["by_host"]) == (None, [])
