"""A layout's rows as a profile's selectors see them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from federator.config.profile import Profile, Source
from federator.formats.families import COMPOUND
from federator.formats.labels import Labels
from federator.formats.selectors import Selector
from federator.series.layout import Layout, Rows, Schema

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Row(NamedTuple):
    family: int
    position: int
    labels: Labels


@lru_cache(maxsize=4096)
def families_of(schema: Schema, profile: Profile, selector: Selector) -> tuple[int, ...]:
    return tuple(
        index
        for index, family in enumerate(schema.families)
        if family.type not in COMPOUND and selector.matches_name(profile.field_name(family.name))
    )


def first(labels: Labels, names: Sequence[str]) -> str:
    """The first of these labels that is set. An exporter's label may have been moved aside for the target's."""
    for name in names:
        if value := labels.get("exported_" + name) or labels.get(name):
            return value
    return ""


def labels_read(sources: Sequence[Source]) -> set[str]:
    """The labels by which these sources choose and name their rows."""
    selectors = [each for source in sources for each in (*source.terms, *source.where, *source.when, *source.unless)]
    names = {matcher.label for selector in selectors for matcher in selector.labels}
    return names.union(*((*PLACEHOLDER.findall(source.part), *source.split_by) for source in sources))


class Table:
    def __init__(self, layout: Layout, profile: Profile, known: Mapping[bytes, Labels]) -> None:
        """`known` has the labels of some of the rows."""
        self.layout = layout
        self._profile = profile
        self.runs = runs = layout.rows()
        if profile.accompanies:  # it reads a few rows of a long page
            sources = [source for each in profile.readings.values() for source in each]
            selectors = [each for source in sources for each in (*source.terms, *source.when, *source.unless)]
            selectors += profile.virtual.listed_in if profile.virtual else ()
            runs = tuple(runs[family] for selector in selectors for family in self.families(selector))
        distinct = dict.fromkeys(row for rows in dict.fromkeys(runs) for row in rows)
        self.labels = {row: known.get(row) or layout.summary.labels(row) for row in distinct}

    def families(self, selector: Selector) -> tuple[int, ...]:
        return families_of(self.layout.schema, self._profile, selector)

    def rows(self, selector: Selector, *, once: bool = False) -> Iterator[Row]:
        """With `once`, families that have the very same rows as an earlier one are passed over."""
        seen: set[Rows] = set()
        for family in self.families(selector):
            rows = self.runs[family]
            if once and (rows in seen or seen.add(rows)):  # type: ignore[func-returns-value]
                continue
            for position, row in enumerate(rows):
                if not selector.labels or selector.matches_labels(self.labels[row]):
                    yield Row(family, position, self.labels[row])

    def name(self, family: int) -> str:
        return self._profile.field_name(self.layout.schema.families[family].name)
