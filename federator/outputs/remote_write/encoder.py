"""From a round to requests. Python-level work is per snapshot and per request, and never per sample."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from federator.formats.families import Family
from federator.formats.floats import parse_floats
from federator.loops import lines
from federator.outputs.remote_write import protocol
from federator.outputs.remote_write.labels import EncodedLabels, encode_labels
from federator.outputs.remote_write.protocol import Request
from federator.outputs.remote_write.rounds import Round
from federator.relabel.rules import Rule
from federator.relabel.samples import SampleRules
from federator.series.layout import Layout
from federator.steps import Steps

_FRAMING = 5  # at most, for a series' key and length


class Bounds(NamedTuple):
    """Of one request. A single series that is larger goes alone."""

    samples: int
    size: int  # in bytes, before compression


class _Part(NamedTuple):
    labels: EncodedLabels
    values: Sequence[bytes] | None  # None for stale markers
    time: int


class Encoder:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = SampleRules.arrange(rules)
        self._rewrites = not all(rule.only_filters for rule in rules)
        self._labels: dict[Layout, EncodedLabels] = {}

    def keeps(self, name: str) -> bool:
        return self._rules.keeps_name(name)

    def encode(self, round_: Round, bounds: Bounds, emit: Callable[[Request], None]) -> Steps[int]:
        """Gives the number of samples that the rules made invalid."""
        readings, markers = [], []
        for (layout, values, _), time in round_.readings:
            if (labels := self._labels.get(layout)) is None:
                labels = self._labels[layout] = yield from encode_labels(layout, self._rules)
            readings.append(_Part(labels, values, time))
        for layout, time, successors in round_.stale:
            labels = yield from encode_labels(layout, self._rules, successors if self._rewrites else ())
            markers.append(_Part(labels, None, time))
        for layout in round_.retired:
            self._labels.pop(layout, None)
        for group in (*_groups(readings, bounds.samples), *_groups(markers, bounds.samples)):
            for request in _requests(group, bounds):
                emit(request)
                yield
        return sum(part.labels.invalid for part in readings)


def metadata_requests(families: Iterable[Family], bounds: Bounds) -> list[Request]:
    fields = [protocol.metadata(each) for each in sorted(families) if each.help or each.type != "untyped"]
    cuts = _cuts(np.array([len(each) for each in fields]), bounds)
    return [Request(protocol.compress(b"".join(fields[cut])), 0) for cut in cuts]


def _groups(parts: Iterable[_Part], samples: int) -> Iterable[list[_Part]]:
    group: list[_Part] = []
    total = 0
    for part in parts:
        if count := len(part.labels):
            if group and total + count > samples:
                yield group
                group, total = [], 0
            group.append(part)
            total += count
    if group:
        yield group


def _requests(group: Sequence[_Part], bounds: Bounds) -> Iterable[Request]:
    table: list[bytes] = []
    starts = []
    for part in group:
        starts.append(len(table))
        table += part.labels.table()
    counts = [len(part.labels) for part in group]
    pieces = np.concatenate([part.labels.arrangement.pieces for part in group]) + np.repeat(starts, counts)[:, None]
    lengths = np.fromiter(map(len, table), np.int64, len(table))[pieces]
    sizes = lengths[:, 0] + lengths[:, 1] + lengths[:, 2] + protocol.SAMPLE_BYTES
    samples = protocol.samples(_bits(group, counts), [part.time for part in group], counts)
    # Like series have like sizes, so only a few starts are made.
    known_sizes = np.bincount(sizes).nonzero()[0]
    # Four pieces for each series, which its sample follows.
    order = np.empty((len(sizes), 4), np.int32)
    order[:, 0], order[:, 1:] = known_sizes.searchsorted(sizes) + len(table), pieces
    table += map(protocol.field_start, known_sizes.tolist())
    for cut in _cuts(sizes + _FRAMING, bounds):
        body = lines.gather(table, order[cut].tobytes(), 4, samples[cut].tobytes(), protocol.SAMPLE_BYTES)
        yield Request(protocol.compress(body), cut.stop - cut.start)


def _cuts(sizes: NDArray[np.int64], bounds: Bounds) -> Iterable[slice]:
    ends, start = sizes.cumsum(), 0
    while start < len(sizes):
        fitting = int(ends.searchsorted(ends[start] - sizes[start] + bounds.size, "right"))
        stop = max(start + 1, min(fitting, start + bounds.samples))
        yield slice(start, stop)
        start = stop


def _bits(group: Sequence[_Part], counts: list[int]) -> NDArray[np.uint64]:
    if group[0].values is None:
        return np.full(sum(counts), protocol.STALE, np.uint64)
    values = parse_floats(b"".join([b"".join(part.values or ()) for part in group]))
    if len(values) != sum(counts):  # rules have dropped some
        arrangements = [part.labels.arrangement for part in group]
        starts = np.cumsum([0, *(each.size for each in arrangements[:-1])])
        values = values[np.concatenate([each.values for each in arrangements]) + starts.repeat(counts)]
    return values.view(np.uint64)
