"""Label and relabel a page's samples, and give each distinct name and row a number.

A sample is then two numbers. The rest of binding works on whole arrays of them, and a later page can
carry over the numbers of its unchanged samples.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from federator.formats.changes import Numbers, PageChanges
from federator.formats.exposition import Page, PageError
from federator.formats.families import COMPOUND
from federator.formats.labels import CollisionError, Labels, classic_labels, format_labels
from federator.relabel.rules import relabel
from federator.relabel.samples import Attach, SampleRules
from federator.series.layout import LabelSummary, RowMaker, Rows
from federator.series.limits import Limits
from federator.steps import Steps

DROPPED = -1  # in place of a row's number. Lower numbers count the label sets whose names collide.
_STEP = 200  # names or label sets between pauses
_LABELS_KEPT = 1000
_BOUND = rb'[{,]%b="(?:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?|[-+]?Inf)"[,}]'
# The label that must hold a number on the first kind of sample in COMPOUND: a bucket or a quantile.
_BOUND_LABELS = {"histogram": re.compile(_BOUND % b"le"), "summary": re.compile(_BOUND % b"quantile")}


class Name(NamedTuple):
    written: str
    renamed: str | None  # None if a rule drops it


class CompoundRows(dict[int, bytes]):
    """The rows of histograms, or of summaries, which start with a suffix. Each is made when it is first needed."""

    def __init__(self, kind: str, plain_rows: list[bytes]) -> None:
        self._kind = kind
        self._plain_rows = plain_rows
        self._unbounded: set[bytes] = set()

    def rows(self, numbers: Numbers, suffixes: Numbers) -> Rows:
        return tuple(map(self.__getitem__, (numbers * 3 + suffixes).tolist()))

    def have_bounds(self, rows: Rows) -> bool:
        return not self._unbounded or self._unbounded.isdisjoint(rows)

    def __missing__(self, key: int) -> bytes:
        number, suffix = divmod(key, 3)
        row = self[key] = COMPOUND[self._kind][suffix].encode() + self._plain_rows[number]
        if suffix == 0 and not _BOUND_LABELS[self._kind].search(row):
            self._unbounded.add(row)
        return row


class Numbering:
    """The numbers of one target. Entries are only ever added, so the numbers of earlier pages stay good."""

    def __init__(self, rules: SampleRules, limits: Limits, external_labels: Labels) -> None:
        self.rules = rules
        self.names: list[Name] = []
        self.rows: list[bytes] = []
        self.row_numbers: dict[bytes, int] = {}
        self.compound = {kind: CompoundRows(kind, self.rows) for kind in COMPOUND}
        self.collisions: list[str] = []
        self.label_sets = self.labels = 0  # on all pages so far, so no fewer than on the last
        self._first_size = 0
        self._limits = limits
        self._maker = RowMaker(external_labels)
        self._name_numbers: dict[tuple[str, str | None], int] = {}
        self._new_labels: dict[bytes, Labels] = {}
        self._effort = 0

    @property
    def is_outgrown(self) -> bool:
        """Whether later pages have added half as much again. Starting afresh frees the rows of series that are gone."""
        return self._size() > 1.5 * self._first_size

    def _size(self) -> int:
        return self.label_sets + len(self.rows) + len(self.names) + len(self.collisions)

    def summary(self, likely_common: Labels) -> LabelSummary:
        """It covers the rows of earlier pages too. That can only make a reader look at rows it might have skipped."""
        return self._maker.summary(likely_common)

    def number(self, page: Page, attach: Attach) -> Steps["Numbered"]:
        """Raises PageError."""
        self.label_sets += len(page.label_sets)
        self.labels += page.label_count
        self._new_labels = {}
        names, rows = yield from (self._per_sample if self.rules.per_sample else self._per_name_and_set)(page, attach)
        self._first_size = self._first_size or self._size()
        return Numbered(self, names, rows)

    def take_labels(self) -> dict[bytes, Labels]:
        """Return the labels of the first rows that the last page added, which saves reading them back from the rows."""
        labels, self._new_labels = self._new_labels, {}
        return labels

    def _per_name_and_set(self, page: Page, attach: Attach) -> Steps[tuple[Numbers, Numbers]]:
        numbers: dict[str, int] = {}
        for written in dict.fromkeys(page.names):
            numbers[written] = self._name(written, written if self.rules.keeps_name(written) else None)
            yield from self._pause()
        names = np.fromiter(map(numbers.__getitem__, page.names), np.int32, len(page.names))
        kept = np.array([name.renamed is not None for name in self.names], bool).take(names)
        sets, positions = np.array(page.sets, np.intp), kept.nonzero()[0]
        yield
        rows = [DROPPED] * len(page.label_sets)
        for at in np.sort(positions[np.unique(sets[positions], return_index=True)[1]]).tolist():
            labels = attach(own := page.label_sets[page.sets[at]])
            if relabel(labels, self.rules.per_set) is None:
                rows[page.sets[at]] = self._row(page.names[at], labels, own)
            yield from self._pause()
        return names, np.where(kept, np.array(rows, np.int32).take(sets), np.int32(DROPPED))

    def _per_sample(self, page: Page, attach: Attach) -> Steps[tuple[Numbers, Numbers]]:
        attached: dict[int, Labels] = {}
        names, rows = np.zeros(len(page.names), np.int32), np.full(len(page.names), DROPPED, np.int32)
        for at, (written, index) in enumerate(zip(page.names, page.sets, strict=True)):
            if index not in attached:
                attached[index] = attach(page.label_sets[index])
            labels = {**attached[index], "__name__": written}
            if relabel(labels, self.rules.per_sample) is not None or not labels:
                names[at] = self._name(written, None)
            elif "__name__" in labels:
                names[at] = self._name(written, renamed := labels.pop("__name__"))
                rows[at] = self._row(renamed, labels, page.label_sets[index])
            else:
                raise PageError(
                    f"metric_relabel_configs removed the metric name of {written}; keep __name__ in labelkeep, "
                    "and leave it out of labeldrop"
                )
            yield from self._pause()
        return names, rows

    def _pause(self) -> tuple[None, ...]:
        """Count one piece of work, and return a pause to yield after every so many."""
        self._effort += 1
        return () if self._effort % _STEP else (None,)

    def _name(self, written: str, renamed: str | None) -> int:
        if (written, renamed) not in self._name_numbers:
            if renamed is not None:
                self._limits.check_name(renamed)
            self._name_numbers[written, renamed] = len(self.names)
            self.names.append(Name(written, renamed))
        return self._name_numbers[written, renamed]

    def _row(self, name: str, labels: Labels, own: Labels) -> int:
        self._limits.check_labels(name, labels)
        try:
            row = self._maker.row(labels := classic_labels(labels))
        except CollisionError as error:
            self.collisions.append(f"{format_labels(own)}: {error}")
            return DROPPED - len(self.collisions)
        if row not in self.row_numbers:
            self.row_numbers[row] = len(self.rows)
            self.rows.append(row)
            if len(self._new_labels) < _LABELS_KEPT:
                self._new_labels[row] = labels
        return self.row_numbers[row]


@dataclass(frozen=True, slots=True, eq=False)
class Numbered:
    """The numbers of each sample's name and row, in the order of the page."""

    numbering: Numbering
    names: Numbers
    rows: Numbers

    def with_changes(self, changes: PageChanges, new: "Numbered") -> "Numbered":
        return Numbered(self.numbering, changes.merge(self.names, new.names), changes.merge(self.rows, new.rows))

    def distinct_names(self) -> Iterable[int]:
        """In the order in which they first appear."""
        later = self.names[1:]
        return dict.fromkeys([*self.names[:1].tolist(), *later[later != self.names[:-1]].tolist()])

    def filtered(self) -> bool:
        """Whether rules dropped more than whole metric names."""
        per_sample = bool(self.numbering.rules.per_sample)
        counts = np.array([per_sample or name.renamed is not None for name in self.numbering.names], bool)
        return bool(counts[self.names[self.rows == DROPPED]].any())

    def describe(self, position: int, served_name: str) -> str:
        """A sample that collides, for a message."""
        numbering, row = self.numbering, int(self.rows[position])
        if row < DROPPED:
            return numbering.names[int(self.names[position])].written + numbering.collisions[DROPPED - row - 1]
        return served_name + numbering.rows[row].decode().rstrip()
