"""What a decision is made from, and what it gives."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from federator.model.findings import Finding
from federator.model.identity import HostKey

PREFIX = "federator:"  # starts each drain reason and condition message, and so tells ours from other people's

SchedulerName = Literal["slurm", "kubernetes"]
# A change to a node that takes it out of service.
Mark = Literal["drain", "cordon", "condition"]
Result = Literal["taken_out", "returned", "overridden", "dry_run", "refused", "failed"]


class Place(NamedTuple):
    scheduler: SchedulerName
    node: str


@dataclass(frozen=True, slots=True)
class Node:
    """As its scheduler has it now."""

    name: str
    hostname: str = ""
    address: str = ""
    ours: frozenset[Mark] = frozenset()  # made by a federator, which may be the other of a pair
    barred: frozenset[Mark] = frozenset()  # not ours to make, as when someone else has made it
    why_barred: str = ""
    uid: str = ""  # a node that is deleted and joins again has another
    version: str = ""  # a write fails if the node has changed since
    conditions: tuple[str, ...] = ()  # the types of ours
    leftover: bool = False  # it has our annotation, though the cordon that went with it was lifted


class Fault(NamedTuple):
    """One spell of a finding. A finding that ends and opens again keeps its id, and has a new `since`."""

    id: str
    since: float
    about: tuple[str, str, str, str]  # the kind, card, link and code
    unwatched: bool = False  # it is no longer open, and nobody saw it repaired

    @classmethod
    def of(cls, finding: Finding) -> "Fault":
        return cls(finding.id, finding.since, (finding.kind, finding.card, finding.link, finding.code))


@dataclass(frozen=True, slots=True)
class Intent:
    """That federator means a node to be out. This is stored, before the scheduler is called."""

    place: Place
    host: HostKey
    reason: str
    since: float
    faults: tuple[Fault, ...]  # those that are not repaired yet
    uid: str = ""
    done: frozenset[Mark] = frozenset()  # one that goes from the node after this was undone by a person
    undone: frozenset[Mark] = frozenset()
    excused: tuple[Fault, ...] = ()  # those that were known when a person undid it
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class Standing:
    """What the views say of one machine."""

    key: HostKey
    faults: Sequence[Finding] = ()
    objection: str = ""  # why it must not be taken out now
    doubt: str = ""  # why it must not be returned now, though it has no fault
    fit_since: float | None = None
    anonymous_faults: Container[str] = ()  # the ids of those that a push with no credential may have raised
    anonymous_until: float = -math.inf  # until when such a push had a say in the machine


@dataclass(frozen=True, slots=True)
class Situation:
    now: float
    wait: float
    dry_run: bool
    cap: int
    wanted: Mapping[SchedulerName, Sequence[Mark]]  # in the order to make them
    nodes: Mapping[SchedulerName, Mapping[str, Node]]  # of the schedulers that can be read now
    hosts: Mapping[Place, Standing]  # those that are served, and have a fault, a mark or an intent
    intents: Mapping[Place, Intent]
    repaired: Container[str] = ()  # the ids of findings that were seen to end
    paused: str = ""  # why nothing at all may be done
    resting: Container[Place] = ()  # a call for these failed a moment ago


class Step(NamedTuple):
    """One call to a scheduler."""

    place: Place
    mark: Mark
    make: bool  # or remove
    reason: str


class Note(NamedTuple):
    """One for the history."""

    place: Place
    host: HostKey
    result: Result
    message: str


@dataclass(slots=True)
class Plan:
    intents: dict[Place, Intent] = field(default_factory=dict)  # all of them, to be stored before the step
    step: Step | None = None
    notes: list[Note] = field(default_factory=list)
    refusals: list[Note] = field(default_factory=list)  # given again for as long as they stand
    held_back: set[Place] = field(default_factory=set)  # by the cap
    unproven: set[Place] = field(default_factory=set)  # left in service, as their faults rest on anonymous pushes
    stranded: set[Place] = field(default_factory=set)  # out of service until a person returns them
    out: int = 0  # hosts that bear a mark


class ActionError(Exception):
    """The message gives the cause and the remedy."""


class Scheduler(Protocol):
    name: SchedulerName
    wanted: Sequence[Mark]

    @property
    def error(self) -> str:
        """Why it cannot be read, or told of an action."""

    async def run(self) -> None:
        """Its own work, if it has any."""

    async def nodes(self, *, fresh: bool) -> Mapping[str, Node] | None:
        """None while they cannot be read. They are never from before this federator's last write."""

    async def carry_out(self, step: Step, node: Node) -> bool:
        """False if the node has changed since it was read, and so nothing was done. Raises ActionError."""

    async def announce(self, note: Note, node: Node) -> None:
        """Tell the scheduler's own users of an action."""
