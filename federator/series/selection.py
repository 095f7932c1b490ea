"""Which series a request's selectors take.

Selectors are matched against family names once per schema and against common labels once per
layout. Rows are read only for a matcher on a label that varies within the layout.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from federator.formats.families import Family
from federator.formats.labels import Labels
from federator.formats.selectors import Matcher, Selector
from federator.series.layout import LabelSummary, Rows, Schema, Snapshot, narrow, suffix_of
from federator.steps import Steps

_STEP = 500  # snapshots between pauses


class Group(NamedTuple):
    """Snapshots of one schema, and the indexes of the families to serve from them."""

    snapshots: list[Snapshot]
    families: Sequence[int]


def select(snapshots: Iterable[Snapshot], selectors: Sequence[Selector]) -> Steps[list[Group]]:
    """The union of what the selectors take; with none, everything."""
    alike: dict[tuple[Schema, tuple[int, ...]], list[Snapshot]] = {}
    narrowed: dict[Schema, list[Snapshot]] = {}
    names = cache(lambda schema: _NameMatches(schema, selectors))
    for count, snapshot in enumerate(snapshots, 1):
        schema, summary = snapshot.layout.schema, snapshot.layout.summary
        if not selectors:
            alike.setdefault((schema, ()), []).append(snapshot)
        elif left := _left_to_check(summary, selectors, names(schema).useful):
            if any(left.values()) or names(schema).splits_family:
                narrowed.setdefault(schema, []).append(_by_row(snapshot, names(schema), left))
                yield
            else:
                alike.setdefault((schema, tuple(left)), []).append(snapshot)
        if count % _STEP == 0:
            yield
    groups = [Group(members, range(len(schema.families))) for schema, members in narrowed.items()]
    for (schema, active), members in alike.items():
        groups.append(Group(members, names(schema).families(active) if selectors else range(len(schema.families))))
    return groups


class _NameMatches:
    """For each family of a schema and each suffix of it, the selectors that take that name."""

    def __init__(self, schema: Schema, selectors: Sequence[Selector]) -> None:
        self.takers = [_matching_selectors(family, selectors) for family in schema.families]
        self.useful = sorted({each for family in self.takers for takers in family.values() for each in takers})
        self.splits_family = any(len(set(family.values())) > 1 for family in self.takers)

    def families(self, active: Sequence[int]) -> list[int]:
        return [
            index
            for index, family in enumerate(self.takers)
            if any(not takers.isdisjoint(active) for takers in family.values())
        ]


def _matching_selectors(family: Family, selectors: Sequence[Selector]) -> dict[str, frozenset[int]]:
    return {
        suffix: frozenset(n for n, selector in enumerate(selectors) if selector.matches_name(family.name + suffix))
        for suffix in family.suffixes
    }


def _left_to_check(
    summary: LabelSummary, selectors: Sequence[Selector], useful: Sequence[int]
) -> dict[int, list[Matcher]]:
    """The selectors that the common labels allow, each with its matchers on varying labels."""
    left: dict[int, list[Matcher]] = {}
    for number in useful:
        varying = []
        for matcher in selectors[number].labels:
            if matcher.label in summary.varying:
                varying.append(matcher)
            elif not matcher.matches(summary.common.get(matcher.label, "")):
                break
        else:
            left[number] = varying
    return left


def _by_row(snapshot: Snapshot, names: _NameMatches, left: dict[int, list[Matcher]]) -> Snapshot:
    summary = snapshot.layout.summary
    needs_labels = any(left.values())
    verdicts: dict[bytes, tuple[str, list[int]]] = {}

    def takes(takers: dict[str, frozenset[int]], row: bytes) -> bool:
        if row not in verdicts:
            labels: Labels = summary.labels(row) if needs_labels else {}
            passed = [n for n, rest in left.items() if all(m.matches(labels.get(m.label, "")) for m in rest)]
            verdicts[row] = suffix_of(row), passed
        suffix, passed = verdicts[row]
        return not takers[suffix].isdisjoint(passed)

    def keep(index: int, rows: Rows) -> list[bool] | bool:
        takers = names.takers[index]
        if all(each.isdisjoint(left) for each in takers.values()):
            return False
        return [takes(takers, row) for row in rows]

    return narrow(snapshot, keep)
