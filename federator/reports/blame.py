"""Whether hardware is to blame for what became of a job, and what could not be seen."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from federator.config.schedulers import title_of
from federator.formats.text import first_few
from federator.formats.units import format_duration
from federator.formats.verdicts import SEVERITIES
from federator.model.findings import HOST_DOWN, HOST_HARDWARE, STALLED, Finding
from federator.model.incidents import Incident, incidents
from federator.model.jobs import FAILED_STATES, LATE_SECONDS, QUICK_SECONDS, JobRecord
from federator.reports.period import stamp
from federator.reports.wording import TO_DO, told, what

Blame = Literal["hardware", "maybe", "application", "unknown", "none"]

_UNSEEN_WORTH_SAYING = 0.05  # a job's first and last moments always fall between two looks
_OUTLIVED_SECONDS = 600.0


class JobVerdict(NamedTuple):
    blame: Blame
    sentence: str


def verdict(job: JobRecord, now: float = math.inf) -> JobVerdict:
    blame, sentence = _judge(job)
    if blame == "none" and job.state in FAILED_STATES and job.end is not None and now < job.end + LATE_SECONDS:
        why = "the job has only just failed, and a card's error can take a minute to show"
        blame, sentence = "unknown", f"federator cannot tell yet: {why}."
    if job.streak:
        sentence += f" It is one of {job.streak.jobs} jobs in a row that failed at their start on {job.streak.host}."
    return JobVerdict(blame, sentence)


def was_killed_by_hardware(job: JobRecord) -> bool:
    return job.end is not None and bool(job.findings) and _judge(job).blame == "hardware"


def _judge(job: JobRecord) -> JobVerdict:
    # A mere notice, such as that a card is starved, blames nobody. An error code always tells of a failure.
    own = [each for each in job.findings if each.subject == "application" and (each.code or each.severity != "info")]
    errors = [each for each in own if each.kind != STALLED and each.doubt != "cause"]
    faults = [each for each in job.findings if each.subject == "hardware" and each.severity != "info"]
    if errors:  # a redundant fan or supply causes none of them
        faults = [each for each in faults if (each.kind, each.severity) != (HOST_HARDWARE, "warning")]
    if faults:
        return _of_fault(job, faults)
    if job.state == "NODE_FAIL":
        node = job.failed_node or (job.hosts[0] if len(job.hosts) == 1 else f"one of {first_few(job.hosts, 5)}")
        said = f"{title_of(job.scheduler)} says that {node} failed"
        return JobVerdict("maybe", f"Hardware may be to blame: {said}, though no card showed it.")
    if errors:
        if (first := max(errors, key=lambda each: each.spread)).spread > 1:
            return JobVerdict(
                "application", f"The application is to blame: {first.spread} of its devices {what(first)}."
            )
        return JobVerdict("application", f"The application is probably to blame: {told(first)}.")
    if stall := next((each for each in own if each.kind == STALLED), None):
        found = f"The job stalled at {stamp(stall.since)}: {stall.evidence}."
        return JobVerdict("unknown", f"{found} No hardware fault was seen, so federator cannot tell why.")
    if own:
        return JobVerdict("unknown", f"federator cannot tell: {told(own[0])}, which follows another error or a kill.")
    if gap := _gap(job):
        return JobVerdict("unknown", f"federator cannot tell: no fault was seen, but {gap}.")
    return JobVerdict("none", "No hardware fault was seen on the job's devices or hosts.")


def _gap(job: JobRecord) -> str:
    """Why a fault might have gone unseen."""
    if down := next((e for e in job.findings if e.subject == "monitoring" and e.severity == "critical"), None):
        return told(down)
    if job.usage.seen_seconds <= job.usage.unseen_seconds:
        return "most of the job's time was not seen"
    if job.unmapped or job.contradicted:
        return f"its cards on {first_few(job.unmapped or job.contradicted, 5)} are not known"
    return "its exporter shows no error codes" if "error_code" in job.blind else ""


def _of_fault(job: JobRecord, faults: Sequence[Finding]) -> JobVerdict:
    """Judge by the gravest fault. One that is surely the job's comes first, and then one that began under it."""

    def rank(each: Finding) -> tuple[object, ...]:
        return (
            SEVERITIES.index(each.severity),
            bool(_doubt(job, each)),
            each.last < job.start,
            bool(each.follows),
            each.since,
        )

    first, every = min(faults, key=rank), incidents(faults)
    doubt, others = _doubt(job, first), f" ({len(every)} incidents in all)" if len(every) > 1 else ""
    found = f"{told(first)}{doubt}{others}. {_outcome(next(each for each in every if first in each.findings))}"
    if first.severity == "critical" and not doubt:
        return JobVerdict("hardware", f"Hardware is to blame: {found}".strip())
    return JobVerdict("maybe", f"Hardware may be to blame: {found}".strip())


def _doubt(job: JobRecord, fault: Finding) -> str:
    """The clause that says why the fault may not be the cause."""
    held = next((each for each in job.devices if each.card == fault.card), None)
    has_failed, scheduler = job.state in FAILED_STATES, title_of(job.scheduler)
    in_streak = job.streak is not None and job.streak.host == fault.host.name
    is_taken = job.streak is not None and fault.card in job.streak.taken
    if fault.doubt == "age":
        return ", at a time that is not known"
    if fault.last < job.start and not (has_failed and (job.end or 0) <= job.start + QUICK_SECONDS):
        return ", which began before the job did"
    if job.state == "COMPLETED":
        return f", though {scheduler} says that the job completed"
    if fault.kind == HOST_DOWN and job.scheduler and job.end is None:
        return f", though {scheduler} says that the job still runs"
    if fault.kind == HOST_DOWN and fault.ended and (job.end or job.counted_until) > fault.ended + _OUTLIVED_SECONDS:
        return ", though the job ran on afterwards"
    if is_taken and not held:
        return ", though another job may have held that card"
    if fault.card and job.scheduler and not held and not in_streak:
        return ", and the job may have held that card"
    if held and held.assumed and not in_streak and (not has_failed or fault.host.name in job.contradicted):
        return ", though that card may have been another job's"
    return ""


def _outcome(incident: Incident) -> str:
    """What is to be done about it, or what became of it."""
    one = incident.as_one()
    if one.is_open:
        return TO_DO[one.action]
    if one.ending == "repaired":
        return f"It was repaired at {stamp(one.ended)}."
    return (
        "It is no longer watched."
        if one.ending == "unwatched"
        else ""
        if one.open_until
        else f"That ended at {stamp(one.ended)}."
    )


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
    yield from dict.fromkeys(f"{told(each)}." for each in job.findings if each.subject == "monitoring")
    if job.unmapped:
        yield f"It is not known which cards it held on {first_few(job.unmapped, 5)}."
    if job.contradicted:
        yield f"On {first_few(job.contradicted, 5)}, other cards were busy than those that {scheduler}'s indexes name."
    if assumed := sorted({each.host for each in job.devices if each.assumed}):
        yield f"It held part of {first_few(assumed, 5)}, so its cards there are assumed from {scheduler}'s indexes."
    if job.blind:
        yield f"These checks lacked their readings: {', '.join(job.blind)}."
