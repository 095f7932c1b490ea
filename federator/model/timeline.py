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
    """Devices, or device seconds."""

    healthy: int = 0
    faulty: int = 0
    maintenance: int = 0
    unseen: int = 0
    host_down: int = 0  # 1, or the seconds, while any of those devices is not healthy

    def all_unseen(self) -> "ByState":
        devices = self.healthy + self.faulty + self.maintenance + self.unseen
        return ByState(unseen=devices, host_down=int(devices > 0))


_WIDTH = 1 + len(ByState._fields)


class Points(array):  # type: ignore[type-arg]
    """A time and its totals, again and again. It is never changed once a timeline holds it."""

    @classmethod
    def of(cls, numbers: Sequence[int]) -> "Points":
        """Raises ValueError, TypeError or OverflowError for what a damaged file may hold."""
        if not numbers or len(numbers) % _WIDTH:
            raise ValueError("not whole points")
        return cls("q", numbers)


class Timeline(Record, frozen=True):
    points: Points
    devices: ByState  # since the last point

    @classmethod
    def starting(cls, now: int) -> "Timeline":
        return cls(Points.of([now, *ByState()]), ByState())

    def changed(self, devices: ByState, now: int) -> "Timeline":
        """The timeline with these states from now on."""
        if devices == self.devices or now <= self.points[-_WIDTH]:
            return Timeline(self.points, devices)
        points = Points.of([*self.points, *self._point_at(now)])
        if len(points) > POINTS_KEPT * _WIDTH:
            _drop_a_point(points)
        return Timeline(points, devices)

    def seconds(self, since: float, now: int) -> ByState:
        last = self._point_at(now)
        if since <= self.points[0]:
            return ByState(*last[1:])
        times, *totals = np.vstack([_table(self.points), last]).T
        return ByState(*(round(each[-1] - np.interp(since, times, each)) for each in totals))

    def _point_at(self, now: int) -> list[int]:
        time, *totals = self.points[-_WIDTH:]
        elapsed = max(0, now - time)
        return [time + elapsed, *(total + elapsed * rate for total, rate in zip(totals, self.devices, strict=True))]


def _table(points: Points) -> NDArray[np.float64]:
    return np.array(points, dtype=np.float64).reshape(-1, _WIDTH)


def _drop_a_point(points: Points) -> None:
    """Drop the one whose loss is the smallest error, as a share of the period from it until now."""
    table = _table(points)
    before, own, after = table[:-2], table[1:-1], table[2:]
    share = (own[:, :1] - before[:, :1]) / (after[:, :1] - before[:, :1])
    errors = np.abs(before + share * (after - before) - own).max(axis=1)
    start = (1 + int(np.argmin(errors / (table[-1, 0] - own[:, 0])))) * _WIDTH
    del points[start : start + _WIDTH]
