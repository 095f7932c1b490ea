"""Find jobs, whether they are still in memory or only in `fleet.db`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice

import orjson
from msgspec import structs

from federator.core.step import Core
from federator.model.changes import FINDINGS, JOBS
from federator.model.findings import Finding
from federator.model.jobs import JobRecord
from federator.model.views import HostView
from federator.store.persister import Persister
from federator.system.turns import paced


async def find_jobs(
    fleet: Core,
    persister: Persister,
    *,
    called: str = "",
    since: float = 0,
    limit: int | None = None,
    chosen: Callable[[JobRecord], bool] = lambda _: True,
) -> list[JobRecord]:
    """Return the jobs that did not end before `since`, in the order of `JobTracker.find`. Raises StoreError."""

    def wanted(job: JobRecord) -> bool:
        is_recent = job.has_possible_times and (job.end is None or job.end >= since)
        return is_recent and chosen(job) and (not called or job.is_called(called))

    found = await paced(fleet.jobs.find(wanted, limit))
    if limit is None or len(found) < limit:
        keys, text = {each.key for each in found}, orjson.dumps(called).decode() if called else ""
        room = limit and limit - len(found)
        found += await persister.read(
            lambda file: list(
                islice((j for j in file.newest(JOBS, since, text) if j.key not in keys and wanted(j)), room)
            )
        )
    return found


async def with_findings_as_now(
    jobs: list[JobRecord], hosts: Iterable[HostView], persister: Persister
) -> list[JobRecord]:
    """Update the jobs' open findings, since a fault is often repaired long after its job. Raises StoreError."""
    were_open = {each.id for job in jobs for each in job.findings if each.is_open}
    if not were_open:
        return jobs
    now = {each.id: each for host in hosts for each in host.findings if each.id in were_open}
    stored = await persister.read(lambda file: file.lookup(FINDINGS, were_open - now.keys()))
    now |= {each.finding.id: each.finding for each in stored}
    return [
        replace(job, findings=tuple(_as_now(f, now) for f in job.findings)) if job.findings else job for job in jobs
    ]


def _as_now(finding: Finding, now: Mapping[str, Finding]) -> Finding:
    """Take over only the ending, since the card may have moved, and what it has hit since is not this job's."""
    if not finding.is_open:
        return finding
    if (latest := now.get(finding.id)) is None:
        return structs.replace(finding, ended=finding.last, ending="unwatched")
    return structs.replace(finding, ended=latest.ended, ending=latest.ending)
