"""Nodes and jobs from a real Slurm."""

import asyncio
import json

import pytest

from federator.model.schedulers import Allocation
from federator.steps import finish
from tests.support.commands import run
from tests.support.discovery import discovering
from tests.support.jobs import page
from tests.support.service import becomes, eventually, running
from tests.support.slurm import NODES
from tests.support.slurm_replies import watching


@pytest.fixture
def slurm(slurm_cluster):
    yield slurm_cluster
    slurm_cluster.reset()


def held(snapshot):
    return {job.id: job.allocations for job in snapshot.running.values()}


def job(slurm, **keys):
    return {"slurm_sd_configs": [{"port": 9400, "command_prefix": slurm.prefix, "refresh_interval": "200ms", **keys}]}


def found(discovery):
    return {each["__meta_slurm_node_name"]: each for each in discovery.found()}


async def test_nodes_are_targets_until_they_are_powered_down(slurm, stack, tmp_path):
    discovery = await stack.enter_async_context(discovering(tmp_path, job(slurm)))
    snapshots = await stack.enter_async_context(watching(slurm.prefix))
    assert (tuple(found(discovery)), snapshots[0].running, snapshots[0].error) == (NODES, {}, "")
    labels = found(discovery)["gpu-02"]
    assert (labels["__address__"], labels["__expected_devices__"]) == ("127.0.0.1:9400", "4")
    assert (labels["__meta_slurm_partitions"], labels["__meta_slurm_features"]) == (",train,debug,", ",h100,ib,")
    slurm.run("scontrol", "update", "NodeName=gpu-01", "State=DRAIN", "Reason=a fan")
    await becomes(lambda: snapshots[-1].nodes["gpu-01"].why_barred, "Slurm already has it out for 'a fan'")
    await becomes(lambda: found(discovery)["gpu-01"].get("__meta_slurm_state_flags"), ",DRAIN,")
    slurm.run("scontrol", "update", "NodeName=gpu-03", "State=POWER_DOWN")
    await eventually(lambda: snapshots[-1].nodes["gpu-03"].offline)
    await becomes(lambda: tuple(found(discovery)), NODES[:2])


async def test_jobs_show_on_their_devices(slurm):
    three = slurm.submit("--gres=gpu:3", "-w", "gpu-01", "--job-name", 'a"\n<b>\udcff', "--account=vision")
    shard = slurm.submit("--gres=shard:2", "-w", "gpu-01")
    array = slurm.submit("--gres=gpu:1", "--array=0-1", "-w", "gpu-02", running=2)
    parts = slurm.submit("--gres=gpu:2", "-w", "gpu-02", ":", "--gres=gpu:4", "-pdebug", "-w", "gpu-03", running=2)
    slurm.submit("--hold", running=0)
    async with watching(slurm.prefix) as snapshots:
        assert held(snapshots[0]) == {
            three: (Allocation("gpu-01", (0, 1, 2), 3),),
            shard: (Allocation("gpu-01", (3,), 1, shared=True),),
            f"{array}_0": (Allocation("gpu-02", (0,), 1),),
            f"{array}_1": (Allocation("gpu-02", (1,), 1),),
            f"{parts}+0": (Allocation("gpu-02", (2, 3), 2),),
            f"{parts}+1": (Allocation("gpu-03", (0, 1, 2, 3), 4, whole_node=True),),
        }
        (first,) = (each for each in snapshots[0].running.values() if each.id == three)
        assert (first.name, first.account) == ('a"\n<b>\ufffd', "vision")
        await eventually(lambda: len(snapshots) > 1)
        assert snapshots[-1].running[first.key] is first


async def test_a_requeued_job_is_another_run_and_its_end_is_seen(slurm):
    slurm.submit("--gres=gpu:1", "-w", "gpu-02")
    script = "while [ ! -e fail ]; do sleep 0.1; done; exit 1"
    number = slurm.submit("--gres=gpu:2", "-N2", "--requeue", script=script)
    async with watching(slurm.prefix) as snapshots:

        def runs():
            jobs = snapshots[-1].running | snapshots[-1].ended
            return [(jobs[key].state, jobs[key].allocations) for key in sorted(jobs) if key.number == int(number)]

        devices = (Allocation("gpu-01", (0, 1), 2), Allocation("gpu-02", (1, 2), 2))
        assert runs() == [("RUNNING", devices)]
        slurm.run("scontrol", "requeue", number)
        await becomes(runs, [("REQUEUED", devices)])
        await eventually(lambda: "JobState=PENDING" in slurm.run("scontrol", "show", "job", number))
        await asyncio.sleep(2)  # slurmd refuses a credential from the second in which it revoked the job's last one
        slurm.run("scontrol", "update", f"JobId={number}", "StartTime=now")
        await becomes(runs, [("REQUEUED", devices), ("RUNNING", devices)])
        (slurm.directory / "fail").touch()
        await becomes(runs, [("REQUEUED", devices), ("FAILED", devices)])


async def test_nothing_is_lost_while_the_controller_is_down(slurm, stack, tmp_path):
    number = slurm.submit("--gres=gpu:1")
    discovery = await stack.enter_async_context(discovering(tmp_path, job(slurm, partitions=["debug"])))
    snapshots = await stack.enter_async_context(watching(slurm.prefix))
    await asyncio.to_thread(slurm.stop_controller)
    try:
        await eventually(lambda: "check slurmctld" in snapshots[-1].error and "check slurmctld" in discovery.failures())
        assert (list(held(snapshots[-1])), tuple(found(discovery))) == ([number], NODES[1:])
    finally:
        await asyncio.to_thread(slurm.start_controller)
    await becomes(lambda: (snapshots[-1].error, discovery.failures()), ("", ""))
    assert all(list(held(each)) == [number] for each in snapshots)


async def test_a_job_that_its_card_kills_is_blamed_on_that_card_even_after_a_restart(slurm, exporter, tmp_path):
    node = await exporter(page())
    config = json.dumps(
        {
            "slurm": {"command_prefix": slurm.prefix, "refresh_interval": "200ms"},
            "scrape_configs": [
                {
                    "job_name": "gpus",
                    "slurm_sd_configs": [{"port": node.port}],
                    "relabel_configs": [
                        {"source_labels": ["__meta_slurm_node_name"], "regex": "gpu-01", "action": "keep"},
                        {"target_label": "host", "replacement": "rack-1"},
                    ],
                }
            ],
        }
    )

    async def holders():
        (host,) = (await service.json("/api/v1/fleet"))["hosts"]
        return [[each["hpc_job"] for each in device["workloads"]] for device in host["devices"]]

    async def told():
        return (await asyncio.to_thread(run, "jobs", number, "--url", service.address))[1]

    async with running(tmp_path, config) as service:
        first = await asyncio.to_thread(slurm.submit, "--gres=gpu:1", "-wgpu-01")
        script = f"until [ -e {tmp_path}/fault ]; do sleep 0.1; done; exit 1"
        number = await asyncio.to_thread(slurm.submit, "--gres=gpu:3", "-wgpu-01", script=script)
        await becomes(holders, [[first], [number], [number], [number]])
        node.page = page(XID={"a": 0, "b": 0, "c": 79, "d": 0})
        (tmp_path / "fault").touch()
        await becomes(holders, [[first], [], [], []])
        await service.scrape_again()
        await eventually(lambda: any(job.findings for job in finish(service.service.state.fleet.jobs.find(bool))))
        before = await told()
    async with running(tmp_path, config) as service:
        after = await told()
    for text in (before, after):
        assert "Hardware is to blame: rack-1 device 2 (bus 0000:63:00.0, UUID GPU-1c) reported XID 79" in text
        assert all(each in text for each in ("Reboot the host.", "FAILED", "rack-1 (1,2,3)"))
