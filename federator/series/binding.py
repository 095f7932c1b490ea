"""Bind a parsed page to a layout: label, relabel, check and de-duplicate it once, for many scrapes."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.formats.changes import Numbers
from federator.formats.exposition import Page, PageError
from federator.formats.families import COMPOUND, Family, family_of
from federator.formats.labels import Labels, classic_metric_name
from federator.loops import lines
from federator.relabel.samples import Attach, SampleRules
from federator.series.layout import Duplicates, Layout, Rows, Snapshot, SnapshotWithDuplicates, schema_of, suffix_of
from federator.series.limits import Limits, name_culprits
from federator.series.numbering import DROPPED, Numbered, Numbering
from federator.series.report import TARGET_DOWN
from federator.steps import Steps

_LARGEST_PATTERN, _PATTERNS_KEPT = 2000, 32  # samples, and patterns
_Bounds = tuple[tuple[int, int], ...]
_Mask = NDArray[np.bool_]  # a flag for each sample of a page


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
    _order: "array[int] | None"  # None where the families are stretches of the page, one after the other
    _stretches: _Bounds
    # The same page with nothing left out, if it repeats a series. Profiles read it, since an exporter may give two
    # parts the same labels, and the second may be the faulty one. It is never served.
    with_duplicates: "Binding | None" = None

    def packed(self) -> "Binding":
        whole = self.with_duplicates
        return replace(self, layout=self.layout.packed(), with_duplicates=whole and whole.packed())

    def positions(self) -> Sequence[int]:
        """Where in the page the served samples stand."""
        return self._order or [at for bounds in self._stretches for at in range(*bounds)]

    def snapshot(self, values: bytes, time: float) -> Snapshot:
        """`values` has a line for each sample of the page."""
        if self.with_duplicates is None:
            return Snapshot(self.layout, self._by_family(values), time)
        snapshot = SnapshotWithDuplicates(self.layout, self._by_family(values), time)
        snapshot.with_duplicates = self.with_duplicates.snapshot(values, time).values
        return snapshot

    def _by_family(self, values: bytes) -> tuple[bytes, ...]:
        if self._order is not None:
            values = b"".join(map(values.splitlines(keepends=True).__getitem__, self._order))
        return lines.stretches(values, self._stretches)


def bind(page: Page, attach: Attach, settings: SeriesSettings, reserved: Layout) -> Steps[tuple[Binding, Numbered]]:
    """`reserved` holds the target's own `up` and `scrape_*`, which a page cannot displace.

    Raises PageError.
    """
    numbered = yield from Numbering(settings.rules, settings.limits, settings.external_labels).number(page, attach)
    binding = yield from _bind_like_another(numbered, page, reserved)
    if 0 < settings.limits.sample_limit < binding.kept:
        culprits = name_culprits(page, binding.positions() or range(binding.scraped))
        raise SampleLimitError(binding.scraped, binding.kept, settings.limits.sample_limit, culprits)
    return binding, numbered


class _Pattern(NamedTuple):
    """A binding with numbers in place of its rows. It fits any page with the same names, numbers and metadata."""

    binding: Binding
    runs: tuple[tuple[int, ...], ...]  # each different list of rows
    run_of: tuple[int, ...]  # for each family


_patterns: dict[Hashable, _Pattern] = {}


def _bind_like_another(page: Numbered, metadata: Page, reserved: Layout) -> Steps[Binding]:
    """Give what `bind_numbered` does. Like targets, and one whose pods have changed, differ only in their rows."""
    numbering, key = page.numbering, None
    if len(page.names) <= _LARGEST_PATTERN and len(metadata.helps) + len(metadata.types) <= _LARGEST_PATTERN:
        numbers = tuple(numbering.names), page.names.tobytes(), page.rows.tobytes(), bool(numbering.rules.per_sample)
        own = numbering.row_numbers.get(reserved.fronts[0][0]), reserved.schema
        key = numbers, own, tuple(metadata.types.items()), tuple(metadata.helps.items())
    if pattern := _patterns.get(key):
        runs = [tuple(map(numbering.rows.__getitem__, run)) for run in pattern.runs]
        rows, summary = tuple(map(runs.__getitem__, pattern.run_of)), numbering.summary(reserved.summary.common)
        return replace(pattern.binding, layout=Layout(pattern.binding.layout.schema, rows, summary))
    binding = yield from bind_numbered(page, metadata, reserved)
    # Whether a histogram is whole, and the message about a repeat, depend on what the rows say.
    if key and not binding.duplicates.total and COMPOUND.keys().isdisjoint(metadata.types.values()):
        places = {rows: place for place, rows in enumerate(dict.fromkeys(binding.layout.fronts))}
        numbered = tuple([tuple(map(numbering.row_numbers.__getitem__, rows)) for rows in places])
        if len(_patterns) >= _PATTERNS_KEPT:
            del _patterns[next(iter(_patterns))]
        _patterns[key] = _Pattern(binding, numbered, tuple(map(places.__getitem__, binding.layout.fronts)))
    return binding


class _Name(NamedTuple):
    """What is known of all samples that are served under one name."""

    served: str
    family: int  # its place among the page's families
    suffix: int  # its place among the family's suffixes


class _FamilyRows(NamedTuple):
    family: Family
    rows: Rows
    positions: Numbers  # of each row in the page


def bind_numbered(page: Numbered, metadata: Page, reserved: Layout) -> Steps[Binding]:
    """Sort the samples into families, and leave out repeats. Only `types` and `helps` are read of `metadata`."""
    families, names, name_of = _served_names(page, metadata)
    yield
    allowed = _allowed(page, names, name_of, reserved)
    served = _first_of_each_series(page, name_of, allowed)
    yield
    binding = yield from _bind_samples(page, served, families, names, name_of, reserved)
    if served is allowed:
        return binding
    whole = yield from _bind_samples(page, allowed, families, names, name_of, reserved)
    return replace(binding, with_duplicates=whole)


def _bind_samples(
    page: Numbered, served: _Mask, families: list[Family], names: list[_Name], name_of: Numbers, reserved: Layout
) -> Steps[Binding]:
    kept = page.rows != DROPPED
    positions = served.nonzero()[0]
    family_at = np.array([name.family for name in names], np.int32).take(name_of[positions])
    positions = positions[family_at.argsort(kind="stable")]
    rows = np.array(page.numbering.rows, object).take(page.rows[positions]).tolist()
    suffixes = np.array([name.suffix for name in names], np.int8)
    parts: list[_FamilyRows] = []
    for family, (start, end) in zip(families, pairwise([0, *np.bincount(family_at).cumsum().tolist()]), strict=False):
        if family.type in COMPOUND and start < end:
            at, compound = positions[start:end], page.numbering.compound[family.type]
            whole = _FamilyRows(family, compound.rows(page.rows[at], suffixes[name_of[at]]), at)
            parts += [whole] if compound.have_bounds(whole.rows) else _untyped(whole)
        elif start < end:
            parts.append(_FamilyRows(family, tuple(rows[start:end]), positions[start:end]))
        yield
    shared: dict[Rows, Rows] = {}
    layout = Layout(
        schema_of(part.family for part in parts),
        tuple([shared.setdefault(part.rows, part.rows) for part in parts]),
        page.numbering.summary(reserved.summary.common),
    )
    count = int(np.count_nonzero(kept))
    duplicates = Duplicates()
    if count > len(positions):
        first = int((kept & ~served).argmax())
        duplicates = Duplicates(count - len(positions), page.describe(first, names[name_of[first]].served))
    order, stretches = _stretches([part.positions for part in parts])
    return Binding(layout, len(kept), count, duplicates, count < len(kept) and page.filtered(), order, stretches)


def _served_names(page: Numbered, metadata: Page) -> tuple[list[Family], list[_Name], Numbers]:
    """The families and names in the order in which they first appear, and the place of each sample's name."""
    families: dict[tuple[str, str], tuple[int, Family]] = {}
    names: list[_Name] = []
    places: dict[str, int] = {}
    place_of = [0] * len(page.numbering.names)
    for number in page.distinct_names():
        written, renamed = page.numbering.names[number]
        if renamed is None:
            continue
        served = classic_metric_name(renamed)
        if served not in places:
            family = family_of(written, metadata.types, metadata.helps)
            suffix = written.removeprefix(family.name)
            if not served.endswith(suffix) or served == suffix:  # renamed out of its histogram or summary
                family, suffix = Family(served, "untyped", ""), ""
            elif served != written:
                family = family._replace(name=served.removesuffix(suffix))
            places[served] = len(names)
            place, _ = families.setdefault((family.name, family.type), (len(families), family))
            names.append(_Name(served, place, family.suffixes.index(suffix) if suffix else 0))
        place_of[number] = places[served]
    return [family for _, family in families.values()], names, np.array(place_of, np.int32).take(page.names)


def _allowed(page: Numbered, names: Sequence[_Name], name_of: Numbers, reserved: Layout) -> _Mask:
    """The samples that have a row, and are not the same series as the target's own `up` or `scrape_*`."""
    allowed = page.rows >= 0
    taken = {family.name: rows for family, rows in reserved.families()}
    taken[TARGET_DOWN.name] = taken.get("up", ())  # it may join the report at any time
    for place, name in enumerate(names):
        for row in taken.get(name.served, ()):
            allowed &= (name_of != place) | (page.rows != page.numbering.row_numbers.get(row, DROPPED))
    return allowed


def _first_of_each_series(page: Numbered, name_of: Numbers, allowed: _Mask) -> _Mask:
    """It gives `allowed` itself if no series is repeated."""
    positions = allowed.nonzero()[0]
    series = name_of[positions].astype(np.int64) << 32 | page.rows[positions]
    ordered = np.sort(series)
    if not (ordered[1:] == ordered[:-1]).any():
        return allowed
    firsts = np.zeros_like(allowed)
    firsts[positions[np.unique(series, return_index=True)[1]]] = True
    return firsts


def _untyped(whole: _FamilyRows) -> Iterable[_FamilyRows]:
    """A histogram or summary that has lost its bounds is served as untyped samples, which is valid."""
    family = whole.family
    by_suffix: dict[str, list[int]] = {}
    for index, row in enumerate(whole.rows):
        by_suffix.setdefault(suffix_of(row), []).append(index)
    return [
        _FamilyRows(
            Family(family.name + suffix, "untyped", family.help),
            tuple([whole.rows[index][len(suffix) :] for index in indexes]),
            whole.positions[indexes],
        )
        for suffix, indexes in by_suffix.items()
    ]


def _stretches(families: list[Numbers]) -> tuple["array[int] | None", _Bounds]:
    spans = tuple([(each.item(0), each.item(-1) + 1) for each in families])
    unbroken = all(end - start == len(each) for (start, end), each in zip(spans, families, strict=True))
    if unbroken and all(one[1] <= other[0] for one, other in pairwise(spans)):
        return None, _shared(spans)
    bounds = pairwise(accumulate(map(len, families), initial=0))
    return array("I", np.concatenate(families).astype(np.uint32).tobytes()), _shared(tuple(bounds))


@lru_cache(maxsize=64)
def _shared(bounds: _Bounds) -> _Bounds:
    """Like targets share one copy."""
    return bounds


def count_added(old: Layout | None, new: Layout) -> int:
    """How many series of `new` are not in `old`."""
    if old is None:
        return len(new)
    known = {family.name: rows for family, rows in old.families()}
    added: dict[tuple[int, int], int] = {}  # many families share their rows, before and after
    total = 0
    for family, rows in new.families():
        before = known.get(family.name, ())
        if (pair := (id(rows), id(before))) not in added:
            added[pair] = 0 if rows == before else len(set(rows).difference(before))
        total += added[pair]
    return total
