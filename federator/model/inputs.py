"""What the core is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from federator.config.fleet import FleetConfig
from federator.formats.labels import Labels
from federator.model.actions import Intent, NodeId
from federator.model.findings import NOBODY, Author, Finding, Window
from federator.model.identity import ConfigDigest, HostKey, SourceId, State
from federator.model.nodes import IN_SERVICE, HostState, OutOfService
from federator.model.schedulers import NodeList, SchedulerSnapshot
from federator.profiles.bound import BoundProfile, Origin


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


class RelayedHost(NamedTuple):
    """One host on another federator's page, with that federator's verdict."""

    key: HostKey
    labels: Labels
    bound: BoundProfile
    states: Sequence[State]  # for each of its devices
    expected: int
    findings: Sequence[Finding]  # their times are unknown
    under_maintenance: bool = False
    maintenance_drains: bool = True
    state: HostState = IN_SERVICE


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
    answering: Mapping[Origin, bool] | None = None  # on another scraper's page, whether each of its targets is up


@dataclass(frozen=True, slots=True)
class Observed:
    target: int
    observation: Observation
    may_wait: bool = False  # unless it is urgent, it is kept for a `Resume`, and skipped if a newer page comes first


@dataclass(frozen=True, slots=True)
class Resume:
    """There is time to judge the pages of this many targets, of those that have waited longest."""

    count: int


class Lag(NamedTuple):
    """How far the verdict is behind the pages."""

    targets: int  # that have a page waiting
    unseen_targets: int  # those of them of which no page has been judged yet
    seconds: float  # the longest wait
    skipped_pages: int  # since the start


@dataclass(frozen=True, slots=True)
class RemoveTarget:
    key: int


@dataclass(frozen=True, slots=True)
class Pushes:
    """A host has begun to push, or is no longer expected to."""

    name: str
    known: bool


@dataclass(frozen=True, slots=True)
class Started:
    """Every target known at the start has been added, so a host that has none has really left."""


@dataclass(frozen=True, slots=True)
class CatchUp:
    """Work that a large fleet spreads over time, such as following its jobs, must be done in this step."""


@dataclass(frozen=True, slots=True)
class Stopping:
    """This is the last step, so what is stored only now and then must be stored now."""


@dataclass(frozen=True, slots=True)
class Gap:
    """Nobody has watched since the last step. `skipped` seconds of that count towards no wait, as the clock was set."""

    skipped: float = 0.0


@dataclass(frozen=True, slots=True)
class Clear:
    """These findings are repaired."""

    host_id: str
    findings: frozenset[str]
    author: Author
    note: str = ""


@dataclass(frozen=True, slots=True)
class Forget:
    """A host, or only one of its cards, is gone for good. A target that still shows it brings it back."""

    host_id: str
    author: Author
    card: str = ""


@dataclass(frozen=True, slots=True)
class EndMaintenance:
    host: HostKey
    author: Author


@dataclass(frozen=True, slots=True)
class ReturnCheckFailed:
    host_id: str
    evidence: str


@dataclass(frozen=True, slots=True)
class Remark:
    """An event for the history, about something that happened outside the core."""

    host: HostKey
    event: str
    message: str
    author: Author = NOBODY


@dataclass(frozen=True, slots=True)
class Intents:
    """All that the actions now mean to do, and the hosts that they have taken out."""

    intents: Mapping[NodeId, Intent]
    out_of_service: Mapping[tuple[str, str], OutOfService]  # by machine


# A `TargetInfo` adds its target or gives it new settings, a `FleetConfig` replaces the config, and a `Window` starts
# or schedules maintenance.
Input = (
    Observed
    | Resume
    | TargetInfo
    | RemoveTarget
    | Pushes
    | SchedulerSnapshot
    | NodeList
    | FleetConfig
    | Started
    | CatchUp
    | Stopping
    | Gap
    | Clear
    | Forget
    | Window
    | EndMaintenance
    | ReturnCheckFailed
    | Remark
    | Intents
)
