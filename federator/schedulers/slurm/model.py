"""Slurm's nodes and jobs, as they were last read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from federator.model.jobs import JobId
from federator.model.schedulers import ScheduledJob

# REBOOT_REQUESTED and POWER_DOWN are not among them: such a node runs on until its jobs end.
_OFFLINE_FLAGS = frozenset({"POWERED_DOWN", "POWERING_DOWN", "POWERING_UP", "REBOOT_ISSUED"})
APPENDED = " : "  # comes before what Slurm itself adds to a reason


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
    reason_by: str = ""
    reason_at: int | None = None
    booted: int | None = None

    @property
    def offline(self) -> bool:
        """Whether Slurm has it switched off on purpose, so that no exporter is expected to answer."""
        return self.state == "FUTURE" or not _OFFLINE_FLAGS.isdisjoint(self.flags)


@dataclass(frozen=True, slots=True)
class SlurmJobs:
    running: Mapping[JobId, ScheduledJob] = field(default_factory=dict)
    ended: Mapping[JobId, ScheduledJob] = field(default_factory=dict)  # in the last few minutes
    problems: tuple[str, ...] = ()  # one for each job that could not be read, and so stays as it last was


@dataclass(frozen=True, slots=True)
class SlurmNodes:
    by_name: Mapping[str, SlurmNode] = field(default_factory=dict)
    problems: tuple[str, ...] = ()
