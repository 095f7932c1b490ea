"""Find jobs, whether they are still in the recent or only in `fleet.db`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import orjson
from msgspec import structs

from federator.core.findings.journal import StoredFinding
from federator.core.jobs.job import TrackedJob
from federator.core.jobs.recent import TABLE
from federator.core.jobs.tracker import JobTracker
from federator.model.findings import Finding
from federator.model.jobs import JobRecord
from federator.steps import Steps
from federator.store.persister import Persister
from federator.system.turns import paced


async def find_jobs(
    tracker: JobTracker,
    persister: Persister,
    *,
    called: str = "",
    since: float = 0,
    limit: int | None = None,
    in_cluster: Callable[[str], bool] = lambda _: True,
) -> list[JobRecord]:
    """Those that have not ended before `since`: the running ones by their start, and then the others by their end.

    The latest come first. Raises StoreError.
    """
    recent = tracker.recent

    def wanted(job: JobRecord) -> bool:
        is_recent = job.end is None or job.end >= since
        return is_recent and in_cluster(job.cluster) and (not called or job.is_called(called))

    def records(jobs: Iterable[TrackedJob]) -> Steps[list[JobRecord]]:
        made = []
        for job in jobs:
            if recent.jobs.get(job.facts.key) is job:  # or it has gone to the file meanwhile
                made.append(recent.record_of(job))
            yield
        return made

    live = sorted((each for each in recent.jobs.values() if wanted(each.facts)), key=lambda job: _order(job.facts))
    found = await paced(records(live[:limit]))
    if limit is None or len(found) < limit:
        keys, text = {each.key for each in found}, orjson.dumps(called).decode() if called else ""
        found += await persister.search(
            TABLE, JobRecord, since, text, lambda job: job.key not in keys and wanted(job), limit and limit - len(found)
        )
    return found


def _order(job: JobRecord) -> tuple[bool, float]:
    return job.end is not None, -(job.end or job.start)


async def with_findings_as_now(jobs: list[JobRecord], tracker: JobTracker, persister: Persister) -> list[JobRecord]:
    """A fault is often repaired long after its job has ended. Raises StoreError."""
    were_open = {each.id for job in jobs for each in job.findings if each.is_open}
    if not were_open:
        return jobs
    now = {each.id: each for host in tracker.fleet.served() for each in host.findings if each.id in were_open}
    stored = await persister.lookup("findings", StoredFinding, were_open - now.keys())
    now |= {each.finding.id: each.finding for each in stored}
    return [
        replace(job, findings=tuple(_as_now(f, now) for f in job.findings)) if job.findings else job for job in jobs
    ]


def _as_now(finding: Finding, now: Mapping[str, Finding]) -> Finding:
    """Only its ending is taken over, since its card may have moved, and what it has hit since is not this job's."""
    if not finding.is_open:
        return finding
    if (latest := now.get(finding.id)) is None:
        return structs.replace(finding, ended=finding.last, ending="unwatched")
    return structs.replace(finding, ended=latest.ended, ending=latest.ending)
