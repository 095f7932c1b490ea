"""Bring a job's record from version 2 of `fleet.db` up to date."""

from dataclasses import replace

from msgspec import structs

from federator.config.fleet import FleetConfig
from federator.model.jobs import JobRecord


def with_subjects(job: JobRecord, config: FleetConfig) -> JobRecord:
    """Give the job's findings their subjects. Version 2 stored none, so each reads as the default, hardware."""
    findings = (
        structs.replace(each, subject=config.subject_of(each.kind, each.host.vendor, each.code, each.action))
        if each.subject == "hardware"
        else each
        for each in job.findings
    )
    return replace(job, findings=tuple(findings)) if job.findings else job
