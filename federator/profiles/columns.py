"""A reading bound to a layout: where its values stand, and how they combine.

Columns hold positions only, so like targets share them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from federator.config.profile import Source
from federator.formats.readings import Reading

Values = Sequence[bytes]  # a snapshot's `all_values`


class Slot(NamedTuple):
    """What one value of a column is about."""

    device: int  # its position among the page's devices; -1 if it has none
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


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    name: str
    reading: Reading
    slots: tuple[Slot, ...]
    formulas: tuple[Formula, ...]  # for each slot
    families: frozenset[int]  # that those take cells from


def takes_worst(reading: Reading, source: Source) -> bool:
    """Whether the worst of all rows stands. A profile may ask for a sum or a mean instead."""
    return bool(reading.worst) and source.rows == "max" and source.slices in (None, "max")


def make_column(name: str, reading: Reading, formulas: Mapping[Slot, Formula]) -> Column:
    cells = (cell for formula in formulas.values() for term in formula.terms for share in term for cell in share.cells)
    return Column(name, reading, tuple(formulas), tuple(formulas.values()), frozenset(family for family, _ in cells))


@lru_cache(maxsize=2048)
def shared_column(name: str, reading: Reading, slots: tuple[Slot, ...], formulas: tuple[Formula, ...]) -> Column:
    return make_column(name, reading, dict(zip(slots, formulas, strict=True)))
