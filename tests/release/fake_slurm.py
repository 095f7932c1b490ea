"""Slurm 24.11's commands, as a `command_prefix`. The first argument is the directory that holds the cluster's state.

slurm-jobs.json is what squeue lists. slurm-drains.json has the reason of each drained node. Each `scontrol update` is
also added to slurm-updates.log.
"""

import json
import sys
from pathlib import Path

NODES = ("gpu-01", "gpu-02", "gpu-03", "gpu-05")


def _node(name, reason):
    state = ["IDLE", "DRAIN"] if reason else ["IDLE"]
    names = {"name": name, "hostname": name, "address": name}
    return names | {"gres": "gpu:4(S:0-1)", "state": state, "reason": reason, "partitions": ["train"], "features": []}


def _update(directory, drains, words):
    asked = dict(word.split("=", 1) for word in words)
    if asked["State"] == "DRAIN":
        drains[asked["NodeName"]] = asked["Reason"].strip('"')
    else:
        drains.pop(asked["NodeName"], None)
    (directory / "slurm-drains.new").write_text(json.dumps(drains) + "\n")
    (directory / "slurm-drains.new").replace(directory / "slurm-drains.json")
    with (directory / "slurm-updates.log").open("a") as log:
        log.write(f"{asked['NodeName']} {asked['State']}\n")


def main(directory, words):
    drains = json.loads((directory / "slurm-drains.json").read_text())
    if "--version" in words:
        sys.stdout.write("slurm 24.11.0\n")
    elif words[:2] == ["scontrol", "update"]:
        _update(directory, drains, words[2:])
    elif words[0] == "squeue":
        json.dump({"jobs": json.loads((directory / "slurm-jobs.json").read_text()), "errors": []}, sys.stdout)
    else:
        json.dump({"nodes": [_node(name, drains.get(name, "")) for name in NODES], "errors": []}, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
