"""Every job's use of its devices, in arrays. Each reading stands for the time until the next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from federator.model.jobs import Usage
from federator.model.views import FleetView, Rows

_COLUMNS = range(5)  # busy time, idle time, utilisation, energy, and whether any power was read


class Seat(NamedTuple):
    """One job on one device."""

    slot: int
    row: int
    sharers: int  # the jobs on the device


class Meter:
    def __init__(self) -> None:
        self._totals = np.zeros((0, len(_COLUMNS)))  # a row for each slot
        self._rates = self._totals.copy()
        self._peaks = np.zeros(0)
        self._free: list[int] = []
        self._by_host: dict[str, bytes] = {}
        self._seats = np.zeros((3, 0), np.int32)
        self._reseated = False
        self._read_at = self._first_look = 0.0
        self._stalled_until: dict[int, float] = {}  # by row: its stalled time up to then has been counted as idle

    def open(self, usage: Usage) -> int:
        """Return a slot for a new job, which has used this much already."""
        if not self._free:
            size, more = len(self._peaks), max(64, len(self._peaks))
            self._totals, self._rates = (np.pad(each, ((0, more), (0, 0))) for each in (self._totals, self._rates))
            self._peaks, self._free = np.pad(self._peaks, (0, more)), list(range(size, size + more))
        slot = self._free.pop()
        self._totals[slot], self._rates[slot], self._peaks[slot] = 0, 0, np.nan
        self.add(slot, usage)
        return slot

    def close(self, slot: int) -> None:
        self._free.append(slot)

    def add(self, slot: int, usage: Usage) -> None:
        energy = usage.energy_joules
        times = usage.busy_seconds, usage.idle_seconds, usage.utilization_seconds
        self._totals[slot] += (*times, energy or 0, energy is not None)
        if usage.peak_memory_bytes is not None:
            self._peaks[slot] = np.fmax(self._peaks[slot], usage.peak_memory_bytes)

    def usage(self, slot: int, allocated: float) -> Usage:
        """Return a job's totals. Its end is noticed late, so any excess is taken off the idle time first."""
        busy, idle, utilization, energy, powered = self._totals[slot].tolist()
        peak, kept = float(self._peaks[slot]), min(busy, allocated)
        utilization *= kept / busy if busy else 1
        memory = None if np.isnan(peak) else peak
        return Usage(allocated, kept, min(idle, allocated - kept), utilization, memory, energy if powered else None)

    def seat(self, host_id: str, seats: Sequence[Seat]) -> None:
        """Replace the seats of one host."""
        if seats:
            self._by_host[host_id] = np.array(seats, np.int32).tobytes()
        else:
            self._by_host.pop(host_id, None)
        self._reseated = True

    def advance(self, now: float) -> None:
        self._totals += self._rates * max(0.0, now - self._read_at)
        self._read_at = now

    def lose_sight(self) -> None:
        """Count nothing from the last reading until the next, since nobody has watched."""
        self._rates[:] = 0

    def read(self, view: FleetView, stalls: Mapping[int, float]) -> None:
        """Take the view's readings as the rates from now on. `stalls` says since when some rows' jobs have hung."""
        if self._reseated:
            self._reseated = False
            self._seats = np.frombuffer(b"".join(self._by_host.values()), np.int32).reshape(-1, 3).T
        slots, rows, sharers = self._seats
        use, memory, power = (view.readings["device"].column(n)[rows] for n in ("utilization", "memory_used", "power"))
        threshold = view.config.idle.utilization_below
        self._first_look = self._first_look or view.time
        if stalls:
            waiting = np.isin(rows, list(stalls)) & (use >= threshold)
            self._count_new_stalls(stalls, slots[waiting], rows[waiting], view.time)
            use = np.where(waiting, 0, use)
        rates = use >= threshold, use < threshold, np.nan_to_num(use), np.nan_to_num(power) / sharers, ~np.isnan(power)
        for column, rate in zip(_COLUMNS, rates, strict=True):
            self._rates[:, column] = np.bincount(slots, rate, len(self._peaks))
        if (higher := ~(memory <= self._peaks[slots]) & ~np.isnan(memory)).any():
            np.fmax.at(self._peaks, slots[higher], memory[higher])

    def _count_new_stalls(self, stalls: Mapping[int, float], slots: Rows, rows: Rows, now: float) -> None:
        """Move a new stall's time so far from busy to idle, since a stall is known late."""
        for slot, row in zip(slots.tolist(), rows.tolist(), strict=True):
            # One that began before the first look was counted before a restart.
            if self._stalled_until.get(row, 0) < stalls[row] >= self._first_look:
                moved = min(now - stalls[row], self._totals[slot, 0])
                self._totals[slot, :3] = np.maximum(self._totals[slot, :3] + (-moved, moved, -moved), 0)
        self._stalled_until.update(dict.fromkeys(stalls, now))
