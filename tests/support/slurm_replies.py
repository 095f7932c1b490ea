"""Slurm's replies, written from its OpenAPI specifications, and ways to read them."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

from federator.config.slurm import SlurmActions, SlurmConfig
from federator.schedulers.slurm.jobs import JobReader, job_reply
from federator.schedulers.slurm.model import SlurmJobs, SlurmNode
from federator.schedulers.slurm.scheduler import Slurm
from federator.steps import finish


def wrapped(number):
    return {"set": number is not None, "infinite": False, "number": number or 0}


def job(number, version=44, state="RUNNING", start=1000, end=9000, array=(0, None), het=(0, 0), **fields):
    """An entry of `squeue --json` in the version v0.0.<version>."""
    ids = dict(zip(("array_job_id", "array_task_id", "het_job_id", "het_job_offset"), (*array, *het), strict=True))
    times = {"start_time": start, "end_time": end}
    cores = [{"index": index, "status": ["ALLOCATED"]} for index in range(2)]
    return {
        "account": "lab",
        "job_id": number,
        "name": "train",
        "user_id": 1001,
        "user_name": "u1",
        "partition": "train",
        "job_state": state.split() if version >= 40 else state.split()[-1],
        "restart_cnt": 0,
        "nodes": "gpu-01",
        "gres_detail": ["gpu:h100:2(IDX:0-1)"],
        "job_resources": {"nodes": {"allocation": [{"name": "gpu-01", "sockets": [{"cores": cores}]}]}},
        **{key: wrapped(value) if version >= 39 else value for key, value in ids.items()},
        **{key: wrapped(value) if version >= 40 else value for key, value in times.items()},
        **fields,
    }


def fed(reply, data, size=65536):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    for start in range(0, len(data), size):
        reply.feed(data[start : start + size])
    reply.finish()
    return reply


class Queue:
    """Reads one reply after another, on a cluster of four-GPU nodes."""

    def __init__(self, *nodes):
        self.nodes = {each.name: each for each in (*(SlurmNode(f"gpu-0{n}", gpus=4) for n in (1, 2, 3)), *nodes)}
        self.reader, self.last = JobReader(), SlurmJobs()

    def read(self, *jobs, now=2000):
        reply = fed(job_reply(), {"jobs": jobs, "errors": []})
        self.last = finish(self.reader.read(reply, self.nodes, self.last, now))
        return self.last


@asynccontextmanager
async def in_background(work):
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


@asynccontextmanager
async def watching(prefix, **keys):
    """The list of snapshots so far, once there is one."""
    config = SlurmConfig.model_validate({"command_prefix": list(map(str, prefix)), "refresh_interval": "200ms", **keys})
    snapshots, heard = [], asyncio.Event()
    async with in_background(
        Slurm(config, SlurmActions()).watch_jobs(lambda snapshot: (snapshots.append(snapshot), heard.set()), list)
    ):
        await asyncio.wait_for(heard.wait(), 60)
        yield snapshots
