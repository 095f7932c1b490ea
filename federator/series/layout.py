"""How series are held.

Between scrapes only the values change, so a source's series are split in two. Its `Layout` is
everything that stays: already relabelled, de-duplicated and rendered. A `Snapshot` adds one reading's
values. Both are immutable, so a reader that holds them has a consistent cut at no cost.

A served line is `family name + row + value`. A *row* is `{labels} `, or `_bucket{labels} ` and the like
in a histogram or summary. Samples with one label set share one row object.

Rows take more memory than anything else, so a *packed* layout holds each in two parts. Labels are sorted, and those
that name the host mostly end with `instance`. A host has few different *fronts* up to there, and like hosts share the
*backs* after it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from operator import add
from typing import NamedTuple, TypeVar
from weakref import WeakValueDictionary

from federator.formats.families import Family
from federator.formats.labels import Labels, format_labels, read_labels

Rows = tuple[bytes, ...]
Identity = tuple[str, str]  # job and instance
T = TypeVar("T")

_LAST_OF_FRONT = b'instance="'


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Schema:
    """A list of families. Equal lists are one object, so that like targets are rendered together."""

    families: tuple[Family, ...]


_schemas: WeakValueDictionary[tuple[Family, ...], Schema] = WeakValueDictionary()


def schema_of(families: Iterable[Family]) -> Schema:
    key = tuple(families)
    return _schemas.setdefault(key, Schema(key))


@lru_cache(maxsize=2048)
def _shared(value: T) -> T:
    """One object for equal values."""
    return value


@dataclass(frozen=True, slots=True, eq=False)
class LabelSummary:
    """Enough about a layout's label sets to match most selectors without reading a row."""

    common: Labels  # on every series
    varying: frozenset[str]  # every other name in use
    identities: tuple[Identity, ...]  # series can only collide where these do
    external: frozenset[str]  # the names of external labels, which selectors do not see
    own_external: Mapping[bytes, frozenset[str]]  # rows that came with some of those names, if they vary

    def has_label(self, name: str) -> bool:
        return name in self.varying or name in self.common

    def joined(self, other: "LabelSummary") -> "LabelSummary | None":
        """Return a summary of the rows of both. None if some have an external label's name as their own."""
        common = {name: value for name, value in self.common.items() if other.common.get(name) == value}
        varying = self.varying.union(other.varying, self.common, other.common).difference(common)
        if not varying.isdisjoint(self.external):
            return None
        identities = tuple(dict.fromkeys((*self.identities, *other.identities)))
        return LabelSummary(
            self.common if common == self.common else common, _shared(varying), identities, self.external, _NO_ROWS
        )

    def labels(self, row: bytes) -> Labels:
        """The labels that a selector sees on a row."""
        text = row[row.index(b"{") :]
        hidden = self.external - self.own_external.get(text, frozenset()) - self.common.keys()
        return {name: value for name, value in read_labels(text.decode()).items() if name not in hidden}


class RowMaker:
    """Renders the label sets of one layout, and keeps what its summary needs."""

    def __init__(self, external: Labels) -> None:
        # Like Prometheus, say `instance=""` where there is none, or the scraper would add its own.
        self._external = {"instance": "", **external}
        self._rows: dict[bytes, bytes] = {}
        self._common: set[tuple[str, str]] | None = None
        self._names: set[str] = set()
        self._identities: set[Identity] = set()
        self._own_external: dict[bytes, frozenset[str]] = {}
        self._external_among: dict[tuple[str, ...], frozenset[str]] = {}  # by the names of a set

    def row(self, labels: Labels) -> bytes:
        """`labels` have classic names and no empty value."""
        served = {**self._external, **labels}
        text = (format_labels(served) + " ").encode()
        if known := self._rows.get(text):
            return known
        self._rows[text] = text
        if self._common is None or not self._common <= labels.items():
            self._common = set(labels.items()) if self._common is None else self._common & labels.items()
        self._identities.add((served.get("job", ""), served["instance"]))
        if (own := self._external_among.get(names := tuple(labels))) is None:
            own = self._external_among[names] = _shared(frozenset(self._external.keys() & labels.keys()))
            self._names.update(names)
        self._own_external[text] = own
        return text

    def forget(self, rows: Iterable[bytes]) -> None:
        """Free rows that have gone. Later summaries still cover them, which only makes a reader look more closely."""
        for row in rows:
            del self._rows[row], self._own_external[row]

    def summary(self, likely_common: Labels) -> LabelSummary:
        """`likely_common` is kept in place of a copy if it is just what the rows have in common."""
        common = dict(self._common or ())
        varying = _shared(frozenset(self._names - common.keys()))
        return LabelSummary(
            likely_common if common == likely_common else common,
            varying,
            tuple(self._identities),
            _shared(frozenset(self._external)),
            _NO_ROWS if varying.isdisjoint(self._external) else dict(self._own_external),
        )


_NO_ROWS: Mapping[bytes, frozenset[str]] = {}


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    schema: Schema
    fronts: tuple[Rows, ...]  # for each family of the schema; the whole rows, unless it is packed
    summary: LabelSummary
    backs: tuple[Rows, ...] = ()  # likewise, if it is packed

    def __len__(self) -> int:
        return sum(map(len, self.fronts))

    def rows(self) -> tuple[Rows, ...]:
        """For each family. Those of a packed layout are made anew by each call."""
        if not self.backs:
            return self.fronts
        runs = list(zip(self.fronts, self.backs, strict=True))
        joined = {run: tuple(map(add, *run)) for run in set(runs)}
        return tuple(map(joined.__getitem__, runs))

    def families(self) -> Iterable[tuple[Family, Rows]]:
        return zip(self.schema.families, self.rows(), strict=True)

    def packed(self) -> "Layout":
        own: dict[bytes, bytes] = {}
        front_of, back_of = {}, {}
        runs = dict.fromkeys(rows := self.rows())
        for row in set().union(*runs):
            front = row[: row.find(b'"', row.find(_LAST_OF_FRONT) + len(_LAST_OF_FRONT)) + 1]
            front_of[row], back_of[row] = own.setdefault(front, front), _shared(row[len(front) :])
        alike: dict[Rows, Rows] = {}
        fronts = {run: alike.setdefault(some := tuple(map(front_of.__getitem__, run)), some) for run in runs}
        backs = {run: _shared(tuple(map(back_of.__getitem__, run))) for run in runs}
        every_back = _shared(tuple(map(backs.__getitem__, rows)))
        return Layout(self.schema, tuple(map(fronts.__getitem__, rows)), self.summary, every_back)


class Snapshot(NamedTuple):
    layout: Layout
    values: tuple[bytes, ...]  # for each family, its values as they arrived, each ending in a newline
    time: float  # Unix seconds at which the scrape began

    @property
    def all_values(self) -> tuple[bytes, ...]:
        """What a profile reads. Unlike what is served, it includes the rows that repeat a series."""
        return self.values


class SnapshotWithDuplicates(Snapshot):
    """Of a page that repeats a series. It is a class of its own so that other snapshots are no larger."""

    with_duplicates: tuple[bytes, ...]  # the values of `Binding.with_duplicates`

    @property
    def all_values(self) -> tuple[bytes, ...]:
        return self.with_duplicates


class Duplicates(NamedTuple):
    """Samples that collided with another, and one of them."""

    total: int = 0
    example: str = ""

    def plus(self, total: int, example: str) -> "Duplicates":
        return Duplicates(self.total + total, self.example or example)


def suffix_of(row: bytes) -> str:
    return row[: row.index(b"{")].decode()


def narrow(snapshot: Snapshot, keep: Callable[[int, Rows], Sequence[bool] | bool]) -> Snapshot:
    """The snapshot with fewer series. `keep` judges a family, given by index, whole or row by row."""
    layout = snapshot.layout
    all_rows, all_values = list(layout.rows()), list(snapshot.values)
    for index, rows in enumerate(all_rows):
        mask = keep(index, rows)
        if mask is False:
            all_rows[index], all_values[index] = (), b""
        elif mask is not True:
            all_rows[index] = tuple(compress(rows, mask))
            all_values[index] = b"".join(compress(all_values[index].splitlines(keepends=True), mask))
    return Snapshot(Layout(layout.schema, tuple(all_rows), layout.summary), tuple(all_values), snapshot.time)
