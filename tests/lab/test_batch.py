"""The simulated Slurm cluster."""

import asyncio
import re
from dataclasses import replace

from federator import parse
from federator.lab.faults import INCIDENTS, Fault
from federator.lab.fleet import SLURM_FILE, Fleet, FleetSpec
from federator.lab.server import Lab
from federator.lab.slurm import drains_beside
from federator.system.listening import Endpoint
from tests.support.service import becomes, eventually
from tests.support.simulated import Simulation

SPEC = FleetSpec(vipu=0, dcgm=0, mlu=0, slurm=4, collect_seconds=0)


def jobs(fleet, now):
    return {job.number: f"{job.name} {job.state}" for job in fleet.batch.advance(now).jobs}


def busy(fleet, host, now):
    samples = parse(fleet.hosts[host].page(now).encode()).samples
    assert not any("pod" in each.labels for each in samples)
    return [int(s.labels["gpu"]) for s in samples if s.name == "DCGM_FI_DEV_GPU_UTIL" and float(s.value) > 50]


def test_the_cards_that_slurm_lists_are_busy_but_for_the_job_that_idles():
    fleet = Fleet(SPEC)
    listed = {job.name: job for job in fleet.batch.advance(0).jobs}
    assert listed["pretrain"].devices == {host: busy(fleet, host, 0) for host in ("hpc-01", "hpc-02")}
    assert listed["evaluate"].devices == {"hpc-04": busy(fleet, "hpc-04", 0)}
    assert listed["notebook"].devices == {"hpc-04": [0, 1]}
    assert len({job.user for job in listed.values()}) == 3


def test_a_card_kills_its_job_on_every_host_and_the_next_waits_for_the_repair():
    fleet = Fleet(SPEC)
    Fault("error_code", "hpc-02", 3).begin(fleet.hosts, 10)
    assert [jobs(fleet, 10)[number] for number in (4711, 4712)] == ["pretrain FAILED", "finetune RUNNING"]
    assert (busy(fleet, "hpc-01", 11), 4715 in jobs(fleet, 100)) == ([], False)
    for host in ("hpc-02", "hpc-03"):
        Fault("reboot", host).begin(fleet.hosts, 100)
    assert (jobs(fleet, 101)[4712], jobs(fleet, 120)[4715]) == ("finetune NODE_FAIL", "pretrain RUNNING")
    assert (jobs(fleet, 600)[4713], 4711 in jobs(fleet, 600)) == ("notebook COMPLETED", False)


def test_the_demos_straggler_is_found_though_its_job_pauses_for_checkpoints(site):
    (fault,) = (each for each in INCIDENTS if each.kind == "straggler")
    simulation = Simulation(site(), SPEC).only(fault.host).begin(f"straggler/{fault.host}/{fault.device}")
    assert [(each.kind, each.identity.device) for each in simulation.play(450, 5).open()] == [("straggler", "6")]


async def test_federator_blames_the_card_that_killed_a_job(federator, stack, tmp_path):
    lab = await stack.enter_async_context(Lab(Fleet(SPEC), tmp_path, Endpoint("127.0.0.1", 0)))
    stack.callback(asyncio.create_task(lab.run()).cancel)
    running = await federator(lab.config_path.read_text().replace("refresh_interval: 10s", "refresh_interval: 1s"))

    async def job(state):
        await running.scrape_again()
        found = (await running.json("/api/v1/jobs?job=4711"))["jobs"]
        return next((each for each in found if each["state"] == state and len(each["devices"]) == 16), None)

    await eventually(lambda: job("RUNNING"))
    await lab.set_fault(Fault("error_code", "hpc-02", 3))
    ended = await eventually(lambda: job("FAILED"))
    assert ended["verdict"].startswith("Hardware is to blame: hpc-02 device 3 ")
    assert ended["user"] == "user1"


async def test_a_simulated_node_is_drained_for_its_card_and_returned_after_its_reboot(federator, stack, tmp_path):
    lab = await stack.enter_async_context(Lab(Fleet(replace(SPEC, drains=True)), tmp_path, Endpoint("127.0.0.1", 0)))
    stack.callback(asyncio.create_task(lab.run()).cancel)
    config = lab.config_path.read_text().replace("refresh_interval: 10s", "refresh_interval: 1s")
    running = await federator(re.sub(r"\bfor: \w+", "for: 0s", config))

    async def drained():
        await running.scrape_again()
        return {node: reason[:24] for node, reason in drains_beside(tmp_path / SLURM_FILE).items()}

    await becomes(drained, {})
    await lab.set_fault(Fault("error_code", "hpc-02", 3))
    await becomes(drained, {"hpc-02": "federator: error_code 79"})
    await lab.set_fault(Fault("reboot", "hpc-02"))
    await becomes(drained, {}, seconds=60)
