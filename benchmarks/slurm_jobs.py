"""What a `slurm` section adds to the base case, with 10,000 running and pending jobs on its 2,000 hosts.

python -m benchmarks.slurm_jobs

With arguments, this module is federator itself, and notes the longest time for which its event loop is held.
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from federator.cli import main as federator_main
from federator.lab.slurm import Cluster, Job, Node, render
from federator.service import Service

JOBS, REPLACED, REFRESHES = 10_000, 200, 6  # at each refresh, that many jobs end and others take their devices
_HOLD_FILE = "longest-hold"
# A reply is its changing start and its constant rest. The first word is the command.
_SLURM = """cd "$(dirname "$0")"
if [ "$1" != squeue ]; then exec cat "$1"; fi
n=$(cat count); [ -e "start-$((n + 1))" ] && echo $((n + 1)) > count
exec cat "start-$n" rest
"""


def write_slurm(directory: Path, devices: dict[str, int]) -> None:
    """Two jobs run on each host, and the others wait."""
    from benchmarks.slurm import padded

    def entries(jobs: list[Job]) -> str:
        reply = padded(render(Cluster([], jobs), ["squeue", "--json"]), "jobs", 117)
        return json.dumps(json.loads(reply)["jobs"], indent=2)[1:-1]

    now, halves = int(time.time()), [(host, n // 2, half) for host, n in devices.items() for half in (0, 1)]
    places = [{host: range(half * size, half * size + size)} for host, size, half in halves]
    steady = [Job(n + 1, start=now, devices=each) for n, each in enumerate(places[REPLACED:])]
    waiting = [Job(len(places) + n, state="PENDING") for n in range(JOBS - len(places))]
    (directory / "rest").write_text(f',{entries(steady + waiting)}], "errors": []}}')
    for turn in range(REFRESHES):
        jobs = [Job(JOBS * (turn + 2) + n, start=now, devices=each) for n, each in enumerate(places[:REPLACED])]
        (directory / f"start-{turn}").write_text('{"jobs": [' + entries(jobs))
    cluster = Cluster([Node(host, gpus=count) for host, count in devices.items()])
    (directory / "sinfo").write_text(render(cluster, ["sinfo", "--version"]))
    (directory / "scontrol").write_text(padded(render(cluster, ["scontrol", "--json", "show", "nodes"]), "nodes", 50))
    (directory / "count").write_text("0")
    (directory / "slurm.sh").write_text(_SLURM)


def compare() -> None:
    from benchmarks import contenders
    from benchmarks.fleet import simulated
    from benchmarks.measure import measure
    from benchmarks.scenarios import Scenario
    from tools import peers

    scenario, results = Scenario(warm_up=3, intervals=12), []  # two refreshes are measured
    with tempfile.TemporaryDirectory() as name, simulated(scenario, directory := Path(name)) as fleet:
        config = scenario.write_config(directory)
        for who in ("without Slurm", "with Slurm"):
            with contenders.federator(config, module=__spec__.name) as contender:
                results.append(result := measure(who, contender, fleet, scenario, ours=False))
                hold = float((directory / _HOLD_FILE).read_text())
                reply = json.loads(peers.get(f"http://{contender.address}/api/v1/jobs?limit={JOBS}"))
                placed = sum(
                    job["kind"] == "slurm" and not job["end"] and bool(job["devices"]) for job in reply["jobs"]
                )
                hosts = json.loads(peers.get(f"http://{contender.address}/api/v1/heatmap"))["hosts"]
            print(
                f"{who}: {result.cpu_ns_per_sample:,.0f} ns a sample, {result.peak_mb:.0f} MB, longest hold"
                f" {1000 * hold:.0f} ms; {placed:,} Slurm jobs on devices; problems: {reply['problems']}"
            )
            if len(results) == 1:
                write_slurm(directory, {host["host"]: len(host["devices"]) for host in hosts})
                config.write_text(config.read_text() + f"slurm: {{command_prefix: [sh, {directory}/slurm.sh]}}\n")
    print(f"Slurm adds {results[1].cpu_ns_per_sample / results[0].cpu_ns_per_sample - 1:.1%} to CPU")


def run_watched() -> None:
    run, output = Service.run, Path(sys.argv[sys.argv.index("--config") + 1]).with_name(_HOLD_FILE)

    async def watch(service: Service) -> None:
        """In CPU time, so that other processes' load does not count."""
        await service.state.started.wait()  # every target has had its first scrape
        longest = 0.0
        while True:
            before = time.thread_time()
            await asyncio.sleep(0.01)
            if (held := time.thread_time() - before) > longest:
                output.write_text(str(longest := held))

    async def run_both(service: Service, *arguments: Any) -> None:
        await asyncio.gather(run(service, *arguments), watch(service))

    Service.run = run_both
    federator_main()


if __name__ == "__main__":
    run_watched() if sys.argv[1:] else compare()
