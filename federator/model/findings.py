"""What is wrong, and the history of what has happened."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from federator.formats.verdicts import Action, Severity, Subject, needs_repair
from federator.model.identity import NO_IDENTITY, HostKey, Identity, SourceId
from federator.profiles.devices import Workload

# Why a finding ended: its cause stopped, the fault was repaired, or nobody can tell any longer.
Ending = Literal["stopped", "repaired", "unwatched"]
# Why a finding leaves it open whether its host is fit: it may be long past, or most hosts have it. Or why it
# blames nobody: its code is one that follows another, or a job's being killed.
Doubt = Literal["", "age", "widespread", "cause"]
REPEAT_OFFENDER, WIDESPREAD, STALLED = "repeat_offender", "widespread", "stalled"
HOST_DOWN, HOST_REBOOTED, HOST_HARDWARE = "host_down", "host_rebooted", "host_hardware"
RETURN_CHECK_FAILED, OVERHEATING, LINK_DOWN = "return_check_failed", "overheating", "link_down"


class Record(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """A value that is stored. A storm copies very many, which would take a dataclass thirty times as long."""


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
    subject: Subject = "hardware"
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
    incident: str = ""  # the id of its incident's first finding
    follows: str = ""  # the id of the open finding that pages for its incident
    devices: tuple[str, ...] = ()  # if it pages for an incident of several cards, their indexes
    doubt: Doubt = ""
    ended: float | None = None
    ending: Ending | None = None
    cleared: bool = False  # a person said that it was repaired
    spread: int = 1  # how many cards of one job reported it together; with several, it is the job's fault
    folded: tuple[str, ...] = ()  # further critical codes that it counts, as its card has too many findings

    @property
    def is_open(self) -> bool:
        return self.ended is None

    @property
    def needs_repair(self) -> bool:
        """Whether hardware is at fault in a way that a new job would meet too."""
        return self.subject == "hardware" and self.severity != "info" and needs_repair(self.action)

    @property
    def is_hardware_fault(self) -> bool:
        """Whether it makes its host unfit. Some, such as a failed fabric, are of no one card.

        A host that is down is not unfit, since it may only be cut off from federator.
        """
        is_condemned = self.kind == REPEAT_OFFENDER and self.identity != NO_IDENTITY and self.action == "replace"
        return (self.severity == "critical" or is_condemned) and self.needs_repair and self.kind != HOST_DOWN

    @property
    def joins_incidents(self) -> bool:
        """Whether it is part of one incident with the faults that come with it. A repeat offender is about several."""
        return self.is_hardware_fault and self.kind != REPEAT_OFFENDER

    @property
    def is_silence(self) -> bool:
        """Whether it says that the host does not answer. All such findings of a host are one incident."""
        return self.kind in (HOST_DOWN, "exporter_down")

    @property
    def awaits_repair(self) -> bool:
        """Whether it stays open while nobody can see it."""
        return self.until_repaired or (self.is_hardware_fault and (bool(self.card) or self.kind != "device_lost"))


class StoredFinding(Record, frozen=True):
    host_id: str
    finding: Finding
    listed: bool = True  # it is open or held; otherwise it is history


class Author(NamedTuple):
    """Who made a change."""

    name: str = ""  # as proven by a credential, or by the kernel
    claimed: str = ""  # a name that the client gave, which nothing proves

    def __str__(self) -> str:
        if self.claimed == self.name:  # release 0.2.0 took the client's word
            return self.name and f"{self.name} (unverified)"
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
    drains: bool = True  # otherwise it only silences the host, and jobs go on

    @property
    def by(self) -> Author:
        return Author(self.author, self.claimed_author)


@dataclass(frozen=True, slots=True)
class Window:
    """This is stored. The host's vendor serves only its events: a window covers every vendor's devices."""

    host: HostKey
    maintenance: Maintenance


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


Answer = Literal["fit", "unfit", "unknown"]


class Fitness(NamedTuple):
    answer: Answer
    why: str
