"""All that is held of one host and its cards while federator runs."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

from msgspec.structs import replace

from federator.config.check import Case
from federator.config.fleet import Tuning
from federator.core.placement import NO_PLACEMENT, Placement, Run, runs_hit
from federator.core.readings.filling import HostRows
from federator.core.readings.table import Place
from federator.core.state.source import HostSource
from federator.formats.verdicts import Action, Severity, Subject
from federator.model.findings import REPEAT_OFFENDER, Doubt, Finding, FindingKey, Maintenance
from federator.model.identity import Identity, State
from federator.model.inputs import UNPROVEN
from federator.model.nodes import OutOfService
from federator.model.records import CardRecord, HostRecord, Peer, StoredHost
from federator.profiles.devices import Workload

# An exporter drops a job's label at once, and may show the error that ended the job only with its next collection,
# which is usually within 30 s. A card may take longer to show that it has died.
_LATE_SECONDS: Mapping[Subject, float] = {"application": 30.0, "hardware": 60.0, "monitoring": 60.0}


class Frozen(NamedTuple):
    """The readings that a card repeats, and for how long it must do so to count as lost."""

    readings: Mapping[str, float]
    wait: float
    moves: int  # how often they have changed since it lost its vitals


class Fall(NamedTuple):
    """A count that restarts with the driver has fallen. It is a reset if it stays down on the next page."""

    reading: str
    before: float
    time: float
    page: int  # its host's count of good pages then
    findings: frozenset[tuple[str, int]]  # the id and the count of each that was open then
    is_power_cycle: bool = False


@dataclass(slots=True, eq=False)
class Card:
    record: CardRecord
    row: int = 0
    tunings: Mapping[str, Tuning] = field(default_factory=dict)
    source: HostSource | None = None  # the best one whose page lists it
    position: int = 0  # on that page
    has_no_sensors: bool = False  # the page lists it, and none of its sensors is live
    blanked: bool = False  # its sensors are on the page, as blank codes
    frozen: Frozen | None = None  # it lacks its vitals, and what is left has not moved since
    lives_without_vitals: bool = False  # what is left has moved
    fall: Fall | None = None
    energy_saved: float = 0.0  # when its record last took its energy
    shares_index: bool = False  # with a renumbered sibling
    minor: int | None = None  # of its device file, as last seen
    state: State = "unknown"
    absent_since: float | None = None
    absent_from_page: int = 0  # its sources' count of good pages when it went
    code_gone_since: float | None = None  # when its latched error code left the page
    reboot_page: int = -1  # its sources' count of good pages when the host was seen to have rebooted
    named: tuple[Workload, ...] = ()  # by its page's labels, as last seen
    workloads: tuple[Workload, ...] = ()  # the same, with what the schedulers know of them
    runs: tuple[Run, ...] = ()  # the schedulers' jobs that hold it or just did, and that no label names
    earlier_workloads: tuple[Workload, ...] = ()
    workloads_since: float = 0.0

    def update(self, **fields: object) -> None:
        self.record = replace(self.record, **fields)

    @property
    def is_present(self) -> bool:
        return self.source is not None and not self.has_no_sensors and not self.frozen

    @property
    def identity(self) -> Identity:
        """As served. A card with no UUID needs something in its place once a sibling has taken its index."""
        own = self.record.identity
        return (
            own._replace(uuid=own.serial or own.bus_id or f"unknown-{self.record.number}") if self.shares_index else own
        )

    @property
    def holders(self) -> tuple[Workload, ...]:
        """All that is on it now. An exporter's own job label beats a scheduler's indexes."""
        if not self.runs or any(each.hpc_job for each in self.workloads):
            return self.workloads
        return (*self.workloads, *(each.workload for each in self.runs if each.is_running))

    def set_workloads(self, workloads: tuple[Workload, ...], now: float) -> None:
        if _same_labels(workloads, self.workloads) and not any(each.run for each in self.workloads):
            self.workloads = workloads  # no job has changed; a scheduler has only been heard
        elif workloads != self.workloads:
            self.earlier_workloads, self.workloads, self.workloads_since = self.workloads, workloads, now

    def workloads_hit(self, time: float, subject: Subject, *, sudden: bool = True) -> tuple[Workload, ...]:
        """By a fault first seen at that time."""
        return (*self._labels_hit(time, subject), *self.runs_hit(time, subject, sudden=sudden))

    def runs_hit(self, time: float, subject: Subject, *, sudden: bool = True) -> tuple[Workload, ...]:
        if not self.runs or any(each.hpc_job for each in self._labels_hit(time, subject)):
            return ()
        return runs_hit(self.runs, time, subject, sudden=sudden)

    def _labels_hit(self, time: float, subject: Subject) -> tuple[Workload, ...]:
        """One that came with the same page as the fault had not started yet, nor had a requeued job's next run."""
        if not self.earlier_workloads:
            return self.workloads
        succeeded = self.workloads and not _same_labels(self.workloads, self.earlier_workloads)
        just_left = self.workloads_since >= (time if succeeded else time - _LATE_SECONDS[subject])
        return self.earlier_workloads if just_left else self.workloads


def _same_labels(some: tuple[Workload, ...], others: tuple[Workload, ...]) -> bool:
    return len(some) == len(others) and all(map(Workload.is_same_label, some, others))


class ConditionAt(NamedTuple):
    """One case of a check, in one row."""

    case: Case
    scope: str
    place: Place


class Condition(NamedTuple):
    """Something that a check sees. What it leaves as None comes from the check's entry."""

    key: FindingKey
    since: float
    evidence: str
    wait: float = 0.0
    severity: Severity | None = None
    action: Action | None = None
    summary: str | None = None
    until_repaired: bool | None = None
    value: float | None = None  # of the reading
    value_at: float | None = None
    lower_is_worse: bool = False
    advice: str | None = None
    doubt: Doubt = ""
    shared: bool = False  # on all of a host's cards, it is one finding of the host
    spread: int = 1
    # For an occurrence, which is over as soon as it is seen:
    times: int = 1
    baseline: float | None = None
    lasts: float | None = None
    overridden: bool = False  # the config has set its severity, which then beats the check's own setting


class Review(NamedTuple):
    """When a host must be judged again, even if no check sees anything new."""

    due: float = math.inf
    on_every_page: bool = False

    def __or__(self, other: "Review") -> "Review":
        return self if other is NEVER else Review(min(self.due, other.due), self.on_every_page or other.on_every_page)


BOOTING_SECONDS = 300.0  # cards, ports and fabric managers come up some time after a host's exporters do
NEVER, NEXT_PAGE = Review(), Review(on_every_page=True)
_NO_FINDINGS: Mapping[FindingKey, Finding] = MappingProxyType({})


@dataclass(slots=True, eq=False)
class Host:
    record: HostRecord
    known: dict[int, Card] = field(default_factory=dict)  # by number, with the retired ones
    findings: dict[FindingKey, Finding] = field(default_factory=dict)  # open, or ended and held
    # Those three as they were last committed:
    saved: StoredHost | None = None
    saved_findings: Mapping[FindingKey, Finding] = field(default_factory=lambda: _NO_FINDINGS)
    # The rest is worked out again after a restart.
    sources: list[HostSource] = field(default_factory=list)
    cards: dict[str, Card] = field(default_factory=dict)  # those that are served, by id, in the order of their indexes
    rows: HostRows = field(default_factory=HostRows)
    tunings: Mapping[str, Tuning] = field(default_factory=dict)
    overrides: tuple[int, ...] = ()  # those that match it or one of its cards
    conditions: dict[ConditionAt, Condition] = field(default_factory=dict)  # what the engine's checks see now
    stalls: Sequence[Condition] = ()
    steps: dict[ConditionAt, list[float]] = field(default_factory=dict)  # their times, where a check counts them
    pending: dict[FindingKey, float] = field(default_factory=dict)  # since when each has waited to open
    unseen: dict[FindingKey, float] = field(default_factory=dict)  # since when each could not be checked
    recent: dict[FindingKey, Finding] = field(default_factory=dict)  # those past their hold that may yet recur
    early: frozenset[FindingKey] = frozenset()  # the links that were down on the first page after a start or an outage
    shortfall: tuple[float, int] | None = None  # since when it has too few cards, and its count of good pages then
    maintenance: Maintenance | None = None
    out_of_service: OutOfService | None = None
    node_is_heard: bool = False  # what its record says of its node is the scheduler's word now
    restarted: float = 0.0  # when the driver of any of its cards was last seen to have restarted
    frozen_after: float = 0.0  # how long its exporters may repeat themselves
    placement: Placement = NO_PLACEMENT
    labelled_runs: frozenset[str] = frozenset()  # those of its placement that an exporter has named
    review: Review = NEVER

    @classmethod
    def of(cls, stored: StoredHost, findings: Iterable[Finding]) -> "Host":
        host = cls(stored.host)
        host.restore(stored, {FindingKey.of(each): each for each in findings})
        return host

    def update(self, **fields: object) -> None:
        self.record = replace(self.record, **fields)

    def stored(self) -> StoredHost:
        return StoredHost(self.record, tuple([card.record for card in self.known.values()]))

    def restore(self, stored: StoredHost, findings: Mapping[FindingKey, Finding]) -> None:
        """Take on a committed state, as at a start or after a failure."""
        self.record, self.saved, self.saved_findings = stored.host, stored, findings or _NO_FINDINGS
        self.known = {each.number: self.known.get(each.number) or Card(each) for each in stored.cards}
        for each in stored.cards:
            self.known[each.number].record = each
        self.findings = dict(findings)

    @property
    def records(self) -> list[CardRecord]:
        return [card.record for card in self.known.values()]

    @property
    def exporters(self) -> list[HostSource]:
        """The sources that can show cards."""
        return [each for each in self.sources if not each.accompanies]

    @property
    def booted(self) -> float:
        """When it last booted, or its driver restarted. The boot time may be scraped later or not at all."""
        return max(self.record.boot_time or 0, self.restarted)

    @property
    def good_pages(self) -> int:
        return sum(each.good_pages for each in self.exporters)

    @property
    def is_drained(self) -> bool:
        """Whether its node was taken out while it worked, by anyone."""
        return bool(
            (self.record.node and self.record.node.is_drained)
            or (self.out_of_service and not self.out_of_service.dry_run)
        )

    def ran_jobs_at(self, time: float) -> bool:
        """Whether a scheduler had a job on it then."""
        return any(run.start <= time < run.end for run in self.placement.runs)

    def cards_hit(self, key: FindingKey, subject: Subject) -> list[Card]:
        """The cards whose jobs a finding hits: its own, or all of them for a fault of the host's hardware."""
        if key.card:
            return [self.cards[key.card]] if key.card in self.cards else []
        is_of_host = subject == "hardware" and not key.device and key.kind != REPEAT_OFFENDER
        return list(self.cards.values()) if is_of_host else []

    def card_at(self, number: int) -> Card | None:
        """The served card of this number."""
        return card if (card := self.known.get(number)) and not card.record.retired else None

    def owner_of(self, place: Place) -> "Card | Host":
        """Whose record has the baselines and the peer of this row."""
        return self.known.get(place.number) or self

    def peer_at(self, place: Place) -> Peer:
        return dict(self.owner_of(place).record.peers).get((place.device, place.part), Peer())

    def trusted(self, sources: Sequence[HostSource]) -> list[HostSource]:
        """Leave out the sources that push with no credential."""
        return [each for each in sources if each.id not in self.record.anonymous_sources]

    def shown_by(self, source: HostSource) -> Iterator[tuple[int, Card]]:
        """The cards that the source shows now, with their positions on its page."""
        if source.status != "good" or not source.bound:
            return
        silent = source.silence.absent if source.silence else {}
        # A push with no credential cannot vouch for a card that a trusted exporter misses.
        others = [each for each in self.trusted(self.exporters) if each.status == "good"] if source.anonymous else ()
        for position, (device, number) in enumerate(zip(source.bound.devices, source.numbers, strict=False)):
            if (
                (card := self.known.get(number))
                and device.index_label not in silent
                and (card.record.lost_since is None or source.silence is not UNPROVEN)
                and not any(number not in each.numbers and self.would_report(each, card.record) for each in others)
            ):
                yield position, card

    def would_report(self, source: HostSource, record: CardRecord) -> bool:
        """Whether the source would show the card if that were there: it did before, and no rule now hides it.

        A target at a new port counts as the old one if it shows a card that the old one showed.
        """
        siblings = (self.known[number].record for number in source.numbers if number in self.known)
        own = {source.id, *(each for sibling in siblings for each, _ in sibling.shown_by)}
        if not source.anonymous:
            own -= self.record.anonymous_sources
        return any(each in own and source.sees_as(config) for each, config in record.shown_by)

    def tuning(self, key: FindingKey) -> Tuning:
        card = self.cards.get(key.card)
        return (card.tunings if card else self.tunings)[key.kind]

    def open_findings(self) -> Iterator[Finding]:
        return (finding for finding in self.findings.values() if finding.ended is None)

    def skip(self, seconds: float) -> None:
        """Put off every wait that is under way, since the clock was set forward and no time has really passed."""
        self.pending = {key: since + seconds for key, since in self.pending.items()}
        self.unseen = {key: since + seconds for key, since in self.unseen.items()}
        self.rows.heard += seconds
        for source in self.sources:
            source.since += seconds
            source.still_since += seconds
        for card in self.cards.values():
            card.absent_since = card.absent_since and card.absent_since + seconds
