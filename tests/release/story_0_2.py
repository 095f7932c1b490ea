"""The invented cluster that the data directory of release 0.2.0 remembers, at each stage of its story.

gpu-01    has XID 79 under job 101, and is drained for it.
gpu-02    completes job 102, has XID 119, is drained, cleared and returned, and has a card replaced.
gpu-03    is under maintenance, and loses a card meanwhile.
gpu-04    loses a card, leaves discovery and departs. Slurm does not have it.
gpu-05    has an application's XID under job 103, and then runs job 104.
gpu-06    runs a pod, and has old ECC counts and a stopped fan, which a user's check finds. Slurm does not have it.
gaudi-01  pushes, with a disabled card and a link that is down.
"""

import json
import shutil
import sys
from contextlib import contextmanager
from datetime import datetime

from tests.release.harness import HERE, running, serving

HEALTHY, FAULTY, MENDED, SETTLED, UPGRADED, RETURNED = range(6)  # the directory was stored at SETTLED

STORED = HERE / "stored/0.2.0"
INVENTORY = "http://127.0.0.10:8000/targets"
ADDRESSES = {f"gpu-0{number}": f"127.0.0.1{number}:9400" for number in range(1, 7)}
REPORTS = ("assets", "faults", "availability", "usage")
JOBS = ("101", "102", "103", "104", "ml/train-0")


def _card(host, index, stage, minute):
    at = host, index
    if stage >= FAULTY and at in (("gpu-03", 3), ("gpu-04", 1)):
        return ""
    number = f"{host[-2:]}{index + 10 * (at == ('gpu-02', 3) and stage >= MENDED):02}"
    labels = (
        f'gpu="{index}",UUID="GPU-5eed0000-0000-4000-8000-00000000{number}",pci_bus_id="00000000:1{index}:00.0",'
        f'modelName="NVIDIA H100",DCGM_FI_DEV_SERIAL="165000000{number}",DCGM_FI_DRIVER_VERSION="550.54.15"'
    ) + ',namespace="ml",pod="train-0",container="main"' * (host == "gpu-06")
    codes = {
        ("gpu-01", 2): 79 * (stage >= FAULTY),
        ("gpu-02", 1): 119 * (stage == FAULTY),
        ("gpu-05", 0): 31 * (stage >= SETTLED),
    }
    values = {
        "GPU_TEMP": 80 if at == ("gpu-06", 0) else 40 + minute // 2,
        "FAN_SPEED": 0 if at == ("gpu-06", 0) and stage >= FAULTY else 60,
        "POWER_USAGE": 500,
        "GPU_UTIL": 0 if at == ("gpu-02", 0) else 90,
        "FB_USED": 2048,
        "XID_ERRORS": codes.get(at, 0),
        "ECC_DBE_AGG_TOTAL": 5 + (at == ("gpu-06", 1) and stage >= UPGRADED),
        # It never falls, which would be the sign of a reset.
        "TOTAL_ENERGY_CONSUMPTION": 10**9 * (1 + stage) + minute,
    }
    return "".join(f"DCGM_FI_DEV_{name}{{{labels}}} {value}\n" for name, value in values.items())


def pages(stage, minute=0):
    """By URL. Just after the upgrade the inventory is down, so only its stored list can name the targets."""
    served = {
        f"http://{address}/metrics": "".join(_card(host, index, stage, minute) for index in range(4))
        for host, address in ADDRESSES.items()
    }
    listed = [host for host in ADDRESSES if host != "gpu-04" or not MENDED <= stage < RETURNED]
    entries = [{"targets": [ADDRESSES[host]], "labels": {"host": host, "rack": "r7"}} for host in listed]
    return served | {INVENTORY: None if stage == UPGRADED else entries}


def answers():
    return json.loads((STORED / "answers.json").read_text())


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def chart(service, card, time):
    """The route is the fleet page's own and may change with it, but nothing else shows a stored chart."""
    return service.json("/api/v1/history/stored", card=card, at=int(seconds(time)))["chart"]


@contextmanager
def watching(directory, served, receiver, clock):
    """federator on `directory/data`, with the Slurm whose state is in `directory`."""
    slurm = json.dumps([sys.executable, "-IS", str(HERE / "fake_slurm.py"), str(directory)])
    with serving(served) as proxy:
        config = (STORED / "federator.yml").read_text().replace("PROXY", proxy).replace("RECEIVER", receiver.address)
        (directory / "federator.yml").write_text(config.replace("SLURM", slurm))
        for name in ("fan-profile.yaml", "fan-check.yaml"):
            shutil.copy(STORED / name, directory)
        flags = ("--config", "federator.yml", "--data-dir", "data", "--enable-remote-write")
        with running(directory, *flags, env=clock.environment) as service:
            yield service


def restore(directory):
    """Copies the data directory, and Slurm as it was then."""
    shutil.copytree(STORED / "data", directory / "data")
    for name in ("slurm-jobs.json", "slurm-drains.json"):
        shutil.copy(STORED / name, directory)
    (directory / "slurm-updates.log").touch()
    return directory


def updates(directory):
    """Each node that federator has changed in Slurm, with the state that it set."""
    return (directory / "slurm-updates.log").read_text().splitlines()
