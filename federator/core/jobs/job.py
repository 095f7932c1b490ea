"""One job while it runs, and for a while after."""

import math
from dataclasses import dataclass, field, replace
from sys import intern

from federator.formats.verdicts import SEVERITIES
from federator.model.findings import Finding
from federator.model.jobs import FAILED_STATES, LATE_SECONDS, JobDevice, JobRecord, Usage
from federator.model.views import DeviceView, HostView
from federator.profiles.devices import Workload

FINDINGS_KEPT = 64
_ALIASES_KEPT = 1024
_LATEST_SECONDS = 300.0
_TRUSTED_SECONDS = 600.0  # a crash loses up to half of this, since `counted_until` is stored every five minutes


def first_record(workload: Workload, name: str, host: HostView, now: float) -> JobRecord:
    """Make the record of a job that is known from its devices' labels. `name` tells it from all that run now."""
    if workload.hpc_job:
        kind, own = "hpc_job", workload.hpc_job
    elif workload.owner:
        kind, _, own = workload.owner.partition("/")
    else:
        kind, own = ("pod", workload.pod) if workload.pod else ("container", workload.container)
    return JobRecord(
        key=f"{name}@{now:.0f}",
        workload=name,
        id=f"{workload.namespace}/{own}" if workload.namespace and not workload.hpc_job else own,
        name=own,
        kind=intern(kind),
        start=now,
        user=workload.user,
        account=workload.account,
        namespace=workload.namespace,
        owner=workload.owner,
        cluster=host.key.cluster,
        counted_until=now,
    )


def name_of(workload: Workload, host: HostView) -> str:
    """Name a workload's job. A label is unique within a cluster, and a container's name only on its host."""
    if workload.run:
        return workload.run
    within = host.key.cluster if workload.pod or workload.hpc_job else host.name
    return f"{within}:{workload.job}" if within else workload.job


@dataclass(slots=True, eq=False)
class TrackedJob:
    facts: JobRecord  # the fields below are newer than their namesakes there
    slot: int  # in the meter
    allocated: float
    counted_until: float
    devices: dict[tuple[str, str], JobDevice]  # by host and card
    findings: dict[str, Finding] = field(default_factory=dict)
    seats: int = 0  # the devices that it holds now
    shown: int = 0  # those of them that can be seen
    kept_until: float = 0.0  # once it has ended; before that, the least time for which it is taken to run

    @classmethod
    def of(cls, record: JobRecord, slot: int) -> "TrackedJob":
        devices = {(each.host, each.card): each for each in record.devices}
        facts, findings = replace(record, devices=(), findings=()), {each.id: each for each in record.findings}
        return cls(facts, slot, record.usage.allocated_seconds, record.counted_until, devices, findings)

    @property
    def is_scheduled(self) -> bool:
        return bool(self.facts.scheduler)

    @property
    def trusted_until(self) -> float:
        """Until when the job is taken to hold its cards with no more word of it, as while federator is down."""
        return self.counted_until + _TRUSTED_SECONDS

    @property
    def allocated_seconds(self) -> float:
        """A scheduler also knows of the time before federator looked, and of hosts that it cannot see."""
        facts = self.facts
        if self.is_scheduled:
            return facts.device_count * max(0.0, (facts.end or self.counted_until) - facts.start)
        return self.allocated

    def record(self, usage: Usage) -> JobRecord:
        seen = {host for host, _ in self.devices}
        return replace(
            self.facts,
            devices=tuple(self.devices.values()),
            usage=usage,
            counted_until=self.counted_until,
            findings=tuple(sorted(filter(self._may_be_own, self.findings.values()), key=_gravest_first)),
            unmapped=tuple(each for each in self.facts.hosts if each not in seen) if self.is_scheduled else (),
        )

    def hold(self, host: str, device: DeviceView, now: float, *, assumed: bool) -> bool:
        """Record that the job holds the device. Returns whether that is news."""
        old, card = self.devices.get((host, device.card)), device.identity
        since = self.facts.start if self.is_scheduled else old.since if old else now
        new = JobDevice(host, card.device, device.card, card.uuid, assumed, since, self.facts.end)
        self.devices[host, device.card] = new
        if host not in self.facts.hosts:
            self._note_hosts()
        return new != old

    def follow(self, card: str, host: str) -> None:
        """Keep a card that the job still holds as the same device, if its host has a new name."""
        if (host, card) not in self.devices:
            held = (at for at, each in self.devices.items() if each.card == card and each.until is None)
            if at := next(held, None):
                self.devices[host, card] = self.devices.pop(at)._replace(host=host)
                self._note_hosts()

    def _note_hosts(self) -> None:
        """A job that no scheduler lists is on the hosts of its devices."""
        if not self.is_scheduled:
            self.facts = replace(self.facts, hosts=tuple(sorted({host for host, _ in self.devices})))

    def release(self, host: str, card: str, now: float) -> None:
        if (device := self.devices.get((host, card))) and device.until is None:
            self.devices[host, card] = device._replace(until=min(now, self.trusted_until))

    def note(self, field: str, names: tuple[str, ...]) -> None:
        """Add to one of the record's lists of names."""
        known: tuple[str, ...] = getattr(self.facts, field)
        if len(known) < _ALIASES_KEPT and (new := tuple(each for each in names if each not in known)):
            self.facts = replace(self.facts, **{field: known + new})  # type: ignore[arg-type]

    def consider(self, finding: Finding, host: HostView) -> bool:
        """Keep the finding if it bears on the job. Returns whether that changed anything."""
        if finding.id not in self.findings and not self._concerns(finding, host):
            return False
        old, self.findings[finding.id] = self.findings.get(finding.id), finding
        if len(self.findings) > FINDINGS_KEPT:
            del self.findings[max(self.findings.values(), key=_gravest_first).id]
        # A rising count alone is not worth a write.
        return finding.id in self.findings and (old is None or old.ended != finding.ended)

    def drop_later_findings(self) -> None:
        """Drop the faults that came after the job's end, which was learned late."""
        end = self.facts.end or math.inf
        self.findings = {
            number: each
            for number, each in self.findings.items()
            if each.since <= end + _LATEST_SECONDS * any(one.run == self.facts.workload for one in each.workloads)
            or each.since <= end + LATE_SECONDS
        }

    def _concerns(self, finding: Finding, host: HostView) -> bool:
        """It names the job, or it was open on the job's card or host while the job was there."""
        facts, since = self.facts, finding.since
        if self.is_scheduled and facts.end is None and since > self.trusted_until:
            return False  # it is considered again once its scheduler has been heard
        if any(self._is(each, host) for each in finding.workloads):
            # While the scheduler could not be read, a finding may have named a job that was long gone.
            in_time = not self.is_scheduled or since <= (facts.end or math.inf) + _LATEST_SECONDS
            # A label alone may have come back for a new run, which an older fault on another card did not hit.
            in_time &= self.is_scheduled or finding.last >= facts.start or (host.name, finding.card) in self.devices
            return in_time and (finding.ended or math.inf) >= facts.start - LATE_SECONDS
        passing = finding.open_until is not None and not finding.until_repaired
        if (passing and finding.workloads) or finding.subject == "application":
            return False
        ended = math.inf if finding.ended is None else finding.ended
        if self._is_guess(host.name) and (finding.is_hardware_fault or not finding.card):
            return (
                since <= (facts.end or math.inf) + LATE_SECONDS * (facts.state in FAILED_STATES) and ended > facts.start
            )
        cards = [finding.card] if finding.card else [each.card for each in host.devices]
        held = filter(None, (self.devices.get((host.name, card)) for card in cards))
        return any(since <= (each.until or math.inf) and ended > each.since for each in held)

    def _is_guess(self, host: str) -> bool:
        """Whether it may have held any of the host's cards."""
        return host in self.facts.guessed and all(each.assumed for each in self.devices.values() if each.host == host)

    def _may_be_own(self, finding: Finding) -> bool:
        """False for another card's fault that was kept while the job's cards were a guess."""
        if not (self.is_scheduled and finding.card and finding.is_hardware_fault) or self._is_guess(finding.host.name):
            return True
        return not self.devices or any(card == finding.card for _, card in self.devices)

    def _is(self, workload: Workload, host: HostView) -> bool:
        """A finding that opened before the scheduler was heard has only the exporter's label."""
        if name_of(workload, host) == self.facts.workload:
            return True
        return not workload.run and (workload.hpc_job or str(workload)) in self.facts.aliases


def _gravest_first(finding: Finding) -> tuple[int, float]:
    return SEVERITIES.index(finding.severity), -finding.since
