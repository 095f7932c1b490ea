"""What the schedulers say of one host."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from federator.formats.verdicts import Subject
from federator.model.schedulers import Owner
from federator.profiles.devices import Workload


class Run(NamedTuple):
    """A scheduler's job on one host."""

    workload: Workload
    number: str  # as an exporter's label gives it
    devices: frozenset[str] | None  # by index; None for all of them
    start: float
    end: float = math.inf
    late: float = 0.0  # for this long after its end, a fault that shows may still be the one that ended it
    failed: bool = False
    trusted_until: float = math.inf  # for a stored run that no snapshot has confirmed: no later fault is blamed on it

    @property
    def is_running(self) -> bool:
        return self.end == math.inf

    @property
    def is_unplaced(self) -> bool:
        """Whether it holds some of the devices now, and it is not known which."""
        return self.is_running and self.devices == frozenset()

    def holds(self, index: str) -> bool:
        return self.devices is None or index in self.devices


class Placement(NamedTuple):
    runs: tuple[Run, ...] = ()  # those that have just ended first
    complete: bool = False  # a device that none of them holds is known to be unallocated
    owners: Mapping[tuple[str, str], Owner] = MappingProxyType({})  # by namespace and pod


NO_PLACEMENT = Placement()


def runs_hit(runs: Sequence[Run], time: float, subject: Subject, *, sudden: bool) -> tuple[Workload, ...]:
    """Return those of one card's runs that a fault first seen at that time belongs to.

    The next job may have started before the exporter shows what killed the last. So a sudden fault belongs to a
    job that has just failed, and not to its successor.
    """
    running = [each for each in runs if each.start <= time < min(each.end, each.trusted_until)]
    just_ended = [each for each in runs if sudden and each.end <= time <= each.end + each.late]
    if failed := [each for each in just_ended if each.failed]:
        first = min(each.end for each in failed)
        running = [*failed, *(each for each in running if each.start < first)]  # these shared the card with it
    # An application's error would have made its job fail.
    return tuple(each.workload for each in running or (() if subject == "application" else just_ended[-1:]))
