"""An application's error shows on every card of its job at once. That is one finding, on the first card to show it."""

from dataclasses import dataclass

from msgspec.structs import replace

from federator.core.findings.lifecycle import OCCURRENCE_SECONDS, Lifecycle
from federator.core.state.host import Card, Condition, Host
from federator.model.findings import FindingKey


@dataclass(slots=True)
class _Burst:
    host: Host
    key: FindingKey
    id: str
    last: float
    cards: set[str]
    hosts: set[str]


class JobErrors:
    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self._bursts: dict[tuple[str, str, str], _Burst] = {}  # by cluster, job and code; the latest last

    def record(self, host: Host, card: Card, condition: Condition) -> None:
        """Record an error code's occurrence."""
        now, key, place = condition.since, condition.key, host.record.key
        tuning = host.tuning(key)
        action = tuning.action or condition.action or "inspect"
        subject = self._lifecycle.config.subject_of(key.kind, place.vendor, key.code, action)
        may_spread = tuning.enabled and subject == "application"
        if not may_spread or len(jobs := {each.job for each in card.workloads_hit(now, subject)}) != 1:
            self._lifecycle.record_occurrence(host, condition)
            return
        while self._bursts and self._bursts[oldest := next(iter(self._bursts))].last < now - OCCURRENCE_SECONDS:
            del self._bursts[oldest]
        burst = self._bursts.pop(which := (place.cluster, jobs.pop(), key.code), None)
        first = burst.host.findings.get(burst.key) if burst else None
        if not (burst and first and first.id == burst.id and first.is_open) or burst.cards == {key.card}:
            self._lifecycle.record_occurrence(host, condition)
            if own := host.findings.get(key):  # or the card has so many codes that another finding counts this one
                self._bursts[which] = _Burst(host, key, own.id, now, {key.card}, {place.name})
            return
        self._bursts[which], burst.last = burst, now
        burst.cards.add(key.card)
        burst.hosts.add(place.name)
        where = f"{len(burst.cards)} devices" + (f" on {len(burst.hosts)} hosts" if len(burst.hosts) > 1 else "")
        spread = replace(
            first,
            evidence=f"{condition.evidence}; {where} of the job reported it together, so it is the job's fault",
            spread=len(burst.cards),
            count=first.count + condition.times,
            last=now,
            open_until=now + (first.open_until or first.last) - first.last,
        )
        self._lifecycle.put(burst.host, spread)
