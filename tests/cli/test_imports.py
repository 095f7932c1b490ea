"""What a config does not use takes no memory."""

import asyncio
import json
import sys

import aiohttp

from tests.support.service import Running, becomes, one_job
from tests.support.site import gpus
from tools import peers

LIBRARIES = "bcrypt cramjam dns prometheus_client"
OWN = (
    "cli.remote config.remote_write discovery.dns discovery.kubernetes lab monitoring "
    "schedulers.slurm schedulers.kubernetes actions outputs.remote_write web.reports"
)
SCRIPT = """
import atexit, pathlib, sys
from federator.cli import main
atexit.register(lambda: pathlib.Path("modules").write_text(" ".join(sys.modules)))
main()
"""


async def test_a_plain_run_loads_nothing_that_it_does_not_use(exporter, tmp_path):
    node, address, log = await exporter(gpus("a")), peers.free_address(), tmp_path / "log"
    (tmp_path / "t.json").write_text(json.dumps([{"targets": [node.address]}]))
    ignored = f"remote_write: [{{url: 'http://{node.address}/write'}}]"  # without its flag
    (tmp_path / "c.yml").write_text(one_job(node.address, file_sd_configs="[{files: [t.json]}]") + ignored)
    command = [sys.executable, "-c", SCRIPT, "run", "--config", "c.yml", "--listen", address]
    with peers.running(command, log, tmp_path) as process:
        await becomes(lambda: process.poll() is not None or "ready:" in log.read_text(), True, 120)
        async with aiohttp.ClientSession() as session:
            for path in ("/federate", "/api/v1/fleet", "/"):
                assert await Running(None, address, session).status(path) == 200
        process.terminate()
        await asyncio.to_thread(process.wait, 60)
    unused = {*LIBRARIES.split(), *(f"federator.{name}" for name in OWN.split())}
    loaded = set((tmp_path / "modules").read_text().split())
    assert ("federator.service" in loaded, loaded & unused) == (True, set())
