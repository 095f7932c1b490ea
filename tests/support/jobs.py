"""A Site whose jobs are tracked, with a Slurm that the test plays."""

from dataclasses import replace

from federator.model.changes import JOBS
from federator.model.jobs import JobId
from federator.model.schedulers import Allocation, ScheduledJob, SchedulerNode, SchedulerSnapshot
from federator.outputs.jobs_json import describe_job
from federator.steps import finish
from tests.support.site import Site, gpus


def page(cards="abcd", labels=None, **fields):
    """`labels` gives some cards more labels, by letter."""
    text = gpus(*cards, **{"UTIL": 0, "XID": 0, **fields})
    for card, more in (labels or {}).items():
        text = text.replace(f'UUID="GPU-1{card}"', f'UUID="GPU-1{card}",{more}')
    return text


class JobSite(Site):
    """Slurm's nodes n1 and n2 have four GPUs each."""

    def __init__(self, directory, config=""):
        self.nodes = {name: SchedulerNode(name, devices=4) for name in ("n1", "n2")}
        self.queue = {}
        super().__init__(directory, config)

    def _start(self, config):
        super()._start(config)
        self.tracker, self.snapshot = self.fleet.jobs, SchedulerSnapshot(scheduler="slurm")

    def hear(self, snapshot):
        self.snapshot = snapshot
        return self.tell(snapshot)

    def scrape(self, *arguments, **labels):
        return super().scrape(*arguments, **labels).wait(0)

    def submit(self, number, restarts=0, name="train", shared=False, ago=0, held=(), user="ada", **devices):
        """federator hears of it at the next `refresh`."""
        held = held or tuple(
            Allocation(node, tuple(own), len(own), shared, len(own) == 4) for node, own in devices.items()
        )
        key = JobId("slurm", number, int(self.clock.time) - ago, restarts)
        self.queue[key] = ScheduledJob(key, str(number), name, user, "lab", "RUNNING", held)
        return self

    def finish(self, number, state="FAILED", ago=0):
        (key,) = (key for key, job in self.queue.items() if key.number == number and job.end is None)
        self.queue[key] = replace(self.queue[key], state=state, end=int(self.clock.time) - ago)
        return self

    def refresh(self):
        running = {key: job for key, job in self.queue.items() if job.end is None}
        ended = {key: job for key, job in self.queue.items() if job.end and job.end > self.clock.time - 600}
        return self.hear(SchedulerSnapshot(dict(self.nodes), running, ended, self.clock.time, scheduler="slurm"))

    def node(self, name="n1", **fields):
        """Change what Slurm says of a node, and refresh."""
        self.nodes[name] = replace(self.nodes[name], **fields)
        return self.refresh()

    def slurm_fails(self):
        return self.hear(replace(self.snapshot, error="squeue failed"))

    def jobs(self, called=""):
        """The oldest first."""
        found = finish(self.wait(0).tracker.find(lambda job: not called or job.is_called(called)))
        found.sort(key=lambda job: (job.start, job.key))
        return [describe_job(each, self.clock.time, old=self.tracker.is_old(each), judged=True) for each in found]

    def job(self, called=""):
        (only,) = self.jobs(called)
        return only

    def stored_history(self):
        self.save()
        return self.database.history(JOBS, 0, float("inf"))

    def holders(self):
        """For each device of every host."""
        return [",".join(w["name"] for w in each["workloads"]) for host in self.hosts() for each in host["devices"]]

    def problems(self):
        return list(self.tracker.problems(self.clock.time))
