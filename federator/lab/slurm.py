"""Slurm's commands, simulated from a file that lists nodes and jobs. As a config's `command_prefix`:

    [python, -m, federator.lab.slurm, --state, lab/slurm.json]

It prints the fields that federator reads, and a few beside them, in the shapes of the Slurm version in the file.
`scontrol update` drains and returns nodes. The drains are kept in a folder beside the file, which others rewrite.
"""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

_ENDED = ("COMPLETED", "FAILED", "NODE_FAIL", "CANCELLED", "TIMEOUT")


@dataclass(frozen=True)
class Node:
    name: str
    address: str = "127.0.0.1"
    gpus: int = 8
    state: str = "IDLE"
    flags: Sequence[str] = ()
    reason: str = ""
    boot_time: int = 0
    partitions: Sequence[str] = ("train",)
    features: Sequence[str] = ()


@dataclass(frozen=True)
class Job:
    number: int
    name: str = "train"
    user: str = "user1"
    account: str = "research"
    partition: str = "train"
    state: str = "RUNNING"
    start: int = 0
    end: int = 0
    restarts: int = 0
    devices: Mapping[str, Sequence[int]] = field(default_factory=dict)  # the indexes that it holds, by node
    array: Sequence[int] = ()  # the array's number and this task's index


@dataclass(frozen=True)
class Cluster:
    nodes: Sequence[Node]
    jobs: Sequence[Job] = ()
    version: str = "24.11"

    def dumps(self) -> str:
        """The text of the state file."""
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "Cluster":
        data = json.loads(text)
        return cls([Node(**each) for each in data["nodes"]], [Job(**each) for each in data["jobs"]], data["version"])


def _number(value: int | None, *, wrapped: bool) -> Any:
    return {"set": value is not None, "infinite": False, "number": value or 0} if wrapped else value


def _node(node: Node, version: str) -> dict[str, Any]:
    entry = {
        "architecture": "x86_64",
        "boot_time": _number(node.boot_time, wrapped=version >= "23.11"),
        "features": list(node.features),
        "gres": f"gpu:{node.gpus}(S:0-1)" if node.gpus else "",
        "name": node.name,
        "address": node.address,
        "hostname": node.name,
        "state": [node.state, *node.flags],
        "partitions": list(node.partitions),
        "reason": node.reason,
    }
    if version < "23.02":
        entry |= {"state": node.state.lower(), "state_flags": list(node.flags), "features": ",".join(node.features)}
    return entry


def _job(job: Job, version: str) -> dict[str, Any]:
    array, task = job.array or (0, None)
    held = [f"gpu:{len(each)}(IDX:{','.join(map(str, each))})" if each else "" for each in job.devices.values()]
    return {
        "account": job.account,
        "array_job_id": _number(array, wrapped=version >= "23.02"),
        "array_task_id": _number(task, wrapped=version >= "23.02"),
        "end_time": _number(job.end, wrapped=version >= "23.11"),
        "gres_detail": held if any(held) and job.state not in _ENDED else [],
        "job_id": job.number,
        "job_state": [job.state] if version >= "23.11" else job.state,
        "name": job.name,
        "nodes": ",".join(job.devices),
        "partition": job.partition,
        "restart_cnt": job.restarts,
        "start_time": _number(job.start, wrapped=version >= "23.11"),
        "tres_per_job": f"gres/gpu:{sum(map(len, job.devices.values()))}" if any(held) else "",
        "user_name": job.user,
    }


def render(cluster: Cluster, words: Sequence[str]) -> str:
    """What the command prints. Raises ValueError for one that is not simulated."""
    version = cluster.version
    match [word for word in words if not word.startswith("--") or word in ("--json", "--version")]:
        case [_, "--version"]:
            return f"slurm {version}.0\n"
        case ["squeue", "--json"]:
            body = {"jobs": [_job(job, version) for job in cluster.jobs]}
        case ["sinfo", "--json"] if version < "23.02":
            body = {"nodes": [_node(node, version) for node in cluster.nodes if node.state != "FUTURE"]}
        case ["scontrol", "--json", "show", "nodes"] if version >= "23.02":
            body = {"nodes": [_node(node, version) for node in cluster.nodes]}
        case _:
            raise ValueError(f"{' '.join(words)!r} is not simulated for Slurm {version}")
    return json.dumps({**body, "meta": {"slurm": {"release": f"{version}.0"}}, "errors": []}, indent=2) + "\n"


def drains_beside(state: Path) -> dict[str, str]:
    """The reason of each drained node."""
    return {each.name: each.read_text(encoding="utf-8") for each in state.with_suffix(".drains").glob("[!.]*")}


def update(cluster: Cluster, state: Path, words: Sequence[str]) -> None:
    """Do as `scontrol update` does. Raises ValueError."""
    keys = {key.lower(): value.strip('"') for key, _, value in (each.partition("=") for each in words)}
    if (name := keys.get("nodename", "")) not in {each.name for each in cluster.nodes}:
        raise ValueError("slurm_update error: Invalid node name specified")
    (folder := state.with_suffix(".drains")).mkdir(exist_ok=True)
    if (wanted := keys.get("state", "").upper()) in ("UNDRAIN", "RESUME"):
        (folder / name).unlink(missing_ok=True)
    elif wanted == "DRAIN" and keys.get("reason"):
        (draft := folder / f".{name}").write_text(keys["reason"], encoding="utf-8")
        draft.replace(folder / name)
    else:
        raise ValueError("only State=DRAIN with a Reason, UNDRAIN and RESUME are simulated")


def main() -> None:
    parser = argparse.ArgumentParser(prog="slurm", description="Slurm's commands, simulated.")
    parser.add_argument("--state", type=Path, default="lab/slurm.json", help="the file of nodes and jobs")
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as 'squeue --json'")
    options = parser.parse_args()
    try:
        cluster = Cluster.loads(options.state.read_text(encoding="utf-8"))
    except (OSError, ValueError, LookupError, TypeError):
        sys.exit(f"cannot read the nodes and jobs in {options.state}; set --state")
    drains = drains_beside(options.state)
    nodes = [
        replace(n, flags=[*n.flags, "DRAIN"], reason=drains[n.name]) if n.name in drains else n for n in cluster.nodes
    ]
    try:
        if options.words[:2] == ["scontrol", "update"]:
            update(cluster, options.state, options.words[2:])
        else:
            sys.stdout.write(render(replace(cluster, nodes=nodes), options.words))
    except ValueError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
