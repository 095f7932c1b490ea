"""What one refresh of a large Slurm cluster costs, beside parsing the same replies whole with orjson.

python -m benchmarks.slurm
"""

import asyncio
import json
import multiprocessing
import resource
import statistics
import tempfile
import time
from pathlib import Path

import orjson
import uvloop

from federator.config.slurm import SlurmActions, SlurmConfig
from federator.lab.slurm import Cluster, Job, Node, render
from federator.schedulers.slurm.scheduler import Slurm

NODES, RUNNING, PENDING, REFRESHES = 2000, 4000, 6000, 9
# Slurm prints about 130 fields for a job and 60 for a node, and the simulator only those that matter.
_UNSET = {"set": False, "infinite": False, "number": 0}
_CORES = [{"index": index, "status": ["ALLOCATED"]} for index in range(48)]


def padded(text: str, key: str, fields: int) -> str:
    reply = json.loads(text)
    for entry in reply[key]:
        entry |= {f"another_field_{n}": (_UNSET, "", "/home/user1/run/train.sh", 0)[n % 4] for n in range(fields)}
        if entry.get("nodes"):
            entry["job_resources"] = {"nodes": {"allocation": [{"sockets": [{"index": 0, "cores": _CORES}]}]}}
    return json.dumps(reply, indent=2)


def write_replies(directory: Path) -> None:
    nodes = [Node(f"gpu-{n:04}") for n in range(NODES)]
    jobs = [
        Job(n + 1, start=1000, devices={nodes[n // 2].name: range(n % 2 * 4, n % 2 * 4 + 4)}) for n in range(RUNNING)
    ]
    cluster = Cluster(nodes, jobs + [Job(RUNNING + n + 1, state="PENDING") for n in range(PENDING)])
    (directory / "sinfo").write_text(render(cluster, ["sinfo", "--version"]))
    (directory / "squeue").write_text(padded(render(cluster, ["squeue", "--json"]), "jobs", 117))
    (directory / "scontrol").write_text(padded(render(cluster, ["scontrol", "--json", "show", "nodes"]), "nodes", 50))


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


async def _longest_turn(turns: list[float]) -> None:
    """In CPU time, so that other processes' load does not count."""
    while True:
        before = time.thread_time()
        await asyncio.sleep(0.001)
        turns[0] = max(turns[0], time.thread_time() - before)


async def measure(directory: Path) -> None:
    keys = {"command_prefix": ["sh", "-c", f'exec cat "{directory}/$0"'], "refresh_interval": "1ms"}
    config, turns, costs, memory = SlurmConfig.model_validate(keys), [0.0], [], _peak_megabytes()
    slurm, ticking = Slurm(config, SlurmActions()), asyncio.create_task(_longest_turn(turns))
    for _ in range(REFRESHES):
        await asyncio.sleep(0.01)
        before = time.process_time()
        snapshot = await slurm.snapshot()
        costs.append(time.process_time() - before)
        if len(snapshot.running) != RUNNING:
            raise SystemExit(snapshot.error)
    ticking.cancel()
    ours, grown = statistics.median(costs), _peak_megabytes() - memory
    replies = [(directory / name).read_bytes() for name in ("squeue", "scontrol")]
    before = time.process_time()
    for reply in replies:
        orjson.loads(reply)
    whole = time.process_time() - before
    print(f"{RUNNING + PENDING:,} jobs on {NODES:,} nodes, {sum(map(len, replies)) / 1e6:.0f} MB of JSON")
    print(f"a refresh: {ours:.2f} s of CPU, {costs[0]:.2f} s the first time; {grown:.0f} MB more memory at the peak")
    print(f"longest hold of the event loop: {turns[0] * 1000:.0f} ms")
    print(f"orjson.loads alone: {whole:.2f} s and {_peak_megabytes() - memory:.0f} MB; ratio of CPU {ours / whole:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        writer = multiprocessing.Process(target=write_replies, args=(Path(name),))  # its memory is not ours
        writer.start()
        writer.join()
        uvloop.run(measure(Path(name)))


if __name__ == "__main__":
    main()
