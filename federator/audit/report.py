"""An audit's results, as its JSON has them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from federator.audit.run import Outcome
from federator.audit.spans import Span, gaps, joined, seconds_within
from federator.formats.verdicts import SEVERITIES
from federator.model.findings import REPEAT_OFFENDER, Finding
from federator.model.identity import HostKey
from federator.model.incidents import Incident, incidents
from federator.model.jobs import JobRecord
from federator.profiles.devices import index_order
from federator.reports.availability import availability
from federator.reports.blame import verdict
from federator.reports.catalog import Columns, Row
from federator.reports.faults import faults
from federator.reports.period import Period, hours, stamp
from federator.reports.rma import reasons_to_replace
from federator.steps import finish

IDLE_SHARE = 0.9  # of its time, for a card to be listed as idle
# Those of the availability report, less the ones that would count a hole in the store against the fleet.
HOURS_BY_MODEL = Columns("vendor model hosts healthy_hours faulty_hours unseen_hours")
_CONFIRMING_SECONDS = 300  # a repaired card may take a job a few pages before its repair is certain
_SHORTEST_GAP = 4  # intervals; hosts are scraped at different moments


class Report:
    def __init__(self, outcome: Outcome) -> None:
        self._outcome, self._tally, end = outcome, outcome.judge.tally, outcome.judge.core.now
        self._seen = {
            number: [Span(a, min(b, end)) for a, b in each.spans] for number, each in self._tally.hosts.items()
        }
        self._covered = joined(chain(*self._seen.values()))
        self.period = Span(self._covered[0].start, end)
        self._host_of = {each.finding.id: each.host_id for each in self._tally.findings}
        self._findings = [each.finding for each in self._tally.findings]
        self.incidents = incidents(each for each in self._findings if each.kind != REPEAT_OFFENDER)
        self._shortest = _SHORTEST_GAP * outcome.interval

    def as_json(self) -> dict[str, Any]:
        outcome, hosts = self._outcome, self._tally.hosts.values()
        rows, period = [self._incident(each) for each in self.incidents], Period(*self.period)
        accounts, uses = [*self._tally.past_accounts, *outcome.judge.core.accounts], outcome.judge.watcher.uses()
        measured = sum(each.measured_seconds for each in uses)
        return {
            "since": stamp(self.period.start),
            "until": stamp(self.period.end),
            "asked": {"since": stamp(outcome.asked.start), "until": stamp(outcome.asked.end)},
            "complete": not outcome.problems,
            "problems": outcome.problems,
            "step_seconds": outcome.step or outcome.interval,
            "asked_hours": hours(outcome.asked.seconds),
            "covered_hours": hours(sum(each.seconds for each in self._covered)),
            "hosts": len({each.view.key.machine for each in hosts}),
            "devices": len(set().union(*(each.cards for each in hosts))),
            "device_hours_lost": round(sum(each["device_hours_lost"] for each in rows), 4),
            "idle_share": round(sum(each.idle_seconds for each in uses) / measured, 4) if measured else None,
            "replace": list(self._to_replace()),
            "incidents": rows,
            "repeat_offenders": [self._about(each) for each in self._offenders()],
            "workloads": sorted(filter(None, map(_workload, self._tally.jobs.values())), key=lambda row: row["hit"]),
            "idle": self._idle(),
            "blind": self._blind(),
            "unseen": list(self._unseen()),
            "never_shown": outcome.never_shown,
            "faults": finish(faults(self._findings, period))["kind"],
            "hours_by_model": [
                {name: row[name] for name in HOURS_BY_MODEL.names}
                for row in finish(availability(accounts, period))["model"]
            ],
            "left_out": self._tally.left_out,
        }

    def _incident(self, incident: Incident) -> Row:
        every, one = incident.findings, incident.as_one()
        spans, cards = self._spans_of(one), {each.identity.device: each.identity for each in every}
        whole = Span(one.since, one.ended or self.period.end)
        what = "; ".join(dict.fromkeys(each.summary for each in (one, *every)))
        place = [one.host.name]
        if incident.devices:
            place += ["devices" if len(incident.devices) > 1 else "device", ", ".join(incident.devices)]
        if one.link:
            place += ["link", one.link]
        return {
            "id": incident.id,
            **_host(one.host),
            "devices": list(incident.devices),
            "uuids": [cards[each].uuid for each in incident.devices if cards[each].uuid],
            "link": one.link,
            "severity": min((each.severity for each in every), key=SEVERITIES.index),
            "subject": one.subject,
            "findings": list(dict.fromkeys(each.kind for each in every)),
            "codes": list(dict.fromkeys(each.code for each in every if each.code)),
            "action": one.action,
            "began": stamp(one.since),
            "ended": stamp(one.ended),
            "ending": one.ending,
            "seen_hours": hours(seconds_within(spans, whole)),
            "unseen_hours": hours(whole.seconds - seconds_within(spans, whole)),
            "device_hours_lost": hours(self._lost(every)),
            "last_seen": self._last_seen(one),
            "workloads": list(dict.fromkeys(map(str, one.workloads))),
            "summary": " ".join([*place, what]),
            "what": what,
            "evidence": one.evidence,
            "advice": one.advice,
        }

    def _spans_of(self, finding: Finding) -> list[Span]:
        return self._seen.get(self._host_of[finding.id], [])

    def host_key(self, finding: Finding) -> HostKey:
        """What the finding's host was last called."""
        host = self._tally.hosts.get(self._host_of[finding.id])
        return host.view.key if host else finding.host

    def _last_seen(self, finding: Finding) -> str | None:
        """When the host of an open finding was last seen, if that is before the end."""
        end = max((each.end for each in self._spans_of(finding)), default=self.period.end)
        return stamp(end) if finding.is_open and end < self.period.end - self._shortest else None

    def _lost(self, findings: Sequence[Finding]) -> float:
        """The device seconds of critical hardware faults, while their host was seen. One of no card takes them all."""
        out: dict[str, list[Span]] = {}
        for each in (each for each in findings if each.is_hardware_fault):
            host = self._tally.hosts.get(self._host_of[each.id])
            every = [device.card for device in host.view.devices] if host and each.kind != "device_lost" else [""]
            for card in [each.card] if each.card else every:
                out.setdefault(card, []).append(Span(each.since, each.ended or self.period.end))
        return sum(seconds_within(self._spans_of(findings[0]), span) for own in out.values() for span in joined(own))

    def _about(self, finding: Finding) -> Row:
        return {
            **_host(finding.host),
            **finding.identity._asdict(),
            "finding": finding.kind,
            "code": finding.code,
            "action": finding.action,
            "began": stamp(finding.since),
            "ended": stamp(finding.ended),
            "last_seen": self._last_seen(finding),
            "summary": finding.summary,
            "evidence": finding.evidence,
            "advice": finding.advice,
        }

    def _to_replace(self) -> Iterator[Row]:
        return map(self._about, reasons_to_replace(each for each in self._findings if each.is_open))

    def _offenders(self) -> Iterable[Finding]:
        """Each card or host once, by its latest finding."""
        found = sorted((each for each in self._findings if each.kind == REPEAT_OFFENDER), key=lambda each: each.since)
        return {(each.host, each.card): each for each in found}.values()

    def _idle(self) -> list[Row]:
        uses = (each for each in self._outcome.judge.watcher.uses() if each.measured_seconds)
        return [
            {
                **_host(host),
                "device": card.device,
                "uuid": card.uuid,
                "model": card.model,
                "idle_hours": hours(idle),
                "idle_share": round(idle / measured, 4),
            }
            for host, card, measured, idle in sorted(
                uses, key=lambda each: (each.host, index_order(each.identity.device))
            )
            if idle >= IDLE_SHARE * measured
        ]

    def _blind(self) -> list[Row]:
        counts: Counter[tuple[str, str, str, str]] = Counter()
        for host in {each.view.key: each for each in self._tally.hosts.values()}.values():
            counts.update(
                {(each.check, each.link, host.view.key.vendor, each.remedy): each.devices for each in host.blind}
            )
        checks = self._outcome.judge.core.config.checks
        rows = [
            {
                "check": check,
                "link": link,
                "vendor": vendor,
                "severity": checks[check].severity,
                "devices": count,
                "remedy": remedy,
            }
            for (check, link, vendor, remedy), count in counts.items()
        ]
        return sorted(rows, key=lambda row: SEVERITIES.index(row["severity"]))

    def by_machine(self) -> dict[tuple[str, str], list[Span]]:
        """When each machine was seen."""
        found: dict[tuple[str, str], list[Span]] = {}
        for number, host in self._tally.hosts.items():
            found.setdefault(host.view.key.machine, []).extend(self._seen[number])
        return {machine: joined(own) for machine, own in sorted(found.items())}

    def _unseen(self) -> Iterator[Row]:
        """The holes in the whole store, with no `host`, and then those that only some hosts have."""

        def row(gap: Span, host: str | None = None, cluster: str = "") -> Row:
            times = {"since": stamp(gap.start), "until": stamp(gap.end), "hours": hours(gap.seconds)}
            return {"host": host, "cluster": cluster, **times}

        asked = self._outcome.asked
        yield from (
            row(each)
            for each in gaps(self._covered, asked)
            if each.seconds > self._shortest or asked.start < each.start < each.end < asked.end
        )
        for machine, own in self.by_machine().items():
            for gap in gaps(own, self.period):
                if seconds_within(self._covered, gap) > self._shortest:
                    yield row(gap, *machine)


def _host(key: HostKey) -> Row:
    return {"host": key.name, "cluster": key.cluster, "vendor": key.vendor}


def _workload(job: JobRecord) -> Row | None:
    """A job, with the first fault that began under it or, failing that, that it found on its card."""
    came = {each.card: each.since for each in job.devices}

    def was_met(finding: Finding) -> bool:
        since = came.get(finding.card, job.start)
        return finding.last >= since or finding.ended is None or finding.ended > since + _CONFIRMING_SECONDS

    if not (met := [each for each in job.findings if each.is_hardware_fault and was_met(each)]):
        return None
    first = min(met, key=lambda each: (each.last < job.start, each.since))
    incident = next(each for each in incidents(met) if first in each.findings)
    return {
        "workload": f"job {job.id}" if job.kind == "hpc_job" else job.id,
        "user": job.user,
        **_host(first.host),
        "devices": list(incident.devices),
        "incident": incident.id,
        "hit": stamp(max(first.since, job.start)),
        "started_on_it": first.last < job.start,
        "what": incident.gravest.summary,
        "verdict": verdict(job).sentence,
    }
