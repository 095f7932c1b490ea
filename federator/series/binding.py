"""Bind a parsed page to a layout: label, relabel, check and de-duplicate it once, for many scrapes."""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from federator.formats.exposition import Page, PageError
from federator.formats.families import COMPOUND, Family, family_of
from federator.formats.labels import CollisionError, Labels, classic_labels, classic_metric_name, format_labels
from federator.relabel.rules import relabel
from federator.relabel.samples import Attach, SampleRules
from federator.series.layout import Duplicates, Layout, RowMaker, Snapshot, schema_of, suffix_of
from federator.series.limits import Limits, name_culprits
from federator.steps import Steps

# Work between pauses, in samples. A label set costs about as much as twenty.
_STEP = 4000
_SET_COST = 20
_BOUND = rb'[{,]%b="(?:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?|[-+]?Inf)"[,}]'
# The sample of a histogram or summary that must carry a numeric bound, and how to find that label.
_BOUNDED = {"histogram": (b"_bucket{", re.compile(_BOUND % b"le")), "summary": (b"{", re.compile(_BOUND % b"quantile"))}


class SampleLimitError(PageError):
    """Carries the counts, which a scrape reports even though it fails."""

    def __init__(self, scraped: int, kept: int, limit: int, culprits: str) -> None:
        super().__init__(
            f"the page has {kept} samples after relabelling, past sample_limit of {limit}; "
            f"{culprits}; or raise the limit"
        )
        self.scraped = scraped
        self.kept = kept


@dataclass(frozen=True, slots=True)
class SeriesSettings:
    """What a job says about the series of its pages."""

    rules: SampleRules = field(default_factory=SampleRules)
    limits: Limits = field(default_factory=Limits)
    external_labels: Labels = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Binding:
    """A layout, and where in the page each of its values stands."""

    layout: Layout
    scraped: int
    kept: int  # after relabelling, repeats included, as Prometheus counts
    duplicates: Duplicates
    filtered: bool  # whether rules dropped more than whole metric names
    _order: "array[int] | None"  # None where each family is one stretch of the page
    _stretches: tuple[slice, ...]

    def snapshot(self, values: list[bytes], time: float) -> Snapshot:
        if self._order is not None:
            values = list(map(values.__getitem__, self._order))
        return Snapshot(self.layout, tuple(map(b"".join, map(values.__getitem__, self._stretches))), time)


def bind(page: Page, attach: Attach, settings: SeriesSettings, reserved: Layout) -> Steps[Binding]:
    """`reserved` holds the target's own `up` and `scrape_*`, which a page cannot displace.

    Raises PageError.
    """
    binder = _Binder(page, attach, settings, reserved)
    for position, (name, index) in enumerate(zip(page.names, page.sets, strict=True)):
        binder.add(position, name, index)
        if binder.effort > _STEP:
            binder.effort = 0
            yield
    return binder.finish()


class _Run:
    """The samples of one family: each row, and its position in the page."""

    __slots__ = ("family", "positions")

    def __init__(self, family: Family) -> None:
        self.family = family
        self.positions: dict[bytes, int] = {}


class _Name(NamedTuple):
    """What is known of all samples that are served under one name."""

    served: str
    run: _Run
    suffix: bytes
    reserved: Sequence[bytes]


class _Binder:
    def __init__(self, page: Page, attach: Attach, settings: SeriesSettings, reserved: Layout) -> None:
        self.effort = 0
        self._page = page
        self._attach = attach
        self._rules = settings.rules
        self._limits = settings.limits
        self._reserved = reserved
        self._reserved_rows = {family.name: rows for family, rows in reserved.families()}
        self._maker = RowMaker(settings.external_labels)
        self._runs: dict[tuple[str, str], _Run] = {}
        self._served: dict[str, _Name] = {}
        self._names: dict[str, _Name | None] = {}
        self._rows: dict[int, bytes | CollisionError | None] = {}
        self._attached: dict[int, Labels] = {}
        self._kept = 0
        self._filtered = False
        self._duplicates = Duplicates()

    def add(self, position: int, written: str, index: int) -> None:
        self.effort += 1
        if self._rules.per_sample:
            name, row = self._relabel_sample(written, index)
        else:
            name = self._names[written] if written in self._names else self._first_of_name(written)
            row = name and (self._rows[index] if index in self._rows else self._first_of_set(written, index))
        if name is None or row is None:
            self._filtered = self._filtered or name is not None or bool(self._rules.per_sample)
            return
        self._kept += 1
        if isinstance(row, CollisionError):
            own = format_labels(self._page.label_sets[index])
            self._duplicates = self._duplicates.plus(1, f"{written}{own}: {row}")
        elif row in name.reserved or name.run.positions.setdefault(name.suffix + row, position) != position:
            self._duplicates = self._duplicates.plus(1, name.served + row.decode().rstrip())

    def _first_of_name(self, written: str) -> _Name | None:
        name = self._names[written] = self._name(written, written) if self._rules.keeps_name(written) else None
        return name

    def _first_of_set(self, written: str, index: int) -> bytes | CollisionError | None:
        labels = self._attach(self._page.label_sets[index])
        row = self._rows[index] = self._row(written, labels) if relabel(labels, self._rules.per_set) is None else None
        return row

    def _relabel_sample(self, written: str, index: int) -> tuple[_Name | None, bytes | CollisionError | None]:
        if index not in self._attached:
            self._attached[index] = self._attach(self._page.label_sets[index])
        labels = {**self._attached[index], "__name__": written}
        if relabel(labels, self._rules.per_sample) is not None or not labels:
            return None, None
        if "__name__" not in labels:
            raise PageError(
                f"metric_relabel_configs removed the metric name of {written}; keep __name__ in labelkeep, "
                "and leave it out of labeldrop"
            )
        renamed = labels.pop("__name__")
        return self._name(written, renamed), self._row(renamed, labels)

    def _row(self, name: str, labels: Labels) -> bytes | CollisionError:
        self.effort += _SET_COST
        self._limits.check_labels(name, labels)
        try:
            return self._maker.row(classic_labels(labels))
        except CollisionError as error:
            return error

    def _name(self, written: str, renamed: str) -> _Name:
        served = classic_metric_name(renamed)
        if served not in self._served:
            self._limits.check_name(renamed)
            family = family_of(written, self._page.types, self._page.helps)
            suffix = written.removeprefix(family.name)
            if served.endswith(suffix) and served != suffix:
                family = family._replace(name=served.removesuffix(suffix))
            else:  # renamed out of its histogram or summary
                family, suffix = Family(served, "untyped", ""), ""
            run = self._runs.setdefault((family.name, family.type), _Run(family))
            self._served[served] = _Name(served, run, suffix.encode(), self._reserved_rows.get(served, ()))
        return self._served[served]

    def finish(self) -> Binding:
        runs = [part for run in self._runs.values() if run.positions for part in _well_formed(run)]
        scraped = len(self._page.names)
        if 0 < self._limits.sample_limit < self._kept:
            kept = [position for run in runs for position in run.positions.values()] or range(scraped)
            raise SampleLimitError(scraped, self._kept, self._limits.sample_limit, name_culprits(self._page, kept))
        shared: dict[tuple[bytes, ...], tuple[bytes, ...]] = {}
        rows = tuple(shared.setdefault(each, each) for each in (tuple(run.positions) for run in runs))
        summary = self._maker.summary(self._reserved.summary.common)
        layout = Layout(schema_of(run.family for run in runs), rows, summary)
        order, stretches = _stretches([list(run.positions.values()) for run in runs])
        return Binding(layout, scraped, self._kept, self._duplicates, self._filtered, order, stretches)


def _well_formed(run: _Run) -> Iterable[_Run]:
    """A histogram or summary that has lost its bounds is served as untyped samples, which is valid."""
    if run.family.type not in COMPOUND:
        return [run]
    start, bound = _BOUNDED[run.family.type]
    if all(bound.search(row) for row in run.positions if row.startswith(start)):
        return [run]
    parts: dict[str, _Run] = {}
    for row, position in run.positions.items():
        suffix = suffix_of(row)
        part = parts.setdefault(suffix, _Run(Family(run.family.name + suffix, "untyped", run.family.help)))
        part.positions[row[len(suffix) :]] = position
    return parts.values()


def _stretches(families: list[list[int]]) -> tuple["array[int] | None", tuple[slice, ...]]:
    if all(each[-1] - each[0] + 1 == len(each) for each in families):
        return None, _slices(tuple((each[0], each[-1] + 1) for each in families))
    bounds = pairwise(accumulate(map(len, families), initial=0))
    return array("I", chain.from_iterable(families)), _slices(tuple(bounds))


@lru_cache(maxsize=64)
def _slices(bounds: tuple[tuple[int, int], ...]) -> tuple[slice, ...]:
    """Cached so that like targets share one copy."""
    return tuple(slice(*pair) for pair in bounds)


def count_added(old: Layout | None, new: Layout) -> int:
    """How many series of `new` are not in `old`."""
    if old is None:
        return len(new)
    known = {family.name: rows for family, rows in old.families()}
    return sum(len(set(rows).difference(known.get(family.name, ()))) for family, rows in new.families())
