"""A profile as bound to a layout. It reads any snapshot of that layout."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from federator.config.profile import Profile
from federator.formats.readings import FIRST_READINGS
from federator.profiles.columns import Column, Slot, Values
from federator.profiles.devices import Device, Workload
from federator.profiles.extraction import extract, plan_for


class JobCell(NamedTuple):
    """A row whose value is the id of the job on a device, or on a slice of it."""

    device: int
    slice: str
    family: int
    row: int


class Origin(NamedTuple):
    """A target of another scraper, whose series a page holds."""

    job: str
    instance: str


@dataclass(frozen=True, slots=True, eq=False)
class BoundProfile:
    """What one page shows of one host."""

    profile: Profile
    host: str
    devices: tuple[Device, ...]
    columns: Mapping[str, Column]
    peers: Mapping[Slot, tuple[str, str]]  # the switch and port at the end of a link
    tells_allocation: bool
    claimed_only: bool  # the page may be leaving out devices that nobody has claimed
    moving: Callable[[Values], object]  # the values that stand still when the exporter is frozen
    warnings: tuple[str, ...] = ()  # why readings that are on the page were left out
    withheld: frozenset[str] = frozenset()  # those readings
    job_cells: tuple[JobCell, ...] = ()
    origin: Origin | None = None  # on a page of many hosts

    def shows_same_devices(self, other: "BoundProfile") -> bool:
        """Whether the two read the same cells of the same devices, whatever runs on those."""

        def facts(each: BoundProfile) -> object:
            devices = [device._replace(workloads=()) for device in each.devices]
            return each.profile, each.host, each.origin, each.tells_allocation, each.claimed_only, devices

        return self.columns is other.columns and facts(self) == facts(other)

    def with_jobs(self, values: Values) -> "BoundProfile":
        """With the jobs that these values name, which can change while the layout does not. Itself if none has."""
        if not self.job_cells:
            return self
        jobs: dict[int, set[Workload]] = {cell.device: set() for cell in self.job_cells}
        for cell in self.job_cells:
            number = float(values[cell.family].split()[cell.row])
            if number.is_integer() and 0 < number < 2**53:
                jobs[cell.device].add(Workload("", "", "", str(int(number)), cell.slice))
        devices = tuple(
            device._replace(workloads=tuple(sorted(jobs[position]))) if position in jobs else device
            for position, device in enumerate(self.devices)
        )
        return self if devices == self.devices else replace(self, devices=devices)

    def read(self, values: Values, *, false_zeros: bool = False) -> dict[str, list[float | None]]:
        """Every column, by slot. None is a blank code, an impossible reading, or a zero of profiling that is off."""
        if not self.columns:
            return {}
        outputs = extract([(plan_for(self.profile, self.columns.values(), values), values)], false_zeros=false_zeros)
        found = (None if math.isnan(value) else value for value in outputs[0].tolist())
        return {name: list(islice(found, len(column.slots))) for name, column in self.columns.items()}

    def profiling_off(self, values: Values) -> set[int]:
        """The devices that are busy while every profiling field says 0."""
        hidden, shown = self.read(values), self.read(values, false_zeros=True)
        cells = (zip(column.slots, hidden[name], shown[name], strict=True) for name, column in self.columns.items())
        return {slot.device for each in cells for slot, one, other in each if one != other}

    def unseen_links(self, name: str) -> dict[str, frozenset[int]]:
        """For each kind of link that the profile maps this reading for, such as nvlink, the devices that lack it."""
        slots = self.columns[name].slots if name in self.columns else ()
        kinds = dict.fromkeys(source.link_kind for source in self.profile.readings.get(name, ()))
        every = frozenset(range(len(self.devices)))
        unseen = {kind: every - {slot.device for slot in slots if slot.part.startswith(kind)} for kind in kinds if kind}
        return {kind: devices for kind, devices in unseen.items() if devices}

    def impossible(self, values: Values) -> dict[str, int]:
        """How many values of each reading are blank codes or out of range.

        Most readings that only feed the checks are left out: they repeat a served one, or are blank by design.
        """
        read = self.read(values, false_zeros=True)
        counts = {
            n: read[n].count(None) for n, each in self.columns.items() if n in FIRST_READINGS or each.reading.family
        }
        return {name: count for name, count in counts.items() if count}
