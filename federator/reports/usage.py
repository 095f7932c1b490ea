"""Device hours that jobs held and used, for each user, account and namespace, with the most wasteful jobs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from federator.model.jobs import JobRecord
from federator.reports.blame import was_killed_by_hardware
from federator.reports.catalog import Row, Tables
from federator.reports.period import Period, hours, stamp
from federator.steps import Steps

JOBS_LISTED = 20
_JOULES_A_KWH = 3.6e6


class _Use(NamedTuple):
    """In device seconds, and joules."""

    allocated: float
    busy: float
    idle: float
    utilization: float
    energy: float
    killed: int  # jobs
    killed_time: float  # all that those had held


def _within(job: JobRecord, period: Period) -> _Use:
    """Only a job's totals are stored, so one that reaches beyond the period counts by its share of the time."""
    end, use = max(job.counted_until if job.end is None else job.end, job.start), job.usage
    inside = min(end, period.until) - max(job.start, period.since)
    share = max(0.0, inside) / (end - job.start) if end > job.start else float(inside >= 0)
    totals = (use.allocated_seconds, use.busy_seconds, use.idle_seconds, use.utilization_seconds, use.energy_joules)
    is_killed = period.since <= end <= period.until and was_killed_by_hardware(job)
    return _Use._make([*(share * (each or 0) for each in totals), is_killed, is_killed * use.allocated_seconds])


def _figures(use: _Use) -> Row:
    seen = use.busy + use.idle
    return {
        "allocated_hours": hours(use.allocated),
        "busy_hours": hours(use.busy),
        "idle_hours": hours(use.idle),
        "unseen_hours": hours(max(0, use.allocated - seen)),
        "mean_utilization": round(min(1.0, use.utilization / seen), 4) if seen else None,
        "energy_kwh": round(use.energy / _JOULES_A_KWH, 4) if use.energy else None,
    }


def _of_owner(by: str, name: str, uses: Sequence[_Use]) -> Row:
    total = _Use(*map(sum, zip(*uses, strict=True)))
    killed = {"killed_by_hardware": int(total.killed), "killed_hours": hours(total.killed_time)}
    return {by: name, "jobs": len(uses), **_figures(total), **killed}


def usage(jobs: Iterable[JobRecord], period: Period) -> Steps[Tables]:
    """Jobs with no such owner have a row with an empty name, so that each table adds up to the same total."""
    owners: dict[str, dict[str, list[_Use]]] = {"user": {}, "account": {}, "namespace": {}}
    wasteful: list[tuple[_Use, JobRecord]] = []
    for job in jobs:
        if (use := _within(job, period)).allocated or use.killed:
            for by, own in owners.items():
                own.setdefault(getattr(job, by), []).append(use)
            if use.idle:
                wasteful.append((use, job))
        yield
    tables: Tables = {}
    for by, own in owners.items():
        rows = [_of_owner(by, name, uses) for name, uses in own.items()]
        tables[by] = sorted(rows, key=lambda row: -row["allocated_hours"])
        yield
    tables["job"] = [
        {
            "job": job.id,
            **{name: getattr(job, name) for name in ("name", "user", "account", "namespace", "cluster", "state")},
            "start": stamp(job.start),
            "end": stamp(job.end),
            **_figures(use),
        }
        for use, job in sorted(wasteful, key=lambda each: -each[0].idle)[:JOBS_LISTED]
    ]
    return tables
