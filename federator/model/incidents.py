"""An incident is one thing that went wrong, however many findings show it."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from federator.formats.verdicts import gravity
from federator.model.findings import Finding
from federator.model.identity import Identity
from federator.profiles.devices import index_order


class Incident(NamedTuple):
    findings: tuple[Finding, ...]  # the earliest first

    @property
    def id(self) -> str:
        return self.findings[0].incident or self.findings[0].id

    @property
    def since(self) -> float:
        return self.findings[0].since

    @property
    def cards(self) -> set[str]:
        return {each.card for each in self.findings if each.card}

    @property
    def devices(self) -> tuple[str, ...]:
        return tuple(sorted({each.identity.device for each in self.findings} - {""}, key=index_order))

    @property
    def gravest(self) -> Finding:
        """The finding whose action is the incident's. Of equals it is one with a code, which names the cause."""
        return max(self.findings, key=lambda each: (gravity(each.action), each.subject == "hardware", bool(each.code)))

    def as_one(self) -> Finding:
        """The gravest finding, stretched over the whole incident. With several cards, it is a finding of the host."""
        every, gravest = self.findings, self.gravest
        if len(every) == 1:
            return gravest
        last = max(every, key=lambda each: (each.is_open, each.ended))
        if len(self.devices) > 1:
            gravest = replace(gravest, card="", identity=Identity(",".join(self.devices), model=gravest.identity.model))
        workloads = tuple(dict.fromkeys(workload for each in every for workload in each.workloads))
        times = {"since": self.since, "last": max(each.last for each in every), "ended": last.ended}
        return replace(gravest, **times, ending=last.ending, workloads=workloads)


def incidents(findings: Iterable[Finding]) -> list[Incident]:
    """Group findings by their incident, the earliest first."""
    groups: dict[str, list[Finding]] = {}
    for each in sorted(findings, key=attrgetter("since")):
        groups.setdefault(each.incident or each.id, []).append(each)
    return [Incident(tuple(each)) for each in groups.values()]
