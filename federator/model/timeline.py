"""Device time by state, for one host's devices of one model, in a bounded space.

A timeline holds running totals at each moment when the states changed, and the totals between two such points follow by
interpolation. Past `POINTS_KEPT`, the point that matters least is dropped. That leaves the totals at every other point
exact, so only a period that starts next to a dropped point is an estimate.
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.model.findings import Record

POINTS_KEPT = 64


class ByState(NamedTuple):
    """Devices, or device seconds. The stored format has them in this order."""

    healthy: int = 0
    faulty: int = 0
    maintenance: int = 0
    unseen: int = 0
    host_down: int = 0  # 1, or the seconds, while no job could start on the host
    out_of_use: int = 0
    lost_to_faults: int = 0  # all of a faulty host's, whichever of the states above they are in

    @property
    def total(self) -> int:
        return self.healthy + self.faulty + self.maintenance + self.unseen + self.out_of_use


class Spare(NamedTuple):
    """Devices, or device seconds."""

    unallocated: int = 0  # while their host is in service
    known: int = 0  # those of which it is known whether they are allocated


class Points(array):  # type: ignore[type-arg]
    """A time and its totals, again and again. It is never changed once a timeline holds it."""

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "Points":
        """Raises TypeError or OverflowError for what a damaged file may hold."""
        return cls("q", numbers)


class Timeline(Record, frozen=True):
    points: Points
    devices: tuple[int, ...]  # since the last point, such as a `ByState`

    def __post_init__(self) -> None:
        if not self.points or len(self.points) % self._width:
            raise ValueError("not whole points")

    @property
    def _width(self) -> int:
        return 1 + len(self.devices)

    @property
    def start(self) -> int:
        return int(self.points[0])

    @classmethod
    def starting(cls, devices: tuple[int, ...], now: int) -> "Timeline":
        return cls(Points.of([now, *(0 for _ in devices)]), devices)

    def changed(self, devices: tuple[int, ...], now: int) -> "Timeline":
        """The timeline with these states from now on."""
        if devices == self.devices or now <= self.points[-self._width]:
            return Timeline(self.points, devices)
        points = Points.of([*self.points, *self._point_at(now)])
        if len(points) > POINTS_KEPT * self._width:
            _drop_a_point(points, self._width)
        return Timeline(points, devices)

    def seconds(self, since: float, until: float) -> list[int]:
        """The totals between two times, of which the later must not lie in the future."""
        last = self._point_at(until := round(until))
        if since <= self.start and until >= last[0]:
            return last[1:]
        times, *totals = np.vstack([_table(self.points, self._width), last]).T
        return [round(np.interp(until, times, each) - np.interp(since, times, each)) for each in totals]

    def _point_at(self, now: int) -> list[int]:
        time, *totals = self.points[-self._width :]
        elapsed = max(0, now - time)
        return [time + elapsed, *(total + elapsed * rate for total, rate in zip(totals, self.devices, strict=True))]


def _table(points: Points, width: int) -> NDArray[np.float64]:
    return np.array(points, dtype=np.float64).reshape(-1, width)


def _drop_a_point(points: Points, width: int) -> None:
    """Drop the one whose loss is the smallest error, as a share of the period from it until now."""
    table = _table(points, width)
    before, own, after = table[:-2], table[1:-1], table[2:]
    share = (own[:, :1] - before[:, :1]) / (after[:, :1] - before[:, :1])
    errors = np.abs(before + share * (after - before) - own).max(axis=1)
    start = (1 + int(np.argmin(errors / (table[-1, 0] - own[:, 0])))) * width
    del points[start : start + width]
