"""The immutable values that cross the package's edge: observations go in, and views come out."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema

from federator.config.fleet import FleetConfig
from federator.formats.labels import Labels
from federator.formats.selectors import Selector, selects_target
from federator.formats.verdicts import Action, Severity
from federator.profiles.bound import BoundProfile
from federator.profiles.devices import Workload

State = Literal["ok", "degraded", "disabled", "lost", "unknown"]
PRESENT: tuple[State, ...] = ("ok", "degraded", "disabled")
# Why a finding ended: its cause stopped, the fault was repaired, or nobody can tell any longer.
Ending = Literal["stopped", "repaired", "unwatched"]
Rows = NDArray[np.int32]


class HostKey(NamedTuple):
    """A host here is one machine's devices of one vendor."""

    name: str
    vendor: str
    cluster: str = ""

    @property
    def machine(self) -> tuple[str, str]:
        """What the hosts of one machine's several vendors share."""
        return self.name, self.cluster


class SourceId(NamedTuple):
    """A target as a host remembers it: all that the target keeps when its pod gets a new address."""

    job: str
    place: str  # port and path
    host: str = ""  # the target's own `host` label, if the host goes by another name


class ConfigDigest(NamedTuple):
    """Of all that decides which devices a target can show. It is stored, so it must not change between versions."""

    sample_rules: str
    rest: str


@dataclass(frozen=True, slots=True)
class TargetInfo:
    """What the fleet needs to know of a target."""

    key: int
    labels: Labels  # as `accel_*` carries them
    job: str
    place: str
    config: ConfigDigest
    expected: int = 0
    ended: bool = False  # its pod has ended, so its address may be another's by now

    def source_id(self, host: str) -> SourceId:
        own = self.labels.get("host", "")
        return SourceId(self.job, self.place, "" if own == host else own)


class Silence(NamedTuple):
    """Which of a pushing host's cards have stopped sending. Their last readings linger until they expire."""

    newest: float  # when any device last proved to be present
    absent: Mapping[str, float]  # by index, since when


UNPROVEN = Silence(-math.inf, {})  # no device is sending the reading that proves presence


class Identity(NamedTuple):
    """What tells a card from the others. The fields are named as the labels are."""

    device: str = ""  # the vendor's index
    uuid: str = ""
    serial: str = ""
    bus_id: str = ""
    model: str = ""
    driver: str = ""

    def __str__(self) -> str:
        named = (("bus", self.bus_id), ("serial", self.serial), ("UUID", self.uuid))
        details = ", ".join(f"{name} {value}" for name, value in named if value)
        return f"device {self.device} ({details})" if details else f"device {self.device}"


NO_IDENTITY = Identity()


class Record(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A storm makes and copies these by the ten thousand, which takes a dataclass thirty times as long."""

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """So that the store reads and writes them like its other records."""
        return core_schema.no_info_plain_validator_function(
            lambda fields: msgspec.convert(fields, cls),
            serialization=core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins),
        )


class Finding(Record, frozen=True):
    """One thing that is wrong. It is open until `ended` is set, and is then held for a while. This is stored."""

    id: str
    kind: str
    severity: Severity
    action: Action
    summary: str  # a few words, fixed when it opens
    evidence: str
    advice: str
    host: HostKey
    since: float
    last: float  # when it last occurred
    card: str = ""  # empty for a finding about the host, or a link of no card
    identity: Identity = NO_IDENTITY  # as when it opened
    link: str = ""
    peer: str = ""
    peer_port: str = ""
    code: str = ""
    source: SourceId | None = None  # for a finding about an exporter
    workloads: tuple[Workload, ...] = ()  # those that it hit, the first ones first
    first_hit: int = 0  # how many of those it hit when it opened
    count: int = 1
    worst: float | None = None
    worst_at: float | None = None
    baseline: float | None = None  # a counter's value before its first rise
    open_until: float | None = None  # for an occurrence, which has no cause that could stop
    until_repaired: bool = False
    reset_seen: bool = False  # the device was reset since, and only healthy readings are awaited
    follows: str = ""  # the id of an open finding that is the same fault, and has already paged
    ended: float | None = None
    ending: Ending | None = None
    spread: int = 1  # how many cards of one job reported it together; with several, it is the job's fault

    @property
    def is_open(self) -> bool:
        return self.ended is None


class Author(NamedTuple):
    """Who made a change."""

    name: str = ""  # as proven by a credential, or by the kernel
    claimed: str = ""  # a name that the client gave, which nothing proves

    def __str__(self) -> str:
        return f"{self.name} (for {self.claimed!r}, unverified)" if self.claimed else self.name


NOBODY = Author()


class Event(Record, frozen=True):
    """One entry in the history. This is stored."""

    id: int
    time: float
    host: HostKey
    event: str
    message: str
    card: str = ""
    identity: Identity = NO_IDENTITY
    finding: str = ""
    finding_id: str = ""
    severity: str = ""
    action: str = ""
    link: str = ""
    code: str = ""
    workloads: tuple[Workload, ...] = ()
    duration: float | None = None
    author: Author = NOBODY


@dataclass(frozen=True, slots=True)
class Maintenance:
    """Planned work on a host. This is stored."""

    reason: str
    author: str
    since: float
    until: float | None  # None if another federator has set it, and its page does not say
    claimed_author: str = ""

    @property
    def by(self) -> Author:
        return Author(self.author, self.claimed_author)


class OutOfService(NamedTuple):
    """What the actions have done to a host, or in a dry run would have."""

    scheduler: str
    reason: str
    since: float
    dry_run: bool


class DeviceView(NamedTuple):
    card: str  # the same on every host that the card is ever in
    identity: Identity
    state: State
    workloads: tuple[Workload, ...]
    labels: Labels  # of the target that supplies it
    last_workloads: tuple[Workload, ...] = ()  # of one that is lost or unknown, as last seen


class Part(NamedTuple):
    """A link, a sensor or the like, which has a row of readings of its own."""

    position: int  # of its device among the host's; -1 if it has none
    device: str  # the index on the page, for a link whose device is not known
    name: str
    peer: str = ""
    peer_port: str = ""


class Blind(NamedTuple):
    """A check that cannot run, for want of a reading."""

    check: str
    link: str  # the kind of link, for a check on links
    remedy: str  # empty where the exporter has no such reading
    devices: int


@dataclass(frozen=True, slots=True, eq=False)
class HostView:
    """All that is known of a host, but for the values of its readings. A new one is made only when this changes."""

    id: str  # it stays through a change of name
    key: HostKey
    labels: Labels
    targets: tuple[TargetInfo, ...]
    target_key: int  # of the target that its series go with; -1 if it has none
    devices: tuple[DeviceView, ...]
    parts: Mapping[str, Sequence[Part]]  # by scope
    rows: Mapping[str, Rows]  # by scope: where the table has each device, each part, and the host itself
    known: int  # a digest of which of those readings have a value
    expected: int
    findings: tuple[Finding, ...]  # open ones first, then by severity and age
    note: str = ""  # why some devices are unknown
    warnings: tuple[str, ...] = ()  # about how it is set up
    blind: tuple[Blind, ...] = ()
    measures_allocation: bool = False  # the vendor says who holds a device; it is not inferred from labels
    via: str = ""  # the federator that it is read through
    passed_through: bool = False  # that federator's own series of it are being served
    maintenance: Maintenance | None = None
    # Until when a push with no credential had a say in it. It is infinite while one still has.
    anonymous_until: float = -math.inf

    @property
    def name(self) -> str:
        return self.key.name

    def owner(self, part: Part) -> Identity:
        return self.devices[part.position].identity if part.position >= 0 else Identity(part.device)

    @property
    def present(self) -> int:
        return sum(device.state in PRESENT for device in self.devices)

    @property
    def open_findings(self) -> Iterator[Finding]:
        return (finding for finding in self.findings if finding.ended is None)

    @property
    def in_trouble(self) -> bool:
        return any(self.open_findings) or sum(device.state == "ok" for device in self.devices) < self.expected

    def matches(self, selectors: Sequence[Selector], external: Labels) -> bool:
        """By the labels of any of its targets, with the external labels, `vendor` and any device's `model`."""
        models = {device.identity.model for device in self.devices} if selectors else ()
        return not selectors or any(
            selects_target(selectors, {**external, "model": model, **labels, "vendor": self.key.vendor})
            for labels in (self.labels, *(target.labels for target in self.targets))
            for model in models or [""]
        )


class Readings(NamedTuple):
    """One scope's part of the table, as it was at one moment. NaN stands for no value."""

    names: Sequence[str]
    values: NDArray[np.float64]  # a row for each device or part, and a column for each name

    def of(self, rows: Rows, wanted: Container[str]) -> list[dict[str, float]]:
        columns = [(name, column) for column, name in enumerate(self.names) if name in wanted]
        return [
            {name: row[at] for name, at in columns if not math.isnan(row[at])} for row in self.values[rows].tolist()
        ]

    def column(self, name: str) -> NDArray[np.float64]:
        return self.values[:, self.names.index(name)] if name in self.names else np.full(len(self.values), np.nan)


@dataclass(frozen=True, slots=True, eq=False)
class FleetView:
    """The whole fleet at one moment. Every output reads this and nothing else."""

    time: float  # Unix seconds
    clock_error: float  # what to add to a finding's times to get the system's, should its clock have been set
    config: FleetConfig
    hosts: Sequence[HostView]  # those that are served
    cells: NDArray[np.float64]  # the values of every scope, one scope after the other, and then a NaN
    readings: Mapping[str, Readings]  # by scope
    served: frozenset[str]  # the readings that have a series; the others only feed the checks
    idle: NDArray[np.bool_]  # by device row: no reading says that it is in use
    measured: NDArray[np.bool_]  # by device row: it has a reading of utilisation or memory
    out_of_service: Mapping[tuple[str, str], OutOfService] = field(default_factory=dict)  # by `HostKey.machine`

    def free(self, host: HostView) -> list[bool]:
        """For each device. One of which nothing is known is not free."""
        rows = host.rows["device"]
        known = self.measured[rows]
        if host.measures_allocation:
            known = known | ~np.isnan(self.readings["device"].column("allocated")[rows])
        unused = (self.idle[rows] & known).tolist()
        return [
            idle and device.state == "ok" and not device.workloads
            for idle, device in zip(unused, host.devices, strict=True)
        ]


class RelayedHost(NamedTuple):
    """One host on another federator's page, with that federator's verdict."""

    key: HostKey
    labels: Labels
    bound: BoundProfile
    states: Sequence[State]  # for each of its devices
    expected: int
    findings: Sequence[Finding]  # their times are unknown
    under_maintenance: bool = False


class Observation(NamedTuple):
    """One scrape of a target, or the state of a pushing host after one push."""

    hosts: Sequence[BoundProfile] = ()
    values: Sequence[bytes] = ()
    time: float = 0.0  # Unix seconds, for the timestamps of series
    error: str = ""
    excused: bool = False  # the error may be federator's own, as it is overloaded
    silence: Silence | None = None
    blank: bool = False  # the page has no samples at all
    filling: bool = False  # it began to push so lately that its slower readings may be yet to come
    unrecognised: bool = False  # before any rule ran, it had no exporter's metric names
    filtered: bool = False  # rules dropped or moved label sets, so they may be hiding a device
    relayed: Sequence[RelayedHost] = ()
    anonymous: bool = False  # some of its values may come from a push that had no credential
