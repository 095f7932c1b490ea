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
# Work between pauses, in samples. A label set costs about as much as twenty.
_STEP = 4000
_SET_COST = 20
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
        names: list[int] = []
        rows: list[int] = []
        for name, row in (self._per_sample if self.rules.per_sample else self._per_name_and_set)(page, attach):
            names.append(name)
            rows.append(row)
            self._effort += 1
            if self._effort > _STEP:
                self._effort = 0
                yield
        self._first_size = self._first_size or self._size()
        return Numbered(self, np.array(names, np.int32), np.array(rows, np.int32))

    def _per_name_and_set(self, page: Page, attach: Attach) -> Iterable[tuple[int, int]]:
        names: dict[str, tuple[int, bool]] = {}
        rows: dict[int, int] = {}
        for written, index in zip(page.names, page.sets, strict=True):
            if written not in names:
                kept = self.rules.keeps_name(written)
                names[written] = self._name(written, written if kept else None), kept
            name, kept = names[written]
            if kept and index not in rows:
                labels = attach(own := page.label_sets[index])
                rows[index] = (
                    self._row(written, labels, own) if relabel(labels, self.rules.per_set) is None else DROPPED
                )
            yield name, rows[index] if kept else DROPPED

    def _per_sample(self, page: Page, attach: Attach) -> Iterable[tuple[int, int]]:
        attached: dict[int, Labels] = {}
        for written, index in zip(page.names, page.sets, strict=True):
            if index not in attached:
                attached[index] = attach(page.label_sets[index])
            labels = {**attached[index], "__name__": written}
            if relabel(labels, self.rules.per_sample) is not None or not labels:
                yield self._name(written, None), DROPPED
            elif "__name__" in labels:
                renamed = labels.pop("__name__")
                yield self._name(written, renamed), self._row(renamed, labels, page.label_sets[index])
            else:
                raise PageError(
                    f"metric_relabel_configs removed the metric name of {written}; keep __name__ in labelkeep, "
                    "and leave it out of labeldrop"
                )

    def _name(self, written: str, renamed: str | None) -> int:
        if (written, renamed) not in self._name_numbers:
            if renamed is not None:
                self._limits.check_name(renamed)
            self._name_numbers[written, renamed] = len(self.names)
            self.names.append(Name(written, renamed))
        return self._name_numbers[written, renamed]

    def _row(self, name: str, labels: Labels, own: Labels) -> int:
        self._effort += _SET_COST
        self._limits.check_labels(name, labels)
        try:
            row = self._maker.row(classic_labels(labels))
        except CollisionError as error:
            self.collisions.append(f"{format_labels(own)}: {error}")
            return DROPPED - len(self.collisions)
        if row not in self.row_numbers:
            self.row_numbers[row] = len(self.rows)
            self.rows.append(row)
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
