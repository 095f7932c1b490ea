"""One target, as a witness to one host's devices."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from federator.config.fleet import Checks
from federator.fleet.findings import Cause, Key
from federator.fleet.records import Finding, Record
from federator.formats.labels import Labels
from federator.formats.readings import FIRST_READINGS
from federator.profiles.bound import BoundProfile
from federator.profiles.columns import Values
from federator.series.layout import Snapshot

Status = Literal["pending", "good", "failing", "empty", "doubted"]


@dataclass(frozen=True, slots=True)
class Witness:
    """What the fleet needs to know of a target."""

    key: int
    labels: Labels  # as `accel_*` carries them
    job: str
    place: str  # port and path: with the job, what a target keeps when its pod gets a new address
    config: str  # digests of what decides which devices it can show: its sample rules, a colon, and the rest
    expected: int = 0
    ended: bool = False  # its pod has ended, so its address may be another's by now

    def source(self, host: str) -> str:
        """Its name in the records of a host, which the samples may call by another name than the target does."""
        own = self.labels.get("host", "")
        return "\n".join((self.job, self.place, "" if own == host else own))


class Lag(NamedTuple):
    """For pushes, where a lost card's last readings linger: who has stopped sending."""

    newest: float  # when any device last proved to be present
    absent: Mapping[str, float]  # by index, since when


UNPROVEN = Lag(-math.inf, {})  # no device is sending the reading that proves presence


class Sighting(NamedTuple):
    """One scrape, or the state after one push."""

    units: Sequence[BoundProfile] = ()
    values: Values = ()
    time: float = 0.0  # Unix seconds, for the timestamps of series
    error: str = ""
    lag: Lag | None = None
    blank: bool = False  # the page has no samples at all
    filling: bool = False  # it began to push so lately that its slower readings may be yet to come
    relayed: Snapshot | None = None  # the page, if it is another federator's
    unrecognised: bool = False  # before any rule ran, it had no exporter's metric names
    filtered: bool = False  # rules dropped or moved label sets, so they may be hiding a device


@dataclass(slots=True, eq=False)
class Reporter:
    witness: Witness
    source: str
    # False while only its job suggests that it is this host's exporter, at a new port.
    firm: bool
    status: Status = "pending"
    since: float = 0.0  # of the status
    error: str = ""
    blank: bool = False
    filling: bool = False
    unrecognised: bool = False
    filtered: bool = False
    unit: BoundProfile | None = None
    values: Values = ()
    time: float = 0.0
    lag: Lag | None = None
    # For each device of the unit: its record, and the checks to run, or None where another target runs them.
    records: list[Record] = field(default_factory=list)
    checks: Sequence[Checks | None] = ()
    all_checks: tuple[Checks, ...] = ()  # the distinct ones among them
    relearn: bool = False  # one of those records has been forgotten
    gauge_causes: dict[Key, Cause] = field(default_factory=dict)
    flag_causes: dict[Key, Cause] = field(default_factory=dict)
    marks: object = None  # the error counts and flags that were last checked
    still_since: float | None = None
    # When the address began to show another machine's devices, and what it showed before.
    doubted_until: float = 0.0
    swaps: tuple[float, ...] = ()
    earlier: frozenset[str] = frozenset()
    ambiguous_since: float | None = None

    @property
    def rank(self) -> tuple[int, int]:
        """The lowest supplies a device. It depends on nothing but the config, so that replicas agree."""
        return -len(self.unit.profile.readings.keys() & FIRST_READINGS) if self.unit else 0, self.witness.key

    def present(self) -> list[tuple[int, Record]]:
        """The devices that it shows now, with their positions in the unit."""
        if self.status != "good" or self.unit is None:
            return []
        absent = self.lag.absent if self.lag else {}
        pairs = enumerate(zip(self.unit.devices, self.records, strict=True))
        return [
            (position, record)
            for position, (device, record) in pairs
            if device.index_label not in absent and (record.lost_since is None or self.lag is not UNPROVEN)
        ]

    def sees_as(self, config: str | None) -> bool:
        """Whether it shows every device that it would have shown under that config."""
        own = self.witness.config
        return config == own or (not self.filtered and (config or "").partition(":")[2] == own.partition(":")[2])

    def awaits(self, finding: Finding) -> bool:
        """Whether the reading that would end the finding may be yet to come."""
        if not self.filling or self.unit is None:
            return False
        column = self.unit.columns.get("link_up" if finding.link else "disabled")
        place = (finding.device.get("device", ""), finding.link)
        return column is None or place not in {slot[1:] for slot in column.slots}

    def __str__(self) -> str:
        return f"{self.witness.labels.get('instance', '')} of job {self.witness.job}"
