"""What Slurm's commands print."""

from contextlib import suppress

from federator.schedulers.slurm.gres import read_held, read_installed
from federator.schedulers.slurm.hostlists import expand_hostlist
from federator.schedulers.slurm.jobs import JobReader, job_reply
from federator.schedulers.slurm.model import SlurmJobs, SlurmNodes
from federator.schedulers.slurm.nodes import node_reply, read_nodes
from federator.schedulers.slurm.states import outage_of, why_stuck
from federator.steps import finish


def fields(data: bytes) -> None:
    for read in (expand_hostlist, read_installed, read_held):
        with suppress(ValueError):
            read(data.decode(errors="replace"))


def replies(data: bytes) -> None:
    """The nodes, a form feed, and the jobs."""
    with suppress(ValueError):
        nodes, jobs = node_reply(), job_reply()
        for reply, text in zip((nodes, jobs), data.partition(b"\f")[::2], strict=True):
            reply.feed(text)
            reply.finish()
        known = finish(read_nodes(nodes, SlurmNodes())).by_name
        for node in known.values():
            assert outage_of(node) or not why_stuck(node)
        finish(JobReader().read(jobs, known, SlurmJobs(), 0))
