"""What a scheduler says of its nodes and jobs, in terms that fit any scheduler."""

from dataclasses import dataclass
from typing import NamedTuple

from federator.model.actions import Mark


class Owner(NamedTuple):
    """The Kubernetes object that a pod belongs to, such as a JobSet."""

    kind: str
    name: str
    namespace: str  # empty for a kind that has none
    uid: str


class Allocation(NamedTuple):
    """What a job holds on one node."""

    node: str
    devices: tuple[int, ...] = ()  # Slurm's indexes. Empty under MIG, and where Slurm only counts devices.
    device_count: int = 0  # also where their indexes are not known
    shared: bool = False  # through shards or MPS, so other jobs may be on the same devices
    whole_node: bool = False  # it alone has every device, so the order of the indexes does not matter


@dataclass(frozen=True, slots=True)
class SchedulerNode:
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
