"""Work out every reading of many like pages at once.

A `Formula` says how a reading follows from a page's cells. An `Extractor` holds all of a page's formulas as arrays, so
the cost in Python is the same for one page and for a hundred. `tests/profiles/test_extraction.py` has the same rules
written plainly.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.config.profile import Profile, Source
from federator.formats.floats import parse_floats
from federator.formats.readings import Reading
from federator.formats.verdicts import needs_repair
from federator.profiles.columns import Column, Slot, Values, takes_worst

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

PROFILING = ("sm_active", "tensor_active", "engine_active")
BUSY = 0.5  # the utilisation above which profiling fields cannot all truly be 0


class Output(NamedTuple):
    """One value that an extractor gives, and how. It says nothing of where the cells are, so like hosts share it."""

    name: str
    reading: Reading
    slot: Slot
    source: Source
    signature: str
    terms: tuple[tuple[tuple[int, float], ...], ...]  # for each share of each term, its count of cells and its weight


def _positions(flags: Iterable[object]) -> Positions:
    return np.flatnonzero(np.array([bool(flag) for flag in flags], dtype=bool))


def _edits_values(source: Source) -> bool:
    return bool(source.blank or source.zero or source.or_percent or source.packed) or source.map is not None


def _starts(sizes: Sequence[int]) -> Positions:
    return np.array([0, *accumulate(sizes)][:-1], dtype=np.intp)


class Extractor:
    def __init__(self, profile: Profile, outputs: tuple[Output, ...]) -> None:
        self.profile = profile
        self.outputs = outputs
        terms = [(each, term) for each in outputs for term in each.terms]
        shares = [(each, *share) for each, term in terms for share in term]
        cells = [each for each, count, _ in shares for _ in range(count)]

        self._cell_scale = np.array([each.source.scale for each in cells])
        # A negative term could cancel another out.
        self._cell_low = np.array([each.reading.low if len(each.terms) == 1 else 0 for each in cells])
        self._cell_high = np.array([each.reading.high for each in cells])
        self._blank = np.array(profile.blank)
        special = dict.fromkeys(each.source for each in outputs if _edits_values(each.source))
        self._special = [(source, _positions(each.source is source for each in cells)) for source in special]

        self._share_starts = _starts([count for _, count, _ in shares])
        contested: dict[Reading, list[int]] = {}
        for number, (each, count, _) in enumerate(shares):
            if count > 1 and takes_worst(each.reading, each.source) and each.reading.worst != "highest":
                contested.setdefault(each.reading, []).append(number)
        self._contested = []  # for each reading: those shares, their cells, and where each share starts among those
        for reading, numbers in contested.items():
            runs = [self._share_starts[number] + np.arange(shares[number][1]) for number in numbers]
            self._contested.append((reading, np.array(numbers), np.concatenate(runs), _starts(list(map(len, runs)))))
        self._row_means = _positions(each.source.rows == "mean" for each, _, _ in shares)
        self._term_starts = _starts([len(term) for _, term in terms])
        ways = [each.source.slices or each.reading.slices for each, _ in terms]
        self._slice_totals = _positions(way != "max" for way in ways)
        weights = [
            weight / sum(other for _, other in term) if way == "mean" else 1
            for (_, term), way in zip(terms, ways, strict=True)
            for _, weight in term
        ]
        self._weights = np.array(weights, dtype=float)
        self._output_starts = _starts([len(each.terms) for each in outputs])

        self._scale = np.array([each.source.scale for each in outputs])
        self._low = np.array([each.reading.low for each in outputs])
        self._high = np.array([each.reading.high * (1 + 1e-12) for each in outputs])
        self._inexact = _positions(
            each.source.scale % 1 or each.source.or_percent or each.terms != (((1, 1),),) for each in outputs
        )
        self._constants = _positions(each.source.value is not None for each in outputs)
        self._constant_values = np.array([outputs[at].source.value for at in self._constants], dtype=float)
        self._busy, self._profiling = self._profiling_positions()
        self._alarms = self._alarm_positions() if profile.disabled_by_any_code else []
        codes = {code: profile.error_codes.describe(code) for code in profile.error_codes.listed if self._alarms}
        self._mild = [code for code, each in codes.items() if not needs_repair(each.action)]

    def _alarm_positions(self) -> list[tuple[int, list[int]]]:
        """For each device that has both: where its `disabled` is, and where its active codes are."""
        active: dict[int, list[int]] = {}
        for number, each in enumerate(self.outputs):
            if each.name == "error_active":
                active.setdefault(each.slot.device, []).append(number)
        flags = ((number, each.slot.device) for number, each in enumerate(self.outputs) if each.name == "disabled")
        return [(number, active[device]) for number, device in flags if device in active]

    def _profiling_positions(self) -> tuple[Positions, Positions]:
        """For each device whose zeros may be false: where its utilisation is, and where each profiling reading."""
        at = {(each.name, each.slot.device): number for number, each in enumerate(self.outputs)}
        busy, profiling = [], []
        for (name, device), number in at.items() if self.profile.profiling_off else ():
            if name == "utilization" and (("sm_active", device) in at or ("engine_active", device) in at):
                own = [at[each, device] for each in PROFILING if (each, device) in at]
                busy.append(number)
                profiling.append((own * len(PROFILING))[: len(PROFILING)])
        return np.array(busy, dtype=np.intp), np.array(profiling, dtype=np.intp).reshape(-1, len(PROFILING))

    def evaluate(self, cells: Floats, *, false_zeros: bool) -> Floats:
        """From a row of cells for each page to a row of outputs, in base units. It writes over `cells`.

        NaN stands for a blank code or an impossible reading, and unless `false_zeros`, for profiling that is off.
        """
        with np.errstate(all="ignore"):
            values: Floats = self._combine(self._clean(cells)) * self._scale + 0.0
            values[:, self._inexact] = _to_15_digits(values[:, self._inexact])
            values[(values < self._low) | (values > self._high)] = np.nan
        values[:, self._constants] = self._constant_values
        for flag, active in self._alarms:
            if (codes := values[:, active]).any():
                mild = np.isin(codes, self._mild)
                values[mild.any(axis=1) & (mild | (codes == 0)).all(axis=1) & (values[:, flag] > 0), flag] = 0
        if len(self._busy) and not false_zeros:
            off = (values[:, self._busy] > BUSY) & ~(values[:, self._profiling] > 0).any(axis=2)
            pages, devices = np.nonzero(off)
            values[pages[:, None], self._profiling[devices]] = np.nan
        return values

    def _clean(self, cells: Floats) -> Floats:
        for blank in self._blank:
            cells[cells == blank] = np.nan
        for source, positions in self._special:
            raw = cells[:, positions]
            for blank in source.blank:
                raw[raw == blank] = np.nan
            for zero in source.zero:
                raw[raw == zero] = 0
            if source.packed:
                raw = _unpacked(raw)
            if source.or_percent:
                raw = np.where(raw > 1, raw / 100, raw)
            if source.map is not None:
                mapped = np.full_like(raw, np.nan)
                for key, value in source.map.items():
                    mapped[raw == key] = value
                raw = mapped
            cells[:, positions] = raw
        scaled = cells * self._cell_scale
        cells[(scaled < self._cell_low) | (scaled > self._cell_high)] = np.nan
        return cells

    def _combine(self, cells: Floats) -> Floats:
        """Rows that repeat a figure, then a card's slices, then the terms of a sum. Most pages need none of it."""
        shares = cells
        if len(self._share_starts) < cells.shape[1]:
            shares = np.fmax.reduceat(cells, self._share_starts, axis=1)
            for reading, numbers, positions, starts in self._contested:
                shares[:, numbers] = self._worst(reading, cells[:, positions], starts)
            if len(self._row_means):
                known = ~np.isnan(cells)
                totals = np.add.reduceat(np.where(known, cells, 0), self._share_starts, axis=1)
                counts = np.add.reduceat(known, self._share_starts, axis=1, dtype=float)
                shares[:, self._row_means] = (totals / counts)[:, self._row_means]
        terms = shares
        if len(self._term_starts) < shares.shape[1]:
            terms = np.fmax.reduceat(shares, self._term_starts, axis=1)
            # A sum or a mean with a slice missing would be a wrong number, so a NaN spreads.
            totals = np.add.reduceat(shares * self._weights, self._term_starts, axis=1)
            terms[:, self._slice_totals] = totals[:, self._slice_totals]
        if len(self._output_starts) < terms.shape[1]:
            return np.add.reduceat(terms, self._output_starts, axis=1)
        return terms

    def _worst(self, reading: Reading, cells: Floats, starts: Positions) -> Floats:
        """The worst value of each run of cells, or NaN where all of them are."""
        lowest: Floats = np.fmin.reduceat(cells, starts, axis=1)
        if reading.worst == "lowest":
            return lowest
        whole = np.nan_to_num(cells).clip(reading.low, reading.high).astype(np.int64)
        if reading.worst == "every bit":
            worst = np.bitwise_or.reduceat(whole, starts, axis=1)
        else:
            found, at = np.unique(whole, return_inverse=True)
            states = reading.worst if isinstance(reading.worst, tuple) else None
            order = np.array(sorted(found.tolist(), key=states.index if states else self.profile.error_codes.gravity))
            worst = order[np.maximum.reduceat(order.argsort()[at].reshape(cells.shape), starts, axis=1)]
        return np.where(np.isnan(lowest), np.nan, worst)


def _unpacked(raw: Floats) -> Floats:
    """NVML's form of a ratio: four bits of mantissa, above eight of a negative power of ten."""
    mantissa, exponent = np.divmod(raw, 256)
    return np.where((raw >= 0) & (raw < 16 * 256) & (raw % 1 == 0), mantissa / 10.0**exponent, np.nan)


def _to_15_digits(values: Floats) -> Floats:
    """So that 7 * 0.01 is served as 0.07."""
    shift = 10.0 ** np.clip(14 - np.floor(np.log10(np.abs(values))), 0, 22)
    rounded: Floats = np.rint(values * shift) / shift
    return rounded


_shared_extractor = lru_cache(maxsize=256)(Extractor)


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """An extractor, and where its cells stand on the pages of one layout."""

    extractor: Extractor
    families: tuple[int, ...]
    size: int  # how many values those families hold
    cells: Positions  # among those values


def plan_for(profile: Profile, columns: Iterable[Column], values: Values) -> Plan:
    """`values` are those of any page of the layout."""
    bound = tuple(columns)
    families = tuple(sorted({family for column in bound for family in column.families}))
    return _plan(profile, bound, families, _sizes(tuple(values), families))


@lru_cache(maxsize=1)  # the hosts of one page come one after the other
def _sizes(values: tuple[bytes, ...], families: tuple[int, ...]) -> tuple[int, ...]:
    return tuple([values[family].count(b"\n") for family in families])


@lru_cache(maxsize=256)
def _plan(profile: Profile, columns: tuple[Column, ...], families: tuple[int, ...], sizes: tuple[int, ...]) -> Plan:
    starts = dict(zip(families, accumulate(sizes, initial=0), strict=False))
    outputs, cells = [], []
    for column in columns:
        for slot, formula in zip(column.slots, column.formulas, strict=True):
            terms = tuple([tuple([(len(share.cells), share.weight) for share in term]) for term in formula.terms])
            outputs.append(Output(column.name, column.reading, slot, formula.source, formula.signature, terms))
            cells += [starts[family] + row for term in formula.terms for share in term for family, row in share.cells]
    return Plan(_shared_extractor(profile, tuple(outputs)), families, sum(sizes), np.array(cells, dtype=np.intp))


def extract(pages: Sequence[tuple[Plan, Values]], *, false_zeros: bool = False) -> Floats:
    """A row of outputs for each page. Their plans have one extractor. A page of many hosts is parsed once."""
    texts: list[bytes] = []
    seen: dict[tuple[int, tuple[int, ...]], int] = {}
    starts, size = [], 0
    for plan, values in pages:
        start = seen.setdefault((id(values), plan.families), size)
        starts.append(start)
        if start == size:
            texts += map(values.__getitem__, plan.families)
            size += plan.size
    first = pages[0][0]
    cells = first.cells if all(plan is first for plan, _ in pages) else np.stack([plan.cells for plan, _ in pages])
    return first.extractor.evaluate(
        parse_floats(b"".join(texts))[np.array(starts)[:, None] + cells], false_zeros=false_zeros
    )
