"""A reading bound to a layout: where its values stand, and how they combine.

Columns hold positions only, so like targets share them.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from federator.config.profile import Source
from federator.formats.readings import READINGS

Values = Sequence[bytes]  # a snapshot's
_Pick = Callable[[list[bytes]], Sequence[bytes]]


class Slot(NamedTuple):
    """What one value of a column is about."""

    device: int  # its position among the unit's devices; -1 if it has none
    index_label: str  # the vendor's index; empty for the chassis
    part: str  # a link or a sensor


class Share(NamedTuple):
    """The rows, as (family, row), that repeat one figure for a whole card or for one slice."""

    cells: tuple[tuple[int, int], ...]
    weight: float


class Formula(NamedTuple):
    source: Source
    terms: tuple[tuple[Share, ...], ...]
    # Counters from different fields cannot be compared. This tells such formulas apart.
    signature: str


class Column:
    __slots__ = ("_blank", "_direct", "_reading", "_scale", "devices", "families", "formulas", "slots")

    def __init__(
        self, name: str, blank: tuple[float, ...], slots: tuple[Slot, ...], formulas: tuple[Formula, ...]
    ) -> None:
        self.slots = slots
        self.formulas = formulas
        self.devices = frozenset(slot.device for slot in slots)
        cells = (cell for formula in formulas for term in formula.terms for share in term for cell in share.cells)
        self.families = tuple(sorted({family for family, _ in cells}))
        self._reading = READINGS[name]
        self._blank = frozenset(blank)
        self._direct = _direct_terms(formulas)
        self._scale = formulas[0].source.scale if len(self._direct) == 1 else math.nan

    def read(self, values: Values) -> Sequence[float | None]:
        """A value for each slot, in base units. None stands for a blank code or an impossible reading."""
        if self._direct:
            source, reading = self.formulas[0].source, self._reading
            terms = [list(map(float, pick(values[family].split()))) for family, pick in self._direct]
            totals = terms[0] if len(terms) == 1 else list(map(sum, zip(*terms, strict=True)))
            scaled = totals if source.scale == 1 else [total * source.scale for total in totals]
            # The sum is there to catch a NaN, which min and max can pass over.
            possible = reading.low <= min(scaled) and max(scaled) <= reading.high and sum(scaled) >= -1e300
            if possible and all(self._blank.isdisjoint(term) and min(term) >= 0 for term in terms):
                return scaled
        return self.read_each(values)

    def highest(self, values: Values) -> float:
        """No slot's value is above this. It may be NaN, which bounds nothing."""
        return max(map(float, values[self.families[0]].split())) * self._scale

    def lowest(self, values: Values) -> float:
        return min(map(float, values[self.families[0]].split())) * self._scale

    def read_each(self, values: Values) -> list[float | None]:
        """The plain way to `read`."""
        cells = {family: values[family].split() for family in self.families}
        return [self._evaluate(formula, cells) for formula in self.formulas]

    def _evaluate(self, formula: Formula, cells: dict[int, list[bytes]]) -> float | None:
        source, reading, total = formula.source, self._reading, 0.0
        if source.value is not None:
            return source.value
        how = source.slices or reading.slices
        for term in formula.terms:
            shares = [
                (self._share(source, share, cells, alone=len(formula.terms) == 1), share.weight) for share in term
            ]
            known = [(value, weight) for value, weight in shares if value is not None]
            # A sum or a mean with a slice missing would be a wrong number.
            if not known or (how != "max" and len(known) < len(shares)):
                return None
            if how == "max":
                total += max(known)[0]
            elif how == "sum":
                total += sum(value for value, _ in known)
            else:
                total += sum(value * weight for value, weight in known) / sum(weight for _, weight in known)
        total *= source.scale
        return total if reading.low <= total <= reading.high * (1 + 1e-12) else None

    def _share(self, source: Source, share: Share, cells: dict[int, list[bytes]], *, alone: bool) -> float | None:
        low, high = (self._reading.low if alone else 0), self._reading.high
        raw = (float(cells[family][row]) for family, row in share.cells)
        kept = (value for value in raw if value not in self._blank and value not in source.blank)
        if source.zero or source.or_percent:
            kept = (
                0 if each in source.zero else each / 100 if source.or_percent and each > 1 else each for each in kept
            )
        mapped = kept if source.map is None else (source.map[value] for value in kept if value in source.map)
        possible = [value for value in mapped if low <= value * source.scale <= high]
        if not possible:
            return None
        return max(possible) if source.rows == "max" else sum(possible) / len(possible)


def _direct_terms(formulas: Sequence[Formula]) -> list[tuple[int, _Pick]]:
    """For each term its family and its rows, if all slots take one plain row from each. Otherwise nothing."""
    first = formulas[0]
    source = first.source
    if source.map is not None or source.value is not None or source.blank or source.zero or source.or_percent:
        return []
    if any(each.source is not source or len(each.terms) != len(first.terms) for each in formulas):
        return []
    direct: list[tuple[int, _Pick]] = []
    for terms in zip(*(formula.terms for formula in formulas), strict=True):
        cells = [cell for term in terms for share in term for cell in share.cells]
        rows = [row for _, row in cells]
        if len(cells) != len(formulas) or len({family for family, _ in cells}) > 1:
            return []
        whole = rows == list(range(rows[0], rows[0] + len(rows)))
        direct.append((cells[0][0], itemgetter(slice(rows[0], rows[-1] + 1)) if whole else itemgetter(*rows)))
    return direct


shared_column = lru_cache(maxsize=2048)(Column)
