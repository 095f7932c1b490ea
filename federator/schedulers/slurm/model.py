"""The values that leave this package. Times are seconds since the epoch, by Slurm's clock unless they say otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from federator.model.schedulers import Allocation

# REBOOT_REQUESTED and POWER_DOWN are not among them: such a node runs on until its jobs end.
_OFFLINE_FLAGS = frozenset({"POWERED_DOWN", "POWERING_DOWN", "POWERING_UP", "REBOOT_ISSUED"})


@dataclass(frozen=True, slots=True)
class SlurmNode:
    name: str
    hostname: str = ""
    address: str = ""
    state: str = "IDLE"  # or MIXED, ALLOCATED, DOWN, ERROR, FUTURE or UNKNOWN
    flags: frozenset[str] = frozenset()  # such as DRAIN
    reason: str = ""
    partitions: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    gres: str = ""
    gpus: int = 0
    mig: bool = False  # if so, `gpus` counts slices and not cards

    @property
    def offline(self) -> bool:
        """Whether Slurm has it switched off on purpose, so that no exporter is expected to answer."""
        return self.state == "FUTURE" or not _OFFLINE_FLAGS.isdisjoint(self.flags)


class RunKey(NamedTuple):
    """One run of a job. A requeue, or a job that gets the same number later, has another."""

    number: int  # SLURM_JOB_ID, of which each array task and heterogeneous component has its own
    start: int
    restarts: int


@dataclass(frozen=True, slots=True)
class SlurmJob:
    key: RunKey
    id: str  # as users write it: 4711, 4711_3 for an array task, 4711+1 for a heterogeneous component
    name: str
    user: str
    account: str
    # RUNNING, SUSPENDED or COMPLETING while it holds its nodes. Afterwards Slurm's final state, or REQUEUED, or
    # UNKNOWN if Slurm forgot the job before its end was seen.
    state: str
    allocations: tuple[Allocation, ...]
    end: int | None = None  # for REQUEUED and UNKNOWN, when federator noticed
    failed_node: str = ""  # given from Slurm 23.02 on

    @property
    def start(self) -> int:
        return self.key.start

    @property
    def parent_id(self) -> str:
        """The number that sbatch printed, which all tasks of an array or parts of a heterogeneous job share."""
        return self.id.replace("+", "_").partition("_")[0]


@dataclass(frozen=True, slots=True)
class SlurmJobs:
    running: Mapping[RunKey, SlurmJob] = field(default_factory=dict)
    ended: Mapping[RunKey, SlurmJob] = field(default_factory=dict)  # in the last few minutes
    problems: tuple[str, ...] = ()  # one for each job that could not be read, and so stays as it last was


@dataclass(frozen=True, slots=True)
class SlurmNodes:
    by_name: Mapping[str, SlurmNode] = field(default_factory=dict)
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class SlurmSnapshot:
    """A node or job that has not changed is the same object as in the snapshot before."""

    nodes: Mapping[str, SlurmNode] = field(default_factory=dict)
    running: Mapping[RunKey, SlurmJob] = field(default_factory=dict)
    ended: Mapping[RunKey, SlurmJob] = field(default_factory=dict)
    last_good: float | None = None  # when the jobs were read, by federator's clock; None if they never were
    error: str = ""  # why the last refresh failed. All else is then as it last was.
    problems: tuple[str, ...] = ()  # nodes and jobs that could not be read, in a reply that otherwise could
