"""The real command with its default limits, in a process that the kernel ends if it takes too much.

The caps are on memory and on CPU time, so a busy machine does not fail a test. Memory is counted as
reserved, which is some 100 MB for an idle federator. The soft limit on open files starts low, for federator to raise.
"""

import asyncio
import sys
from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.support.commands import FEDERATOR
from tests.support.service import Running, becomes, one_job
from tools import peers


@pytest.fixture
async def capped(stack, exporter, tmp_path):
    """Starts federator. At the end a neighbouring target must still be served, and still be scraped."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on a process's data")
    neighbour = await exporter("neighbour 1\n")

    @asynccontextmanager
    async def start(jobs="", rest="", *, megabytes=300, seconds=20, files=4096, arguments=()):
        address, log = peers.free_address(), tmp_path / "log"
        (tmp_path / "c.yml").write_text(one_job(neighbour.address, interval="500ms") + jobs + "\n" + rest)
        caps = f'ulimit -d {megabytes * 1024}; ulimit -t {seconds}; ulimit -n {files}; ulimit -Sn 64; exec "$@"'
        command = ["sh", "-c", caps, "sh", *FEDERATOR, "run", "--config", "c.yml", "--listen", address, *arguments]
        with peers.running(command, log, tmp_path) as process:
            await becomes(lambda: process.poll() is not None or "ready:" in log.read_text(), True, 120)
            assert process.poll() is None, log.read_text()[-2000:]
            async with asyncio.timeout(120), aiohttp.ClientSession() as session:
                running = Running(None, address, session)
                running.log = log
                yield running
                assert process.poll() is None, log.read_text()[-2000:]
                neighbour.page = "neighbour 2\n"
                if not arguments:
                    await becomes(lambda: running.series("neighbour"), {"neighbour{}": "2"}, 60)
        assert "Traceback" not in log.read_text(), log.read_text()[-2000:]

    return start
