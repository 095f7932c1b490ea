"""A layout's labels as protobuf, made once for many scrapes.

Labels are sorted, and `__name__` falls between upper and lower case. So a series is three pieces: the labels
before its name, its name, and the labels after it. Series with one label set share the first and the last.
"""

from array import array
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from federator.formats.labels import CollisionError, classic_labels, classic_metric_name, read_labels
from federator.outputs.remote_write.protocol import compress, decompress, label
from federator.relabel.rules import Rule, relabel
from federator.relabel.samples import SampleRules
from federator.series.layout import Layout
from federator.steps import Steps

_SEPARATOR = b"\xff" * 5  # in no UTF-8 text, and longer than any length's varint
_STEP = 200  # series between pauses

_Sides = tuple[bytes, bytes]
_Series = tuple[str, _Sides]


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class Arrangement:
    """Which pieces make up each series. Like targets share one."""

    names: tuple[bytes, ...]
    pieces: NDArray[np.int32]  # three for each series: positions in the names followed by the label sets
    values: NDArray[np.int32]  # each series' position among the layout's values
    size: int  # of the layout


_arrangements: WeakValueDictionary[tuple[object, ...], Arrangement] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class EncodedLabels:
    arrangement: Arrangement
    packed_sets: bytes  # compressed, since a target's label sets are much alike and would take megabytes in all
    invalid: int  # series that the rules leave with no name, or with the labels of another

    def __len__(self) -> int:
        return len(self.arrangement.values)

    def table(self) -> list[bytes]:
        return [*self.arrangement.names, *decompress(self.packed_sets).split(_SEPARATOR)]


def encode_labels(layout: Layout, rules: SampleRules, but_for: Sequence[Layout] = ()) -> Steps[EncodedLabels]:
    """Leaves out the series that the rules drop, and those that they make the same as one in `but_for`."""
    taken: set[_Series | None] = set()
    for other in but_for:
        for position, series in enumerate(_relabelled(other, rules)):
            taken.add(series)
            if position % _STEP == 0:
                yield
    names: dict[str, int] = {}
    sets: dict[_Sides, int] = {}
    seen: set[tuple[int, int]] = set()
    pieces, values, invalid = array("i"), array("i"), 0
    for position, series in enumerate(_relabelled(layout, rules)):
        if series is not None and not (taken and series in taken):
            name, at = names.setdefault(series[0], len(names)), sets.setdefault(series[1], 2 * len(sets))
            if not series[0] or (name, at) in seen:
                invalid += 1
            else:
                seen.add((name, at))
                pieces.extend((at, name, at + 1))
                values.append(position)
        if position % _STEP == 0:
            yield
    packed = compress(_SEPARATOR.join([side for sides in sets for side in sides]))
    return EncodedLabels(_arrangement(tuple(names), pieces, values, len(layout)), packed, invalid)


def _arrangement(names: tuple[str, ...], pieces: "array[int]", values: "array[int]", size: int) -> Arrangement:
    key = (names, xxh3_128_digest(pieces.tobytes() + values.tobytes()), size)
    if (found := _arrangements.get(key)) is None:
        positions = np.array(pieces, np.int32).reshape(-1, 3)
        positions[:, ::2] += len(names)
        encoded = tuple(label("__name__", name) for name in names)
        found = _arrangements[key] = Arrangement(encoded, positions, np.array(values, np.int32), size)
    return found


def _relabelled(layout: Layout, rules: SampleRules) -> Iterator[_Series | None]:
    """In the order of the layout's values. None is a series that a rule drops, and an invalid one has no name."""
    known: dict[bytes, _Series | None] = {}
    for family, rows in layout.families():
        kept = {suffix: rules.keeps_name(family.name + suffix) for suffix in family.suffixes}
        for row in rows:
            start = row.index(b"{")
            suffix, text = row[:start].decode(), row[start:]
            if not kept[suffix]:
                yield None
            elif rules.per_sample:
                yield _apply(text, family.name + suffix, rules.per_sample)
            else:
                series = known[text] = known[text] if text in known else _apply(text, "any", rules.per_set)
                yield series and (series[0] and family.name + suffix, series[1])


def _apply(text: bytes, name: str, rules: Sequence[Rule]) -> _Series | None:
    labels = read_labels(text.decode())
    if not labels.get("instance"):  # /federate says instance="", and remote write forbids an empty value
        labels.pop("instance", None)
    if rules:
        labels["__name__"] = name
        if relabel(labels, rules) is not None or not labels:
            return None
        name = classic_metric_name(labels.pop("__name__", ""))
        try:
            labels = dict(sorted(classic_labels(labels).items()))
        except CollisionError:
            return "", (b"", b"")
    fields, split = list(map(label, labels, labels.values())), bisect(list(labels), "__name__")
    return name, (b"".join(fields[:split]), b"".join(fields[split:]))
