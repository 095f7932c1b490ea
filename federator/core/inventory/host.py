"""All that is held of one host while federator runs. The other modules are functions over it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from federator.config.check import Case
from federator.config.fleet import Tuning
from federator.core.inventory.records import DeviceRecord, HostRecord
from federator.core.inventory.source import HostSource
from federator.core.placement import NO_PLACEMENT, Placement, Run, runs_hit
from federator.core.readings.filling import HostRows
from federator.core.readings.table import Place
from federator.formats.verdicts import Action, Severity
from federator.model.findings import Finding, Maintenance
from federator.model.identity import Identity, SourceId, State
from federator.profiles.devices import Workload

# An exporter may drop a job's label some scrapes before it shows the error that ended the job.
_LATE_ERROR_SECONDS = 60.0


@dataclass(slots=True, eq=False)
class Device:
    record: DeviceRecord
    row: int = 0
    tunings: Mapping[str, Tuning] = field(default_factory=dict)
    source: HostSource | None = None  # the best one whose page lists it
    position: int = 0  # on that page
    dark: bool = False  # the page lists it, with no live sensor
    blanked: bool = False  # its sensors are on the page, as blank codes
    shares_index: bool = False  # with a renumbered sibling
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

    @property
    def is_present(self) -> bool:
        return self.source is not None and not self.dark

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

    def workloads_hit(self, time: float, *, sudden: bool = True) -> tuple[Workload, ...]:
        """By a fault first seen at that time."""
        return (*self._labels_hit(time), *self.runs_hit(time, sudden=sudden))

    def runs_hit(self, time: float, *, sudden: bool = True) -> tuple[Workload, ...]:
        if not self.runs or any(each.hpc_job for each in self._labels_hit(time)):
            return ()
        return runs_hit(self.runs, time, sudden=sudden)

    def _labels_hit(self, time: float) -> tuple[Workload, ...]:
        """One that came with the same page as the fault had not started yet, nor had a requeued job's next run."""
        if not self.earlier_workloads:
            return self.workloads
        succeeded = self.workloads and not _same_labels(self.workloads, self.earlier_workloads)
        just_left = self.workloads_since >= (time if succeeded else time - _LATE_ERROR_SECONDS)
        return self.earlier_workloads if just_left else self.workloads


def _same_labels(some: tuple[Workload, ...], others: tuple[Workload, ...]) -> bool:
    return len(some) == len(others) and all(map(Workload.is_same_label, some, others))


class FindingKey(NamedTuple):
    """What a finding is about. A host has one finding for each."""

    kind: str
    card: str = ""
    device: str = ""  # the index on the page, for a link whose card has no record
    link: str = ""
    code: str = ""
    source: SourceId | None = None

    @classmethod
    def of(cls, finding: Finding) -> "FindingKey":
        index = "" if finding.card else finding.identity.device
        return cls(finding.kind, finding.card, index, finding.link, finding.code, finding.source)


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
    # For an occurrence, which is over as soon as it is seen:
    times: int = 1
    baseline: float | None = None
    lasts: float | None = None
    overridden: bool = False  # the config has set its severity, which then beats the check's own setting


@dataclass(slots=True, eq=False)
class Host:
    record: HostRecord
    sources: list[HostSource] = field(default_factory=list)
    devices: dict[str, Device] = field(default_factory=dict)  # by card, in the order of their indexes
    rows: HostRows = field(default_factory=HostRows)
    tunings: Mapping[str, Tuning] = field(default_factory=dict)
    overrides: tuple[int, ...] = ()  # those that match it or one of its devices
    conditions: dict[ConditionAt, Condition] = field(default_factory=dict)  # what the engine's checks see now
    steps: dict[ConditionAt, list[float]] = field(default_factory=dict)  # their times, where a check counts them
    findings: dict[FindingKey, Finding] = field(default_factory=dict)  # open, or ended and held
    pending: dict[FindingKey, float] = field(default_factory=dict)  # since when each has waited to open
    unseen: dict[FindingKey, float] = field(default_factory=dict)  # since when each could not be checked
    shortfall: tuple[float, int] | None = None  # since when it has too few cards, and its count of good pages then
    maintenance: Maintenance | None = None
    restarted: float = 0.0  # when the driver of any of its cards was last seen to have restarted
    frozen_after: float = 0.0  # how long its exporters may repeat themselves
    placement: Placement = NO_PLACEMENT
    labelled_runs: frozenset[str] = frozenset()  # those of its placement that an exporter has named
    needs_wiring: bool = True  # its sources, their layouts or its records have changed
    needs_verdict: bool = True
    watchful: bool = False  # any page may change the verdict, whatever its values
    due: float = 0.0  # when time alone may change it

    @property
    def exporters(self) -> list[HostSource]:
        """The sources that can show devices."""
        return [each for each in self.sources if not each.accompanies]

    @property
    def booted(self) -> float:
        """The boot time comes from another exporter, which may be scraped later or not at all."""
        return max(self.record.boot_time or 0, self.restarted)

    @property
    def good_pages(self) -> int:
        return sum(each.good_pages for each in self.exporters)

    def device_at(self, number: int) -> Device | None:
        for device in self.devices.values():
            if device.record.number == number:
                return device
        return None

    def tuning(self, key: FindingKey) -> Tuning:
        device = self.devices.get(key.card)
        return (device.tunings if device else self.tunings)[key.kind]

    def open_findings(self) -> Iterator[Finding]:
        return (finding for finding in self.findings.values() if finding.ended is None)
