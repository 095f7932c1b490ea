"""Whether hardware is to blame for what became of a job, and what could not be seen."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from federator.config.schedulers import title_of
from federator.formats.text import first_few
from federator.formats.units import format_duration
from federator.formats.verdicts import SEVERITIES
from federator.model.findings import Finding
from federator.model.incidents import incidents
from federator.model.jobs import JobRecord

Blame = Literal["hardware", "maybe", "application", "unknown", "none"]

_UNSEEN_WORTH_SAYING = 0.05  # a job's first and last moments always fall between two looks


class JobVerdict(NamedTuple):
    blame: Blame
    sentence: str


def _told(finding: Finding) -> str:
    place = f"{finding.host.name} {finding.identity}" if finding.identity.device else finding.host.name
    return f"{place}{f' link {finding.link}' if finding.link else ''} {finding.summary}"


def _is_assumed(job: JobRecord, finding: Finding) -> bool:
    return any(each.assumed and each.card == finding.card for each in job.devices)


def verdict(job: JobRecord) -> JobVerdict:
    # A mere notice, such as that a card is starved, blames nobody. An error code always tells of a failure.
    errors = [each for each in job.findings if each.subject == "application" and (each.code or each.severity != "info")]
    if faults := [each for each in job.findings if each.subject == "hardware" and each.severity != "info"]:
        return _of_fault(job, faults)
    if job.state == "NODE_FAIL":
        said = f"{title_of(job.scheduler)} says that {job.failed_node or 'one of its nodes'} failed"
        return JobVerdict("maybe", f"Hardware may be to blame: {said}, though no card showed it.")
    if errors:
        first = max(errors, key=lambda each: each.spread)
        if first.spread > 1:
            return JobVerdict(
                "application", f"The application is to blame: {first.spread} of its devices {first.summary}."
            )
        return JobVerdict("application", f"The application is probably to blame: {_told(first)}.")
    if down := next(
        (each for each in job.findings if each.subject == "monitoring" and each.severity == "critical"), None
    ):
        return JobVerdict("unknown", f"federator cannot tell: no fault was seen, but {_told(down)}.")
    if job.usage.seen_seconds <= job.usage.unseen_seconds:
        return JobVerdict(
            "unknown", "federator cannot tell: no fault was seen, but most of the job's time was not seen."
        )
    if job.unmapped or job.contradicted:
        hosts = first_few(job.unmapped or job.contradicted, 5)
        return JobVerdict(
            "unknown", f"federator cannot tell: no fault was seen, but its cards on {hosts} are not known."
        )
    if "error_code" in job.blind:
        return JobVerdict("unknown", "federator cannot tell: no fault was seen, but its exporter shows no error codes.")
    return JobVerdict("none", "No hardware fault was seen on the job's devices or hosts.")


def _of_fault(job: JobRecord, faults: Sequence[Finding]) -> JobVerdict:
    """Judge by the gravest fault. One that began under the job comes before one that it found there."""
    first = min(faults, key=lambda f: (SEVERITIES.index(f.severity), f.last < job.start, bool(f.follows), f.since))
    doubt = ""
    if first.doubt == "age":
        doubt = ", at a time that is not known"
    elif first.last < job.start:
        doubt = ", which began before the job did"
    elif job.state == "COMPLETED":
        doubt = f", though {title_of(job.scheduler)} says that the job completed"
    elif first.host.name in job.contradicted and _is_assumed(job, first):
        doubt = ", though that card may have been another job's"
    every = incidents(faults)
    others = f" ({len(every)} incidents in all)" if len(every) > 1 else ""
    action = next(each.gravest.action for each in every if first in each.findings)
    what = f"{_told(first)}{doubt}{others}; the action is {action}."
    if first.severity == "critical" and not doubt:
        return JobVerdict("hardware", f"Hardware is to blame: {what}")
    return JobVerdict("maybe", f"Hardware may be to blame: {what}")


def unseen(job: JobRecord, *, old: bool) -> Iterator[str]:
    """Yield a sentence for each gap in what is known. `old` says that its scheduler cannot be read now."""
    usage, scheduler = job.usage, title_of(job.scheduler)
    if old:
        yield f"{scheduler} cannot be read, so the job may have ended."
    if job.state == "UNKNOWN":
        yield f"{scheduler} forgot the job before federator saw how and when it ended."
    if usage.unseen_seconds > _UNSEEN_WORTH_SAYING * usage.allocated_seconds:
        share, time = usage.unseen_seconds / usage.allocated_seconds, format_duration(round(usage.unseen_seconds))
        yield f"There was no reading of utilisation for {share:.0%} of its device time ({time})."
    yield from dict.fromkeys(f"{_told(each)}." for each in job.findings if each.subject == "monitoring")
    if job.unmapped:
        yield f"It is not known which cards it held on {first_few(job.unmapped, 5)}."
    if job.contradicted:
        yield f"On {first_few(job.contradicted, 5)}, other cards were busy than those that {scheduler}'s indexes name."
    if assumed := sorted({each.host for each in job.devices if each.assumed}):
        yield f"It held part of {first_few(assumed, 5)}, so its cards there are assumed from {scheduler}'s indexes."
    if job.blind:
        yield f"These checks lacked their readings: {', '.join(job.blind)}."
