"""What a scheduler says of its nodes and jobs, in terms that fit any scheduler. Times are Unix seconds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from federator.model.actions import Mark
from federator.model.jobs import JobId, are_in_range
from federator.model.nodes import Outage

_LONGEST_ID = 64


@dataclass(frozen=True, slots=True)
class SchedulerNode:
    name: str
    hostname: str = ""
    address: str = ""
    devices: int = 0  # its accelerators, if the scheduler counts them
    sliced: bool = False  # `devices` counts slices of cards, as under MIG
    offline: bool = False  # it is switched off on purpose, so no exporter is expected to answer
    ours: frozenset[Mark] = frozenset()  # made by a federator, which may be the other of a pair
    barred: frozenset[Mark] = frozenset()  # not ours to make, as when someone else has made it
    why_barred: str = ""
    uid: str = ""  # a node that is deleted and joins again has another
    outage: Outage | None = None
    why_stuck: str = ""  # why it would stay out even with none of our marks
    unresponsive: bool = False
    booted: float | None = None
    partitions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class NodeList:
    """One scheduler's nodes, as they were just read."""

    scheduler: str
    nodes: Mapping[str, SchedulerNode] | None  # None while they cannot be read
    discovered: Mapping[int, str] = field(default_factory=dict)  # by a target's key, the node that it was found as
    error: str = ""  # why not, unless that is reported with the jobs or the actions


class Allocation(NamedTuple):
    """What a job holds on one node."""

    node: str
    devices: tuple[int, ...] = ()  # the scheduler's indexes; empty for slices, and where it only counts devices
    device_count: int = 0  # also where their indexes are not known
    shared: bool = False  # other jobs may be on the same devices
    whole_node: bool = False  # it alone has every device, so the order of the indexes does not matter


@dataclass(frozen=True, slots=True)
class ScheduledJob:
    """One run of a job, with times by its scheduler's clock. Making one raises ValueError if it cannot be true."""

    key: JobId
    id: str  # as users write it, such as 4711_3
    name: str
    user: str
    account: str
    # RUNNING, SUSPENDED or COMPLETING while it holds its nodes. Afterwards a final state such as COMPLETED, FAILED,
    # NODE_FAIL or REQUEUED, or UNKNOWN if the scheduler forgot the job before its end was seen.
    state: str
    allocations: tuple[Allocation, ...]
    end: int | None = None  # for REQUEUED and UNKNOWN, when federator noticed
    failed_node: str = ""
    group: str = ""  # the id that it shares with others, such as the tasks of one array

    def __post_init__(self) -> None:
        key = self.key
        if not are_in_range(key.start, self.end):
            raise ValueError("its start or its end is not between the years 1970 and 2106")
        if not are_in_range(key.restarts, key.number if isinstance(key.number, int) else None):
            raise ValueError("its number or its count of restarts is out of range")
        if len(self.id) > _LONGEST_ID:
            raise ValueError(f"its id is longer than the limit of {_LONGEST_ID} characters")
        if not are_in_range(*(each.device_count for each in self.allocations)):
            raise ValueError("its count of devices is out of range")


class Owner(NamedTuple):
    """The object that a pod belongs to, such as a JobSet."""

    kind: str
    name: str
    namespace: str  # empty for a kind that has none
    uid: str

    @property
    def job(self) -> JobId:
        return JobId("owner", self.uid)


@dataclass(frozen=True, slots=True)
class SchedulerSnapshot:
    """All that one scheduler last said. A job that has not changed is the same object as in the snapshot before."""

    nodes: Mapping[str, SchedulerNode] = field(default_factory=dict)
    running: Mapping[JobId, ScheduledJob] = field(default_factory=dict)
    ended: Mapping[JobId, ScheduledJob] = field(default_factory=dict)  # in the last few minutes
    last_good: float | None = None  # when the jobs were read, by the system's clock; None if they never were
    error: str = ""  # why the last refresh failed. All else is then as it last was.
    problems: tuple[str, ...] = ()  # nodes and jobs that could not be read, in a reply that otherwise could
    owners: Mapping[tuple[str, str], Owner] = field(default_factory=dict)  # by namespace and pod
    nodes_are_old: bool = False  # they could not be read this time
    nodes_error: str = ""  # why, where that is not `error`
    # The runner fills in the rest.
    scheduler: str = ""
    discovered: Mapping[int, str] = field(default_factory=dict)  # by a target's key, the node that it was found as
    clock_ahead: float = 0.0  # what to add to the times above, to put them on federator's time base

    @property
    def node_list(self) -> NodeList:
        return NodeList(self.scheduler, None if self.nodes_are_old else self.nodes, self.discovered, self.nodes_error)
