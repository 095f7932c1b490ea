"""Keep what a report needs of the core's changes and views. It grows with the fleet and its faults, not with time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from federator.audit.spans import Span
from federator.model.accounts import Account
from federator.model.changes import Key, Write
from federator.model.findings import StoredFinding
from federator.model.jobs import JobRecord
from federator.model.views import Blind, HostView

KEPT = 20_000  # of the critical findings, of the warnings, and of the jobs that were hit


@dataclass(slots=True)
class SeenHost:
    view: HostView  # the last with an exporter
    spans: list[Span] = field(default_factory=list)  # in which it had one; the last may have no end yet
    blind: tuple[Blind, ...] = ()  # as when all of its cards last worked, or else as at first
    cards: set[str] = field(default_factory=set)  # each by a name that outlasts the core's memory of it

    @property
    def is_listed(self) -> bool:
        return bool(self.spans) and self.spans[-1].end == math.inf


class Tally:
    def __init__(self) -> None:
        self.hosts: dict[str, SeenHost] = {}  # by id
        self.jobs: dict[Key, JobRecord] = {}  # those that met a hardware fault
        self.past_accounts: list[Account] = []
        self.left_out = 0  # findings and jobs, past the limit
        # A finding that opens again keeps its id, and has a new `since`.
        self._findings: dict[str, dict[tuple[str, float], StoredFinding]] = {"critical": {}, "warning": {}}
        self._views: list[HostView] = []

    @property
    def findings(self) -> list[StoredFinding]:
        return [each for own in self._findings.values() for each in own.values()]

    def take(self, writes: Iterable[Write]) -> list[StoredFinding]:
        """Returns the findings that are new."""
        new = []
        for _, key, record, ended in writes:
            if isinstance(record, StoredFinding):
                if self._keep(record):
                    new.append(record)
            elif isinstance(record, JobRecord) and any(each.is_hardware_fault for each in record.findings):
                self.jobs[key] = record
                if len(self.jobs) > KEPT:
                    del self.jobs[next(iter(self.jobs))]
                    self.left_out += 1
            elif isinstance(record, Account) and ended is not None:
                self.past_accounts.append(record)
        return new

    def _keep(self, stored: StoredFinding) -> bool:
        """Returns whether it is new, and grave enough to be kept."""
        finding = stored.finding
        spell, own = (finding.id, finding.since), self._findings.get(finding.severity)
        known = [each.pop(spell) for each in self._findings.values() if spell in each]
        if own is None:
            return False
        own[spell] = stored
        if len(own) > KEPT and (oldest := next((at for at, each in own.items() if not each.finding.is_open), None)):
            del own[oldest]
            self.left_out += 1
        return not known

    def look(self, views: list[HostView], now: float) -> None:
        if views == self._views:  # views are compared by identity
            return
        known, ids = set(self._views), {each.id for each in views}
        for view in (each for each in views if each not in known and each.targets and each.devices):
            host = self.hosts.setdefault(view.id, SeenHost(view, blind=view.blind))
            host.view = view
            host.cards.update(each.identity.uuid or each.card for each in view.devices)
            if view.present == len(view.devices):
                host.blind = view.blind
            if not host.is_listed:
                host.spans.append(Span(now, math.inf))
        gone = [each for each in self._views if each.id not in ids] + [each for each in views if not each.targets]
        for host in (self.hosts[each.id] for each in gone if each.id in self.hosts):
            if host.is_listed:
                host.spans[-1] = Span(host.spans[-1].start, now)
        self._views = views
