"""Device time by state, for one host's devices of one model, in a bounded space.

A timeline holds running totals at each moment when the states changed, and the totals between two such points follow by
interpolation. Past `POINTS_KEPT`, the point that matters least is dropped. That leaves the totals at every other point
exact, so only a period that starts next to a dropped point is an estimate.
"""

from array import array
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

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


def _as_points(numbers: Any) -> "array[int]":
    if not (isinstance(numbers, list) and numbers and len(numbers) % _WIDTH == 0):
        raise ValueError("not whole points")
    try:
        return array("q", numbers)
    except (TypeError, OverflowError):
        raise ValueError("not whole numbers") from None


@dataclass(slots=True)
class Timeline:
    """These fields are the stored format."""

    points: Annotated[Any, PlainValidator(_as_points), PlainSerializer(list)]  # a time and its totals, again and again
    devices: ByState  # since the last point

    @classmethod
    def starting(cls, now: int) -> "Timeline":
        return cls(array("q", [now, *ByState()]), ByState())

    def change(self, devices: ByState, now: int) -> bool:
        """Says whether anything changed. A clock that was set back stands still until it has caught up."""
        if devices == self.devices:
            return False
        if now > self.points[-_WIDTH]:
            self.points.extend(self._point_at(now))
            if len(self.points) > POINTS_KEPT * _WIDTH:
                self._drop_a_point()
        self.devices = devices
        return True

    def seconds(self, since: float, now: int) -> ByState:
        last = self._point_at(now)
        if since <= self.points[0]:
            return ByState(*last[1:])
        times, *totals = np.vstack([self._table(), last]).T
        return ByState(*(round(each[-1] - np.interp(since, times, each)) for each in totals))

    def _point_at(self, now: int) -> list[int]:
        time, *totals = self.points[-_WIDTH:]
        elapsed = max(0, now - time)
        return [time + elapsed, *(total + elapsed * rate for total, rate in zip(totals, self.devices, strict=True))]

    def _table(self) -> NDArray[np.float64]:
        return np.array(self.points, dtype=np.float64).reshape(-1, _WIDTH)

    def _drop_a_point(self) -> None:
        """The one whose loss is the smallest error, as a share of the period from it until now."""
        table = self._table()
        before, own, after = table[:-2], table[1:-1], table[2:]
        share = (own[:, :1] - before[:, :1]) / (after[:, :1] - before[:, :1])
        errors = np.abs(before + share * (after - before) - own).max(axis=1)
        start = (1 + int(np.argmin(errors / (table[-1, 0] - own[:, 0])))) * _WIDTH
        del self.points[start : start + _WIDTH]
