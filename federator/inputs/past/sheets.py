"""Put one target's series back together as its scrapes, from raw samples or from one sample a step."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.inputs.past.series import LabelSet, Origin, Series
from federator.profiles.extraction import Floats

Flags = NDArray[np.bool_]

_SLOWEST_COLLECTOR = 310.0  # seconds


class Sheet(NamedTuple):
    """Some of a target's scrapes."""

    origin: Origin
    rows: Sequence[tuple[str, LabelSet]]  # each series' metric and labels
    times: Floats
    values: Floats  # a row for each series and a column for each time; NaN where the scrape lacked it
    failed: Floats  # the times of the scrapes that failed
    blank: Floats  # and of those that had none of the series
    interval: float | None = None  # if it shows
    step: float = 0.0  # of a coarse read. A scrape may have been up to so much earlier than its time.


class Grid(NamedTuple):
    """The times of a coarse read. A step's value is its last sample."""

    first: float
    step: float
    size: int

    @property
    def times(self) -> Floats:
        return self.first + self.step * np.arange(self.size, dtype=float)

    def lay_out(self, series: Sequence[Series]) -> Floats:
        values = np.full((len(series), self.size), np.nan)
        if series:
            rows = np.repeat(np.arange(len(series)), [len(each.times) for each in series])
            columns = np.rint((np.concatenate([each.times for each in series]) - self.first) / self.step).astype(int)
            inside = (columns >= 0) & (columns < self.size)
            values[rows[inside], columns[inside]] = np.concatenate([each.values for each in series])[inside]
        return values


class _Subjects:
    """Groups series that differ only in their workload."""

    def __init__(self, series: Sequence[Series]) -> None:
        numbers: dict[object, int] = {}
        self.of = np.array([numbers.setdefault((each.metric, each.of.subject), len(numbers)) for each in series], int)
        self._order = self.of.argsort(kind="stable")
        self._starts = np.searchsorted(self.of[self._order], np.arange(len(numbers)))

    def combine(self, how: np.ufunc, values: NDArray[np.generic]) -> NDArray[np.float64]:
        combined: Floats = how.reduceat(values[self._order], self._starts, axis=0)
        return combined


class Coarse:
    """One target's series, at one value a step."""

    def __init__(self, series: Sequence[Series], counts: Sequence[Series], grid: Grid) -> None:
        """`counts` are of the samples in each step, for some of the series."""
        self._series = series
        self._counts = counts
        self._grid = grid
        self._values = grid.lay_out(series)
        self._samples = grid.lay_out(counts)
        self._subjects = _Subjects(series)

    def eventful(self, watched: Collection[str], changes: Sequence[Series]) -> Flags:
        """The steps that one value cannot stand for, and the one before each.

        In those a series comes or goes, a watched value changes, or a card has more or fewer samples than before.
        A new workload alone is no event. `changes` are those that the store has counted within each step.
        """
        values, grid, counts = self._values, self._grid, self._counts
        is_watched = np.array([each.metric in watched for each in self._series])
        shown = np.where(is_watched[:, None] | np.isnan(values), values, 0)
        differs: Flags = np.nansum(grid.lay_out(changes), axis=0) > 0
        for how in (np.fmax, np.fmin):
            level = self._subjects.combine(how, shown)
            level[np.isnan(level)] = -np.inf
            differs[1:] |= (level[:, 1:] != level[:, :-1]).any(axis=0)
        if counts:
            jumps = np.abs(np.diff(_Subjects(counts).combine(np.add, np.nan_to_num(self._samples))))
            # Where the scrape interval does not divide the step, the count goes up and down by one all the time.
            is_steady = (jumps == 1).mean(axis=1, keepdims=True) < 0.2
            differs[1:] |= (jumps >= np.where(is_steady, 1, 2)).any(axis=0)
        differs[:-1] |= differs[1:].copy()
        return differs

    def _one_workload_a_step(self) -> Floats:
        """The values, less those of a workload that has left within the step, or had the card for little of it."""
        values, subjects = self._values, self._subjects
        goes_on = ~np.isnan(values)
        goes_on[:, :-1] &= goes_on[:, 1:].copy()
        has_successor = subjects.combine(np.logical_or, goes_on)[subjects.of].astype(bool)
        values = np.where(has_successor & ~goes_on, np.nan, values)
        counted = {each.of: row for each, row in zip(self._counts, self._samples, strict=True)}
        unknown = np.full(self._grid.size, np.nan)
        samples = np.where(np.isnan(values), np.nan, [counted.get(each.of, unknown) for each in self._series])
        return np.where(2 * samples < subjects.combine(np.fmax, samples)[subjects.of], np.nan, values)

    def sheets(self, runs: Iterable[slice]) -> Iterator[Sheet]:
        """The scrapes that end these steps."""
        values, times = self._one_workload_a_step(), self._grid.times
        is_up = np.array([each.metric == "up" for each in self._series])
        up, values = np.fmax.reduce(values[is_up], axis=0, initial=np.nan), values[~is_up]
        rows, is_empty = [each[:2] for each in self._series if each.metric != "up"], np.isnan(values).all(axis=0)
        for run in runs:
            failed, blank = (times[run][is_empty[run] & each] for each in (up[run] == 0, up[run] > 0))
            yield Sheet(
                self._series[0].of.origin, rows, times[run], values[:, run], failed, blank, step=self._grid.step
            )


def of_raw(series: Sequence[Series], start: float, end: float, usual: float) -> Sheet:
    """The scrapes after `start`, up to `end`. The series should reach a little further on both sides.

    Samples of one scrape may differ in time, as those of replicas and of slow collectors do. So each sample stands
    until the next of its series is due.
    """
    own, ups = [each for each in series if each.metric != "up"], [each for each in series if each.metric == "up"]
    measured = interval_of(each.times for each in own or ups)
    interval = measured or usual
    every = np.unique(np.concatenate([each.times for each in own])) if own else np.zeros(0)
    pages = every[np.diff(every // (interval / 2), append=np.inf) > 0]
    alike: dict[object, list[Floats]] = {}
    for each in own:
        alike.setdefault((each.metric, each.of.subject), []).append(each.times)
    values = np.empty((len(own), len(pages)))
    for row, each in zip(values, own, strict=True):
        is_whole = np.array_equal(each.times, pages)
        row[:] = each.values if is_whole else _held(each, pages, _due(alike[each.metric, each.of.subject], interval))
    answered, silent = (_times_of(ups, up=flag) for flag in (True, False))
    # Another replica may have reached the target, and an exporter may date its samples itself.
    failed = _far_from(silent, np.union1d(pages, answered), 0.9 * interval)
    blank = _far_from(answered, pages, 1.5 * interval)
    inside = (pages > start) & (pages <= end)
    failed, blank = (each[(each > start) & (each <= end)] for each in (failed, blank))
    return Sheet(
        series[0].of.origin, [each[:2] for each in own], pages[inside], values[:, inside], failed, blank, measured
    )


def interval_of(series: Iterable[Floats]) -> float | None:
    """The usual time between two samples, from the times of some series."""
    gaps = np.concatenate([np.zeros(0), *map(np.diff, series)])
    return max(0.1, round(float(np.median(gaps)), 1)) if len(gaps) else None


def _due(times: Sequence[Floats], interval: float) -> float:
    """How often a reading comes. Its series of all workloads count, or one between jobs would pass for a slow one."""
    gaps = np.diff(np.unique(np.concatenate(times)))
    return max(interval, gaps.min()) if len(gaps) > 1 and gaps.min() <= _SLOWEST_COLLECTOR else interval


def _held(series: Series, pages: Floats, due: float) -> Floats:
    gaps = np.diff(series.times, append=np.inf)
    last = np.searchsorted(series.times, pages, "right") - 1
    stands = (last >= 0) & ((pages - series.times[last] < 0.9 * due) | (gaps[last] < 1.5 * due))
    return np.where(stands, series.values[last], np.nan)


def _times_of(ups: Sequence[Series], *, up: bool) -> Floats:
    return np.unique(np.concatenate([np.zeros(0), *(each.times[(each.values > 0) == up] for each in ups)]))


def _far_from(times: Floats, others: Floats, distance: float) -> Floats:
    is_near = np.searchsorted(others, times - distance, "right") < np.searchsorted(others, times + distance)
    return times[~is_near]
