"""What the core is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from federator.formats.labels import Labels
from federator.model.findings import Finding
from federator.model.identity import ConfigDigest, HostKey, SourceId, State
from federator.profiles.bound import BoundProfile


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
