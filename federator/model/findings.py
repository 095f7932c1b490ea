"""What is wrong, and the history of what has happened."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
from pydantic_core import core_schema

from federator.formats.verdicts import Action, Severity, Subject, needs_repair
from federator.model.identity import NO_IDENTITY, HostKey, Identity, SourceId
from federator.profiles.devices import Workload

# Why a finding ended: its cause stopped, the fault was repaired, or nobody can tell any longer.
Ending = Literal["stopped", "repaired", "unwatched"]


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
    follows: str = ""  # the id of an open finding that is the same fault, and has already paged
    ended: float | None = None
    ending: Ending | None = None
    spread: int = 1  # how many cards of one job reported it together; with several, it is the job's fault

    @property
    def is_open(self) -> bool:
        return self.ended is None

    @property
    def needs_repair(self) -> bool:
        """Whether hardware is at fault in a way that a new job would meet too."""
        return self.subject == "hardware" and self.severity != "info" and needs_repair(self.action)

    @property
    def is_hardware_fault(self) -> bool:
        """Whether it makes its host unfit. Some, such as a failed fabric, are of no one card."""
        return self.severity == "critical" and self.needs_repair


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


@dataclass(frozen=True, slots=True)
class Window:
    """This is stored. The host's vendor serves only its events: a window covers every vendor's devices."""

    host: HostKey
    maintenance: Maintenance
