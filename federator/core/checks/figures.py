"""The figures that conditions compare, for many rows at once: a reading, a ratio, a rate, or a share of its peers'."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.check import HIGHEST, Check, Test
from federator.core.checks.results import NewBaselines
from federator.core.checks.tuning import GROUP, Tunings
from federator.core.readings.filling import READ_AT
from federator.core.readings.table import Block
from federator.formats.readings import DEVICE_FACTS
from federator.model.views import Rows
from federator.profiles.extraction import Floats

Flags = NDArray[np.bool_]
_NO_VALUE = -1e300
_EXCUSED = "excused"


class Memory(NamedTuple):
    """A key of the table's state that is worked out again from the host's record, whenever it is emptied."""

    what: str
    reading: str


def usual_key(test: Test) -> Hashable:
    return "usual", test


def rate_key(test: Test) -> Hashable:
    return "rate", test.reading, test.per


class Figures:
    """Some rows of one block, as they are now."""

    def __init__(self, block: Block, rows: Rows | None, tunings: Tunings, baselines: NewBaselines) -> None:
        """With no `rows` it has all of them. Those are not copied, so it must be used before the block changes."""
        self.block = block
        self.rows = np.arange(len(block.values), dtype=np.int32) if rows is None else rows
        self._values = block.values.T if rows is None else block.values[rows].T.copy()
        self._tunings = tunings
        self._baselines = baselines
        self._worked_out: dict[Hashable, Floats] = {}

    def has(self, name: str) -> bool:
        return name in self.block.columns or name in DEVICE_FACTS

    def reading(self, name: str) -> Floats:
        if name in self.block.columns:
            values: Floats = self._values[self.block.columns[name]]
            return values
        return self.block.state(name)[self.rows] if name in DEVICE_FACTS else np.full(len(self.rows), np.nan)

    def changed(self, name: str, purpose: str = "steps") -> Iterator[tuple[int, float | None]]:
        """The rows whose value is not the one last seen for this purpose, each with its value."""
        if name in self.block.columns:
            seen, values = self.block.state(Memory(purpose, name)), np.fmax(self.reading(name), _NO_VALUE)
            if (differs := values != seen[self.rows]).any():
                seen[self.rows] = values
                for row, value in zip(self.rows[differs].tolist(), values[differs].tolist(), strict=True):
                    yield row, None if value == _NO_VALUE else value

    def figure(self, test: Test) -> Floats:
        values = self.reading(test.reading)
        if test.per:
            return self._rate(test, test.per)
        if test.siblings:
            return values - self.reference(test)
        if test.differs or not (test.over or test.peers):
            return values
        return values / self.reference(test)

    def reference(self, test: Test) -> Floats:
        """What the reading is measured against."""
        if test.compares:
            return self.block.state(usual_key(test))[self.rows]
        return self._highest(test.reading) if test.over == HIGHEST else self.reading(test.over)

    def bound(self, name: str, check: Check, bound: float | str) -> Floats | float:
        if not isinstance(bound, str):
            return bound
        setting, configured = check.settings[bound], self._tunings.configured(name, bound)
        default: Floats | float = setting.default
        if setting.reading in self.block.columns:
            default = np.where(np.isnan(own := self.reading(setting.reading)), setting.default, own)
        if len(configured) == 1:
            return default if np.isnan(configured[0]) else float(configured[0])
        given = configured[self.block.state(GROUP, 0, np.int32)[self.rows]]
        return np.where(np.isnan(given), default, given)

    def holds(self, name: str, check: Check, test: Test) -> Flags:
        """False where a reading is missing."""
        figure = self.figure(test)
        if test.above is not None:
            return figure > self.bound(name, check, test.above)
        if test.below is not None:
            return figure < self.bound(name, check, test.below)
        if test.differs:
            return np.greater(np.abs(figure - self.reference(test)), 0)
        if test.mask:
            return (np.fmax(figure, 0).astype(np.int64) & test.mask).astype(bool)
        return np.asarray((figure[:, None] == test.is_).any(axis=1))

    def excused(self, name: str, holds: Flags, excuse: Flags) -> Flags:
        """The rows in which an excuse has held at some time since their condition, on this reading, began to."""
        state, rows = self.block.state(Memory(_EXCUSED, name)), self.rows
        for row in rows[np.isnan(state[rows])].tolist():
            state[row] = self._baselines.of(self.block.owners[row], self.block.places[row], name, _EXCUSED) or 0
        before = state[rows] > 0
        after: Flags = np.where(np.isnan(self.reading(name)), before, holds & (before | excuse))
        for row, value in zip(rows[after != before].tolist(), after[after != before].tolist(), strict=True):
            self._baselines.set(self.block.owners[row], self.block.places[row], name, _EXCUSED, float(value))
        state[rows] = after
        return after

    def _highest(self, name: str) -> Floats:
        highest, values = self.block.state(Memory(HIGHEST, name)), self.reading(name)
        if (new := ~(values <= highest[self.rows]) & ~np.isnan(values)).any():
            for row, value in zip(self.rows[new].tolist(), values[new].tolist(), strict=True):
                host, place = self.block.owners[row], self.block.places[row]
                if value > (known := self._baselines.of(host, place, name) or 0):
                    self._baselines.set(host, place, name, "", value)
                highest[row] = max(value, known)
        return highest[self.rows]

    def _rate(self, test: Test, period: float) -> Floats:
        """The rise in the last whole period, or in the one under way if that is already more."""
        if (key := rate_key(test)) in self._worked_out:
            return self._worked_out[key]
        block, rows, values = self.block, self.rows, self.reading(test.reading)
        first, began, last = (block.state((key, what)) for what in ("first", "began", "last"))
        origins, origin = block.origins[rows, block.columns[test.reading]], block.state((key, "origin"), 0, np.uint16)
        # By each row's own page, since a host's exporters may be scraped at different intervals.
        read_at = block.state(READ_AT)[rows]
        elapsed, rise = read_at - began[rows], values - first[rows]
        known = ~np.isnan(values)
        afresh = known & ~((rise >= 0) & (elapsed >= 0) & (origins == origin[rows]))  # a first count, or a reset
        rate = np.where(afresh, np.nan, rise * period / np.maximum(elapsed, period))
        if (turned := known & (afresh | (elapsed >= period))).any():
            over = rows[turned]
            first[over], began[over], last[over], origin[over] = (
                values[turned],
                read_at[turned],
                rate[turned],
                origins[turned],
            )
        self._worked_out[key] = np.where(known, np.fmax(rate, last[rows]), np.nan)
        return self._worked_out[key]
