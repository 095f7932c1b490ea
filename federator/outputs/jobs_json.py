"""The one serialiser of jobs."""

from federator.model.jobs import JobRecord, Usage
from federator.outputs.fleet_json import Json, describe_finding, describe_incidents, timestamp
from federator.reports.blame import unseen, verdict
from federator.reports.wording import where


def describe_job(job: JobRecord, now: float, *, old: bool = False, judged: bool = False) -> Json:
    """`old` says that its scheduler cannot be read now. With `judged`, it says whether hardware is to blame."""
    described: Json = {
        **{name: getattr(job, name) for name in ("key", "id", "name", "kind", "user", "account", "namespace", "owner")},
        "cluster": job.cluster,
        "state": job.state,
        "old": old,
        "start": timestamp(job.start),
        "end": None if job.end is None else timestamp(job.end),
        "hosts": list(job.hosts),
        "devices": [
            {"host": each.host, "device": each.device, "card": each.card, "uuid": each.uuid, "assumed": each.assumed}
            for each in job.devices
        ],
        "streak": job.streak and {"host": job.streak.host, "jobs": job.streak.jobs},
        "usage": describe_usage(job.usage),
        "findings": [describe_finding(each) for each in job.findings],
        "incidents": describe_incidents(job.findings),
    }
    if judged:
        blame, sentence = verdict(job, now)
        # By the words with which a verdict may name a card or a host, one of the findings there.
        described["places"] = {where(each): each.id for each in job.findings}
        described |= {"blame": blame, "verdict": sentence, "unseen": list(unseen(job, old=old))}
    return described


def describe_usage(usage: Usage) -> Json:
    """What was never read is null."""
    times = ("allocated_seconds", "busy_seconds", "idle_seconds", "unseen_seconds")
    figures = {
        name: getattr(usage, name) for name in (*times, "mean_utilization", "peak_memory_bytes", "energy_joules")
    }
    return {name: None if value is None else round(value, 3) for name, value in figures.items()}
