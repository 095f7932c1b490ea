"""The actions on a real Slurm cluster."""

import asyncio
import json
from functools import partial

import pytest

from federator.actions import reconciler, runner
from tests.support.actions import exporters_for, page, told
from tests.support.commands import run, started
from tests.support.service import becomes, eventually
from tests.support.slurm import NODES
from tools import peers

# Joins the words and hands them to a shell, as ssh does.
LIKE_SSH = ["sh", "-c", 'eval "$*"', "sh"]


@pytest.fixture
def slurm(slurm_cluster, monkeypatch):
    monkeypatch.setattr(runner, "SHORTEST_ROUND_SECONDS", 0.1)
    monkeypatch.setattr(reconciler, "FIRST_RETRY_SECONDS", 0.1)
    yield slurm_cluster
    slurm_cluster.reset()


def sections(prefix, cap=3):
    return (
        f"slurm: {{command_prefix: {json.dumps(prefix)}, refresh_interval: 300ms}}\n"
        f"actions: {{dry_run: false, for: 0s, max_hosts: {cap}, slurm: {{drain: true}}}}\n"
    )


async def reasons(slurm):
    """Of the nodes that are drained or draining."""
    lines = (await asyncio.to_thread(slurm.run, "sinfo", "-ahN", "-tdrain", "-o%N %E")).splitlines()
    return dict(line.split(" ", 1) for line in lines)


def ours(node):
    return f"federator: error_code 79 on device 0 UUID GPU-1a{node}, action reboot_host"


async def test_xid_79_drains_a_node_until_its_repair_and_an_administrators_drain_stays(slurm, exporter, federator):
    nodes, jobs = await exporters_for(exporter, NODES)
    service = await federator(jobs + sections(slurm.prefix))
    running = await asyncio.to_thread(slurm.submit, "--nodelist=gpu-01", "--gres=gpu:1")
    slurm.run("scontrol", "update", "NodeName=gpu-03", "State=DRAIN", "Reason=new cables")
    for name in ("gpu-01", "gpu-03"):
        nodes[name].page = page(name, xid=79)
    await becomes(partial(reasons, slurm), {"gpu-01": ours("gpu-01"), "gpu-03": "new cables"})
    later = await asyncio.to_thread(slurm.submit, "--gres=gpu:1")
    assert [slurm.run("squeue", "-h", "-o%T %N", "-j", job) for job in (running, later)] == [
        "RUNNING gpu-01",
        "RUNNING gpu-02",
    ]
    assert "new cables" in (await eventually(partial(told, service, "gpu-03", "action_refused")))[0]
    await becomes(partial(service.metric, "federator_hosts_out_of_service"), 1)
    assert "out of service in slurm" in (await asyncio.to_thread(run, "status", "--url", service.address))[1]
    nodes["gpu-03"].page = page("gpu-03", energy=5)
    await eventually(partial(told, service, "gpu-03", "closed"))
    nodes["gpu-01"].page = page("gpu-01", energy=5)
    await becomes(partial(reasons, slurm), {"gpu-03": "new cables"})
    await becomes(partial(service.metric, "federator_actions_total", scheduler="slurm", result="returned"), 1)


async def test_text_stays_text_through_a_shell_and_a_persons_resume_stands(slurm, exporter, federator):
    def odd(xid):
        return page("gpu-01", xid=xid).replace("GPU-1agpu-01", "GPU-1a\\\" State=DOWN ';$(echo x)")

    nodes, jobs = await exporters_for(exporter, NODES)
    nodes["gpu-01"].page = odd(0)
    service = await federator(jobs + sections([*slurm.prefix, *LIKE_SSH]))
    nodes["gpu-01"].page = odd(79)
    reason = "federator: error_code 79 on device 0 UUID GPU-1a_ State_DOWN ____echo x_, action reboot_host"
    await becomes(partial(reasons, slurm), {"gpu-01": reason})
    await eventually(partial(told, service, "gpu-01", "action_taken_out"))
    assert slurm.state("gpu-01") == "drained"
    slurm.run("scontrol", "update", "NodeName=gpu-01", "State=RESUME")
    await eventually(partial(told, service, "gpu-01", "action_overridden"))
    nodes["gpu-02"].page = page("gpu-02", xid=79)  # gpu-01 would have its turn first
    await becomes(partial(reasons, slurm), {"gpu-02": ours("gpu-02")})


async def test_a_refused_call_is_shown_and_tried_again(slurm, exporter, federator, tmp_path):
    (refusing := tmp_path / "refusing").touch()
    script = f'if [ "$2" = update -a -e {refusing} ]; then echo "Invalid user id" >&2; exit 1; fi; exec "$@"'
    nodes, jobs = await exporters_for(exporter, NODES)
    service = await federator(jobs + sections([*slurm.prefix, "sh", "-c", script, "sh"]))
    nodes["gpu-02"].page = page("gpu-02", xid=79)
    await becomes(partial(service.metric, "federator_actions_failing", scheduler="slurm"), 1)
    output = (await asyncio.to_thread(run, "status", "--url", service.address))[1]
    assert "cannot drain slurm node gpu-02: env ended with status 1 (Invalid user id)" in output
    refusing.unlink()
    await becomes(partial(reasons, slurm), {"gpu-02": ours("gpu-02")})
    await becomes(partial(service.metric, "federator_actions_failing", scheduler="slurm"), 0)


async def test_kill_9_just_after_each_call_keeps_the_cap_and_leaves_nothing_half_done(slurm, exporter, tmp_path):
    # The prefix kills its own parent, which is the federator that this test started.
    script = '"$@"; status=$?; if [ "$2" = update ]; then kill -9 $PPID; fi; exit $status'
    nodes, jobs = await exporters_for(exporter, NODES)
    (tmp_path / "f.yml").write_text(jobs + sections([*slurm.prefix, "sh", "-c", script, "sh"], cap=1))
    address = peers.free_address()
    start = partial(started, tmp_path, "run", "--config", "f.yml", "--listen", address, "--data-dir", "data")

    def wait_for(text):
        return asyncio.to_thread(peers.wait_until, lambda: b"\n" + text in peers.get(f"http://{address}/metrics"))

    with start() as (process, log):
        await wait_for(b"federator_ready 1")
        nodes["gpu-01"].page = page("gpu-01", xid=79)
        await becomes(process.poll, -9)
    nodes["gpu-02"].page = page("gpu-02", xid=79)
    with start() as (process, log):
        await wait_for(b"federator_actions_capped 1")
        assert await reasons(slurm) == {"gpu-01": ours("gpu-01")}
        nodes["gpu-02"].page = page("gpu-02", energy=5)
        await wait_for(b"federator_actions_capped 0")
        nodes["gpu-01"].page = page("gpu-01", energy=5)
        await becomes(process.poll, -9)
    with start() as (process, log):
        await eventually(lambda: "has undrained slurm node gpu-01, after its repair" in log.read_text())
        assert (await reasons(slurm), process.poll()) == ({}, None)
