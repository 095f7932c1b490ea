"""Whole incidents on a real Slurm, with the shipped prolog and live actions. Only `status` may give a command."""

import asyncio
import json
import re
import shlex
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from federator.actions import runner
from tests.support.commands import run
from tests.support.service import becomes, eventually, one_job
from tests.support.shared import ROOT
from tests.support.site import gpus, node
from tests.support.slurm import NODES, running_slurm


def prepare(slurm):
    """As most sites have it, a node that was down does not return by itself."""
    (prolog := slurm.directory / "prolog.sh").write_text("#!/bin/sh\n")
    prolog.chmod(0o755)
    slurm.edit("slurm.conf", "ReturnToService=2", f"ReturnToService=0\nSlurmdTimeout=6\nProlog={prolog}")
    slurm.edit("slurm.conf", "SchedulerParameters=", "SchedulerParameters=nohold_on_prolog_fail,")


@pytest.fixture(scope="module")
def cluster(peer):
    peer("slurmctld-wlm")
    with tempfile.TemporaryDirectory() as directory, running_slurm(Path(directory), prepare) as slurm:
        yield slurm


async def contains(text, part):
    return part in await text


class Story:
    def __init__(self, slurm, cards, kernels):
        self.slurm, self.cards, self.kernels, self.service = slurm, cards, kernels, None
        self._boots = 0

    def show(self, name, xid=0, first="a"):
        own = [f"{each}{name}" for each in (first, *"bcd")]
        energy = 1e12 / 10**self._boots
        self.cards[name].page = gpus(
            *own, UTIL=0, XID=dict.fromkeys(own, 0) | {own[0]: xid}, DEV_TOTAL_ENERGY_CONSUMPTION=energy
        )

    def reset(self, name):
        self._boots += 1
        self.show(name)

    def switch_off(self, name):
        self.cards[name].page = self.kernels[name].page = None
        self.slurm.stop_node(name)

    def boot(self, name, **cards):
        self._boots += 1
        self.show(name, **cards)
        self.kernels[name].page = node(int(time.time()))
        self.slurm.start_node(name)

    async def federator(self, *words):
        return (await asyncio.to_thread(run, *words, "--url", self.service.address))[1]

    async def state(self, name):
        return (await self.service.json(f"/api/v1/fleet?host={name}"))["hosts"][0]["state"]

    async def reaches(self, name, state):
        await becomes(lambda: asyncio.to_thread(lambda: self.slurm.state(name).replace("mixed", "idle")), state)

    async def is_set_down(self, name):
        await eventually(
            lambda: contains(asyncio.to_thread(self.slurm.run, "scontrol", "-a", "show", "node", name), "State=DOWN")
        )

    async def do_as_status_says(self, name):
        async def command():
            return re.search("return it with: (scontrol .*)", await self.federator("status", "--host", name))

        # A node that registers only after it is resumed is set down again, for its reboot.
        await eventually(lambda: asyncio.to_thread(lambda: not self.slurm.state(name).endswith("*")))
        self.slurm.run(*shlex.split((await eventually(command))[1]))

    async def opened(self):
        events = (await self.service.json("/api/v1/events?event=opened"))["events"]
        return [each["finding"] for each in events[::-1]]

    async def jobs(self, *numbers):
        return [job for each in numbers for job in (await self.service.json(f"/api/v1/jobs?job={each}"))["jobs"]]

    async def ends_with_all_in_service(self):
        for name in NODES:
            await self.reaches(name, "idle")
            await becomes(partial(self.state, name), "in_service")


@pytest.fixture
async def story(cluster, exporter, federator, monkeypatch):
    monkeypatch.setattr(runner, "LONGEST_ROUND_SECONDS", 0.2)
    cards, kernels = [{name: await exporter(text) for name in NODES} for text in ("", node())]
    story = Story(cluster, cards, kernels)
    for name in NODES:
        story.show(name)
    groups = [{"targets": [cards[name].address, kernels[name].address], "labels": {"host": name}} for name in NODES]
    story.service = await federator(
        one_job(interval="500ms", static_configs=json.dumps(groups))
        + f"slurm: {{command_prefix: {json.dumps(cluster.prefix)}, refresh_interval: 1s}}\n"
        + "fleet: {down_after: 3s}\n"
        + "actions: {dry_run: false, for: 3s, max_hosts: 1, slurm: {}, return_check: [test, -n, '{node}']}\n"
    )
    prolog = (ROOT / "examples/slurm-prolog.sh").read_text().replace("federator.example:9470", story.service.address)
    (cluster.directory / "prolog.sh").write_text(prolog)
    await becomes(lambda: sum(bool(each.node) for each in story.service.service.state.fleet.served()), len(NODES))
    yield story
    (cluster.directory / "prolog.sh").write_text("#!/bin/sh\n")
    for name in (each for each in NODES if cluster.state(each).endswith("*")):
        cluster.start_node(name)
    await asyncio.to_thread(cluster.reset)


async def test_xid_79_with_a_queue_of_short_jobs_behind_it(story):
    """The card is dead before its exporter shows that, so the first jobs pass the gate and die."""
    submit = partial(story.slurm.submit, "-wgpu-01", "--gres=gpu:1", script="exit 1", running=0)
    died = [await asyncio.to_thread(submit) for _ in range(4)]
    await becomes(lambda: asyncio.to_thread(story.slurm.run, "squeue", "-h"), "")
    story.show("gpu-01", xid=79)
    await becomes(partial(story.state, "gpu-01"), "faulty")
    waiting = await asyncio.to_thread(story.slurm.submit, "-wgpu-01", "--gres=gpu:1", script="true", running=0)

    async def verdicts():
        return [(each["blame"], "device 0" in each["verdict"]) for each in await story.jobs(*died)]

    await becomes(verdicts, [("hardware", True)] * 4)
    await eventually(lambda: "federator: error_code 79" in story.slurm.run("sinfo", "-ho%E", "-ngpu-01"))
    assert "Prolog or job env setup failure on node gpu-01" in (story.slurm.directory / "slurmctld.log").read_text()
    story.slurm.run("scancel", waiting)  # Slurm holds a requeued job back for two minutes
    await asyncio.to_thread(story.switch_off, "gpu-01")
    await story.is_set_down("gpu-01")
    story.boot("gpu-01")
    await story.do_as_status_says("gpu-01")
    await story.ends_with_all_in_service()


async def test_a_node_that_is_killed_under_a_job_and_comes_back(story):
    job = await asyncio.to_thread(story.slurm.submit, "-wgpu-02", "--gres=gpu:4", "--no-requeue", script="sleep 25")
    await eventually(partial(story.jobs, job))
    await asyncio.to_thread(story.switch_off, "gpu-02")

    async def verdict():
        return await story.federator("jobs", job)

    await eventually(lambda: contains(verdict(), "Hardware is to blame: gpu-02 is down"))
    story.boot("gpu-02")
    await story.do_as_status_says("gpu-02")
    await story.ends_with_all_in_service()
    assert ("gpu-02 was down" in await verdict(), "host_down" in await story.federator("report", "faults")) == (
        True,
        True,
    )


async def test_a_racks_maintenance_with_a_card_swapped(story):
    said = await story.federator("maintenance", "start", "--host=gpu-[01-02]", "--for=1h", "--reason=new card")
    assert said.count("federator drains it") == 2
    for name in NODES[:2]:
        await story.reaches(name, "drained")
    await asyncio.to_thread(story.switch_off, "gpu-01")
    await story.is_set_down("gpu-01")
    story.boot("gpu-01", first="anew")
    await story.federator("maintenance", "end", "--host=gpu-[01-02]")
    await story.reaches("gpu-02", "idle")
    await story.do_as_status_says("gpu-01")
    await story.ends_with_all_in_service()
    assert [each["event"] for each in (await story.service.json("/api/v1/events?event=replaced"))["events"]] == [
        "replaced"
    ]


async def test_a_driver_upgrade_that_an_administrator_drains_for_pages_no_one(story):
    story.slurm.run("scontrol", "update", "NodeName=gpu-[01-03]", "State=DRAIN", "Reason=driver upgrade")
    await eventually(lambda: contains(story.federator("status"), "0 in service, 3 out of use"))
    assert re.search(r"0 free(?s:.*)out of use, by \w+, for .*: driver upgrade", await story.federator("status"))
    story.cards["gpu-01"].page, story.cards["gpu-02"].page = None, ""
    await asyncio.to_thread(story.switch_off, "gpu-03")
    await story.is_set_down("gpu-03")
    story.reset("gpu-01"), story.reset("gpu-02"), story.boot("gpu-03")
    await eventually(lambda: contains(story.federator("status"), "12 of 12 devices"))
    story.slurm.run("scontrol", "update", "NodeName=gpu-[01-03]", "State=RESUME")  # the administrator's own drain
    await story.ends_with_all_in_service()
    assert await story.opened() == []


async def test_a_card_that_fails_again_after_each_reset_stays_out_until_it_is_replaced(story):
    for last in (False, False, True):
        story.show("gpu-01", xid=119)
        await story.reaches("gpu-01", "drained")
        story.reset("gpu-01")
        if not last:
            await story.reaches("gpu-01", "idle")
    await eventually(lambda: contains(story.federator("gate", "gpu-01"), "repeat_offender"))
    await eventually(lambda: contains(story.federator("events", "--host=gpu-01", "--limit=1"), "closed"))
    assert (story.slurm.state("gpu-01"), "GPU-1agpu-01" in await story.federator("report", "rma")) == ("drained", True)
    story.show("gpu-01", first="anew")
    await story.ends_with_all_in_service()
