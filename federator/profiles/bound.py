"""A profile as bound to a layout. It reads any snapshot of that layout."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from federator.config.profile import Profile
from federator.formats.readings import FIRST_READINGS, READINGS
from federator.profiles.columns import Column, Slot, Values
from federator.profiles.devices import Device

_PROFILING = ("sm_active", "tensor_active", "engine_active")
_BUSY = 0.5
Read = dict[str, Sequence[float | None]]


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

    def by_device(self, name: str, values: Values) -> Sequence[float | None]:
        """A reading that has no parts, for each device."""
        column = self.columns.get(name)
        if column is None:
            return [None] * len(self.devices)
        read = column.read(values)
        if len(read) == len(self.devices):
            return read
        found = {slot.device: value for slot, value in zip(column.slots, read, strict=True)}
        return [found.get(position) for position in range(len(self.devices))]

    def profiling_off(self, values: Values) -> list[int]:
        """The devices that are busy while every profiling field says 0."""
        if not self.profile.profiling_off or self.columns.keys().isdisjoint(("sm_active", "engine_active")):
            return []
        busy = [(n, use) for n, use in enumerate(self.by_device("utilization", values)) if use and use > _BUSY]
        off = [position for position, _ in busy]
        for name in _PROFILING:
            if off and name in self.columns:
                read = self.by_device(name, values)
                off = [position for position in off if not read[position]]
        return off

    def read(self, values: Values) -> Read:
        """Every column, by slot. The zeros of profiling that is off are no readings."""
        read = {name: column.read(values) for name, column in self.columns.items()}
        if any(0 in read.get(name, ()) for name in _PROFILING) and (off := self.profiling_off(values)):
            for name in read.keys() & _PROFILING:
                pairs = zip(self.columns[name].slots, read[name], strict=True)
                read[name] = [None if slot.device in off else value for slot, value in pairs]
        return read

    def unseen_links(self, name: str) -> dict[str, frozenset[int]]:
        """For each kind of link that the profile maps this reading for, such as nvlink, the devices that lack it."""
        slots = self.columns[name].slots if name in self.columns else ()
        kinds = dict.fromkeys(source.part.partition("{")[0] for source in self.profile.readings.get(name, ()))
        every = frozenset(range(len(self.devices)))
        unseen = {kind: every - {slot.device for slot in slots if slot.part.startswith(kind)} for kind in kinds if kind}
        return {kind: devices for kind, devices in unseen.items() if devices}

    def impossible(self, values: Values) -> dict[str, int]:
        """How many values of each reading are blank codes or out of range.

        Most readings that only feed the checks are left out: they repeat a served one, or are blank by design.
        """
        counted = (name for name in self.columns if name in FIRST_READINGS or READINGS[name].family)
        counts = {name: self.columns[name].read(values).count(None) for name in counted}
        return {name: count for name, count in counts.items() if count}
