"""The lowest and highest value of some readings in each step of time, for every row of one scope of the table.

The step under way is held as floats, so taking in a batch is one minimum and one maximum. When the step is over, the
whole fleet's values are rounded to small whole numbers at once, and overwrite the oldest step.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.model.charts import STEPS, Band
from federator.model.views import Readings, Rows

_ABSENT = 0


class Scale(NamedTuple):
    """A value is held as its number of units, plus one. One beyond the type's range is held as the nearest in it."""

    unit: float
    dtype: type[np.unsignedinteger[Any]]

    def encode(self, values: NDArray[np.float32]) -> NDArray[Any]:
        codes = np.clip(np.rint(values / self.unit) + 1, 1, np.iinfo(self.dtype).max)
        return np.asarray(np.nan_to_num(codes, nan=_ABSENT), dtype=self.dtype)

    def decode(self, code: int) -> float | None:
        return None if code == _ABSENT else round((code - 1) * self.unit, 2)


SCALES = {
    "temperature": Scale(1, np.uint8),
    "power": Scale(1, np.uint16),
    "utilization": Scale(0.01, np.uint8),
    "sm_active": Scale(0.01, np.uint8),
    "memory_used": Scale(16 * 2**20, np.uint16),
    "clock": Scale(15_000_000, np.uint8),
}


class Peak(NamedTuple):
    row: int
    value: float
    step: int


class Ring:
    def __init__(self, step: int, scales: Mapping[str, Scale] = SCALES) -> None:
        self._scales, self._positions = scales, {name: position for position, name in enumerate(scales)}
        self.step = step  # the one under way
        # Each has the lows at index 0, and the highs at 1. A reading that no device has takes no room in the past.
        self._current = np.full((2, 0, len(self._scales)), np.nan, dtype=np.float32)
        self._past: dict[str, NDArray[Any]] = {}  # then by step modulo STEPS, and by row

    @property
    def nbytes(self) -> int:
        return self._current.nbytes + sum(each.nbytes for each in self._past.values())

    def record(self, table: Readings, rows: Rows) -> None:
        if not len(rows):
            return
        self._make_room(int(rows.max()))
        values, filled = np.full((len(rows), len(self._scales)), np.nan, dtype=np.float32), table.values[rows]
        for column, name in enumerate(table.names):
            if name in self._positions:
                values[:, self._positions[name]] = filled[:, column]
        low, high = self._current
        low[rows], high[rows] = np.fmin(low[rows], values), np.fmax(high[rows], values)

    def move_to(self, step: int) -> None:
        for name, position in self._positions.items():
            current, scale = self._current[:, :, position], self._scales[name]
            if name not in self._past:
                if np.isnan(current).all():
                    continue
                self._past[name] = np.zeros((2, STEPS, current.shape[1]), dtype=scale.dtype)
            self._past[name][:, self.step % STEPS] = scale.encode(current)
            self._past[name][:, np.arange(max(self.step + 1, step - STEPS + 1), step + 1) % STEPS] = _ABSENT
        self._current.fill(np.nan)
        self.step = step

    def clear(self, row: int) -> None:
        if row < self._current.shape[1]:
            self._current[:, row] = np.nan
            for past in self._past.values():
                past[:, :, row] = _ABSENT

    def bands(self, row: int, steps: range) -> dict[str, Band]:
        """Of the readings that have a value in those steps."""
        found = {}
        for name, scale in self._scales.items() if row < self._current.shape[1] else ():
            codes = self._codes(name, steps, slice(row, row + 1))[:, :, 0]
            if codes.any():
                found[name] = Band(*(tuple(map(scale.decode, each)) for each in codes.tolist()))
        return found

    def peaks(self, name: str, steps: range, among: Rows, count: int) -> list[Peak]:
        """The highest first, each at the latest step that reached it."""
        highs = self._codes(name, steps, slice(None))[1]
        among = among[among < highs.shape[1]]
        order = np.argsort(-highs.max(axis=0)[among].astype(np.int32), kind="stable")
        return [
            Peak(row, value, steps[-1 - int(highs[::-1, row].argmax())])
            for row in among[order[:count]].tolist()
            if (value := self._scales[name].decode(int(highs[:, row].max()))) is not None
        ]

    def _codes(self, name: str, steps: range, rows: slice) -> NDArray[Any]:
        current = self._scales[name].encode(self._current[:, rows, self._positions[name]])
        codes = np.zeros((2, len(steps), current.shape[1]), dtype=current.dtype)
        numbers = np.asarray(steps)
        if name in self._past:
            kept = (numbers < self.step) & (numbers > self.step - STEPS)
            codes[:, kept] = self._past[name][:, numbers[kept] % STEPS, rows]
        if self.step in steps:
            codes[:, steps.index(self.step)] = current
        return codes

    def _make_room(self, row: int) -> None:
        if row >= (size := self._current.shape[1]):
            more = row - size + max(64, size // 16)
            self._current = np.pad(self._current, ((0, 0), (0, more), (0, 0)), constant_values=np.nan)
            for name, past in self._past.items():
                self._past[name] = np.pad(past, ((0, 0), (0, 0), (0, more)))
