"""A burst of calls to /api/v1/gate while the base case is scraped: `python -m benchmarks.gate`.

Each call has a connection of its own, as curl on each node would. /-/healthy, which does nothing, is the peer.
"""

import asyncio
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import orjson
import psutil
import uvloop

from benchmarks.fleet import simulated
from benchmarks.scenarios import Scenario
from federator.system.listening import raise_open_file_limit
from tools import peers

CALLS, GOAL_SECONDS = 2000, 2.0


async def _call(port: int, path: str, source: str) -> str:
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, local_addr=(source, 0))
        writer.write(f"GET {path} HTTP/1.1\r\nHost: federator\r\nConnection: close\r\n\r\n".encode())
        reply = await reader.read()
        writer.close()
    except OSError as error:
        return type(error).__name__
    answer = re.search(rb"Federator-Gate: (\w+)", reply)
    return (answer[1] if answer else reply[9:12]).decode()


async def _burst(port: int, paths: Sequence[str], addresses: int) -> Counter[str]:
    sources = (f"127.1.{number % addresses // 250}.{number % addresses % 250 + 1}" for number in range(CALLS))
    async with asyncio.timeout(60):
        calls = (_call(port, paths[number % len(paths)], source) for number, source in enumerate(sources))
        return Counter(await asyncio.gather(*calls))


def main() -> None:
    raise_open_file_limit()
    scenario, met = Scenario(), True
    with tempfile.TemporaryDirectory() as name, simulated(scenario, directory := Path(name)) as fleet:
        config, address = scenario.write_config(directory), peers.free_address()  # once the fleet has its ports
        url, port = f"http://{address}", int(address.rpartition(":")[2])
        command = [sys.executable, "-m", "federator", "run", "--config", config, "--listen", address]
        with peers.running(command, directory / "federator.log", cwd=directory, ready=f"{url}/-/ready") as process:
            peers.wait_until(lambda: peers.get(f"{url}/-/ready?warm=true"), 300)  # first pages are parsed in full
            time.sleep(scenario.interval)
            hosts = [each["host"] for each in orjson.loads(peers.get(f"{url}/api/v1/heatmap"))["hosts"]]
            gates, subject = [f"/api/v1/gate?host={host}" for host in hosts], psutil.Process(process.pid)
            print(
                f"{CALLS:,} calls at once, while {scenario.targets:,} targets are scraped every {scenario.interval} s"
            )
            for what, paths, addresses in (
                ("gate, each from its own address", gates, CALLS),
                ("gate, all from one address", gates, 1),
                ("gate, for hosts that are not known", [f"{each}x" for each in gates], CALLS),
                ("/-/healthy, each from its own address", ["/-/healthy"], CALLS),
            ):
                fleet.take()
                cpu, started = sum(subject.cpu_times()[:2]), time.monotonic()
                answers = uvloop.run(_burst(port, paths, addresses))
                seconds, cpu = time.monotonic() - started, sum(subject.cpu_times()[:2]) - cpu
                time.sleep(1.5 * scenario.interval)
                missed = fleet.take().missed
                print(f"{what:40} {seconds:5.2f} s, {cpu:4.2f} s of CPU, {missed:.0f} scrapes missed, {dict(answers)}")
                met &= seconds <= GOAL_SECONDS and not missed and answers.keys() <= {"200", "fit", "unfit", "unknown"}
    sys.exit(0 if met else f"some calls took over {GOAL_SECONDS:.0f} s or failed, or a scrape was missed")


if __name__ == "__main__":
    main()
