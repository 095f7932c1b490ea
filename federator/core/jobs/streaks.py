"""Find the nodes on which one job after another fails as soon as it starts."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from federator.core.placement import Run
from federator.model.jobs import FAILED_STATES, QUICK_SECONDS, JobRecord
from federator.model.schedulers import ScheduledJob
from federator.model.views import HostView

LEAST_JOBS = 3


def streaks(ended: Iterable[ScheduledJob]) -> Iterator[tuple[str, list[ScheduledJob]]]:
    """Yield each run of quick failures with its node. `ended` is in the order of their ends."""
    by_node: dict[str, list[ScheduledJob]] = {}
    for job in (each for each in ended if each.state != "CANCELLED"):
        for held in (each for each in job.allocations if each.device_count or each.shared):
            by_node.setdefault(held.node, []).append(job)
    for node, jobs in by_node.items():
        for is_quick, group in groupby(jobs, _failed_quickly) if len(jobs) >= LEAST_JOBS else ():
            if is_quick and len(run := list(group)) >= LEAST_JOBS:
                yield node, run


def cards_of_others(job: JobRecord, host: HostView, runs: Iterable[Run]) -> tuple[str, ...]:
    """Return the host's cards that another run held from the start of a job to its end."""
    others = [e for e in runs if e.workload.run != job.key and e.start <= job.start and (job.end or 0) < e.end]
    return tuple(device.card for device in host.devices if any(each.holds(device.identity.device) for each in others))


def _failed_quickly(job: ScheduledJob) -> bool:
    return job.state in FAILED_STATES and (job.end or 0) <= job.key.start + QUICK_SECONDS
