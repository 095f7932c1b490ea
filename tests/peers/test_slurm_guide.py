"""docs/guides/slurm.md on a real Slurm: every block of it, in order, with only addresses, names and paths changed.

One machine plays all the parts, so a stand-in for ssh runs its command here.
"""

import asyncio
import base64
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from tests.support.service import becomes, eventually
from tests.support.shared import ROOT
from tests.support.site import gpus
from tests.support.slurm import GPUS, running_slurm
from tests.web.test_roles import CHANGE, GATE, PUSH, READ
from tools import peers

OWNER, STRANGER, PROMETHEUS = 59480, 59481, 59482
JOB_NAME = "secret-merger-model"
# The node's name stands for what `uname -n` would print there.
SSH = '#!/bin/sh\nexport SLURMD_NODENAME="$1"; shift; exec sh -c "$*"\n'


def prepare(slurm):
    """gpu-02 gets another name for loopback, by which the exporter tells it from gpu-01. gpu-03 has no GPUs."""
    gres = f" Gres=gpu:h100:{GPUS},shard:16"
    slurm.edit("slurm.conf", gres, "")
    slurm.edit("slurm.conf", "NodeName=gpu-01", f"NodeName=gpu-01{gres}")
    slurm.edit("slurm.conf", "NodeName=gpu-02 NodeAddr=127.0.0.1", f"NodeName=gpu-02{gres} NodeAddr=localhost")
    slurm.edit("gres.conf", "Name=", "NodeName=gpu-[01-02] Name=")
    slurm.edit("slurm.conf", "SlurmdSpoolDir", f"SlurmdLogFile={slurm.directory}/%n.log\nSlurmdSpoolDir")


async def cards(request):
    """gpu-02's last card has failed to remap a row. Unlike an XID, that is critical from the first scrape on."""
    if request.host.startswith("localhost"):
        return web.Response(text=gpus(*"efgh", UTIL=0, DEV_ROW_REMAP_FAILURE={"e": 0, "f": 0, "g": 0, "h": 1}))
    return web.Response(text=gpus(*"abcd", UTIL=0, DEV_ROW_REMAP_FAILURE=0))


class Reader:
    """Someone who follows the guide, under a umask that protects nothing."""

    def __init__(self, top, slurm, as_user, exporter_port, node_port):
        self.top, self.slurm, self.as_user, self.address = top, slurm, as_user, peers.free_address()
        self.directory, self.printed = top / "home/federator-slurm", ""
        self._changes = {
            "federator.example:9470": self.address,
            "--listen :9470": f"--listen {self.address}",
            "port: 9400": f"port: {exporter_port}",
            "port: 9100": f"port: {node_port}",
            "/etc/slurm": f"{top}/slurm",
            "/etc/prometheus": f"{top}/prometheus",
            "chown prometheus": f"chown {PROMETHEUS}",
        }
        text = self.adapted(ROOT / "docs/guides/slurm.md")
        self.blocks = re.findall(r"(?ms)^```\w+\n(.*?)^```$", text)
        (self.page,) = re.findall(r"open <(.+)> in a browser", text)
        for name in ("", "bin", "home", "slurm", "prometheus"):
            (top / name).mkdir(exist_ok=True)
            (top / name).chmod(0o755)
        os.chown(top / "home", OWNER, OWNER)
        (top / "bin/ssh").write_text(SSH)
        (top / "bin/ssh").chmod(0o755)
        environment = dict(each.split("=", 1) for each in slurm.prefix[1:])
        environment["PATH"] = f"{top}/bin:{Path(sys.executable).parent}:{environment['PATH']}"
        environment |= {"HOME": f"{top}/home", "FEDERATOR_URL": self.address}
        self._environment = ["env", "-i", *map("=".join, environment.items())]

    def adapted(self, path):
        text = path.read_text()
        for old, new in self._changes.items():
            text = text.replace(old, new)
        return text

    def block(self, holding):
        """The guide's next block."""
        assert holding in self.blocks[0]
        return self.blocks.pop(0)

    def command(self, user, script):
        return [*(self.as_user(user) if user else ()), *self._environment, "sh", "-ec", f"umask 0\n{script}"]

    async def shell(self, user, script, typed="", status=0):
        done = await asyncio.to_thread(
            subprocess.run,
            self.command(user, script),
            cwd=self.directory if self.directory.exists() else self.top,
            input=typed,
            capture_output=True,
            text=True,
        )
        self.printed += done.stdout + done.stderr
        assert done.returncode == status, (script, done.stdout, done.stderr)
        return done.stdout

    async def run(self, user, holding, **options):
        return await self.shell(user, self.block(holding), **options)

    async def write(self, name, text):
        await self.shell(OWNER, f"cat >{name}", typed=text)

    def log(self, node):
        return (self.slurm.directory / f"{node}.log").read_text()

    async def submit(self, node, *options):
        """The job's number, and the file that it makes if it starts."""
        started = self.slurm.directory / f"started-{os.urandom(4).hex()}"
        script = f"touch {started}; sleep 300"
        return await asyncio.to_thread(self.slurm.submit, "-w", node, *options, script=script, running=0), started


@pytest.fixture
async def reader(peer, as_user, exporter):
    peer("slurmctld-wlm")
    ports = [(await exporter(each)).port for each in (cards, "node_boot_time_seconds 1700000000\n")]
    with (
        tempfile.TemporaryDirectory() as cluster,
        tempfile.TemporaryDirectory() as top,
        running_slurm(Path(cluster), prepare) as slurm,
    ):
        yield Reader(Path(top), slurm, as_user, *ports)


async def test_the_guide_ends_with_a_gate_that_refuses_and_a_token_that_does_nothing_else(reader, real_prometheus):
    slurm = reader.slurm
    _, started = await reader.submit("gpu-02", "--gres=gpu:1", "--job-name", JOB_NAME)
    await eventually(started.exists)
    await configure(reader)
    with ExitStack() as processes:
        log = reader.top / "federator.log"
        command = reader.command(OWNER, "exec " + reader.block("federator run"))
        processes.enter_context(peers.running(command, log, cwd=reader.directory))
        await eventually(lambda: "ready:" in log.read_text())
        await look_around(reader)
        await install_the_gate(reader)
        await prove_it_with_maintenance(reader)
        await reader.run(0, "tokens/prometheus")
        prometheus = await asyncio.to_thread(real_prometheus, reader.block("job_name: federator"))
        assert reader.blocks == []

        await a_fault_keeps_a_job_off(reader)
        await tokens_do_only_their_work(reader)
        await another_user_gets_nothing(reader)
        await unchecked_jobs_are_logged(reader)
        await becomes(lambda: prometheus.query("count(accel_device_state)"), {"{}": str(2 * GPUS)}, 60)
    logs = "".join(each.read_text() for each in (log, *slurm.directory.glob("*.log")))
    assert [each for each in secrets(reader) if each in logs + reader.printed] == []


def secrets(reader):
    return [(reader.directory / "tokens" / name).read_text() for name in ("nodes", "prometheus", "people")]


async def configure(reader):
    await reader.run(OWNER, "squeue --json")
    await reader.write("federator.yml", reader.block("slurm_sd_configs"))
    await reader.run(OWNER, "federator check")
    for name in ("make-tokens.sh", "web.yml"):
        await reader.write(name, (ROOT / "examples/access" / name).read_text())
    await reader.run(OWNER, "make-tokens.sh")


async def look_around(reader):
    pair = base64.b64encode(f"ada:{secrets(reader)[2]}".encode()).decode()
    async with aiohttp.ClientSession() as session:

        async def get(path, **headers):
            async with session.get(reader.page + path, headers=headers) as reply:
                return reply.status, reply.headers.get("WWW-Authenticate", ""), await reply.text()

        async def sees_the_job_and_the_fault():
            jobs, fleet = [await get(f"api/v1/{each}", Authorization=f"Basic {pair}") for each in ("jobs", "fleet")]
            return JOB_NAME in jobs[2] and "remap" in fleet[2] and "GPU-1a" in fleet[2]

        assert (await get(""))[:2] == (401, 'Basic realm="federator"')  # which makes a browser ask
        assert (await get("", Authorization=f"Basic {pair}"))[0] == 200
        await eventually(sees_the_job_and_the_fault)
    # `status` exits with a failure for the critical finding, and a person goes on.
    output = await reader.shell(OWNER, "set +e\n" + reader.block("federator status"))
    assert ("gpu-02" in output, JOB_NAME in output) == (True, True), output


async def install_the_gate(reader):
    await reader.write("slurm-prolog.sh", reader.adapted(ROOT / "examples/slurm-prolog.sh"))
    await reader.run(0, "tokens/nodes")
    command, answer = reader.block("# ssh gpu-01").removeprefix("# ").split("\n", 1)
    assert await reader.shell(0, command) == answer
    prolog, parameters = reader.block("Prolog=").splitlines()
    reader.slurm.edit("slurm.conf", "SchedulerParameters=", f"{prolog}\n{parameters},")
    await reader.run(0, "scontrol reconfigure")


async def prove_it_with_maintenance(reader):
    await reader.run(0, "maintenance start")
    look = reader.block("sinfo --list-reasons")

    async def is_drained():
        return re.search("(?m)^Prolog error .* gpu-01$", await reader.shell(0, look))

    await eventually(is_drained)
    assert re.search("prolog failed.*gpu-01 is unfit: .*testing the gate", reader.log("gpu-01"))
    await reader.run(0, "maintenance end")
    await eventually((await reader.submit("gpu-01"))[1].exists)
    assert "unchecked" not in reader.log("gpu-01")


async def a_fault_keeps_a_job_off(reader):
    job, started = await reader.submit("gpu-02")
    await eventually(lambda: reader.slurm.state("gpu-02").startswith("drain"))
    await becomes(lambda: reader.slurm.run("squeue", "-h", "-o%T", "-j", job), "PENDING")
    assert "held" not in reader.slurm.run("squeue", "-h", "-o%r", "-j", job).lower()
    assert re.search(
        r"prolog failed.*gpu-02 is unfit: \w+ on device 3 UUID GPU-1h, action replace", reader.log("gpu-02")
    )
    assert not started.exists()


async def tokens_do_only_their_work(reader):
    """Over the routes that test_roles.py holds to be all that there are, with the tokens as they were installed."""
    routes = (READ | PUSH | CHANGE) - {"GET /static"}
    async with aiohttp.ClientSession() as session:

        async def not_refused(folder, refusal):
            token = folder and (reader.top / folder / "federator-token").read_text().strip()
            found = set()
            for route in routes:
                method, path = route.format(name="usage").split()
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                async with session.request(method, f"http://{reader.address}{path}", headers=headers) as reply:
                    found |= set() if reply.status == refusal else {route}
            return found

        assert await not_refused("slurm", 403) == GATE
        assert await not_refused("prometheus", 403) == routes & READ
        assert await not_refused("", 401) == set()


async def another_user_gets_nothing(reader):
    for words in ("jobs", "clear --host gpu-02", "maintenance start --host gpu-01 --for 1h --reason mine"):
        assert "answered 401" in await reader.shell(STRANGER, f"federator {words} 2>&1 || true")

    def can(user, test, path):
        """Without the right to read everything, which `as_user` grants."""
        plain = [word for word in reader.as_user(user) if "-caps" not in word]
        return subprocess.run([*plain, "test", test, path], check=False).returncode == 0

    files = {path: path.read_bytes() for path in reader.top.rglob("*") if path.is_file()}
    private = {path for path in files if any(each.encode() in files[path] for each in secrets(reader))}
    assert len(private) == 5
    private |= {reader.directory / "web.yml", reader.directory / "data/fleet.db"}
    assert private <= files.keys()
    assert [path for path in private if can(STRANGER, "-r", path)] == []
    assert [path for path in files if can(STRANGER, "-w", path)] == []
    assert can(STRANGER, "-r", reader.top / "slurm/federator-prolog.sh")
    assert can(PROMETHEUS, "-r", reader.top / "prometheus/federator-token")


async def unchecked_jobs_are_logged(reader):
    job, started = await reader.submit("gpu-03", "-pdebug")
    await eventually(started.exists)
    assert f"job {job} runs unchecked on gpu-03: cannot tell for gpu-03: " in reader.log("gpu-03")

    (reader.top / "slurm/federator-token").write_text("stale")
    reader.slurm.run("scontrol", "update", "nodename=gpu-02", "state=resume")
    job, started = await reader.submit("gpu-02")
    await eventually(started.exists)
    # Once, because slurmd drops what the prolog prints.
    assert (
        reader.log("gpu-02").count(f"job {job} runs unchecked on gpu-02: http://{reader.address} refuses the token")
        == 1
    )
    assert "127.0.0.1 for gpu-02" in " ".join((await reader.shell(OWNER, "federator status || true")).split())
