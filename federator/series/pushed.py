"""One host's pushed points, merged field by field into a page."""

import math
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count

import numpy as np

from federator.formats.changes import NEW, PageChanges
from federator.formats.exposition import Page
from federator.formats.line_protocol import Point, Tags

_COMMON = {b"%d" % number: b"%d\n" % number for number in range(1000)}
_SHARED_FIELDS = 256  # past this, copying the table for each new field would take quadratic time
_RESHAPED = range(0)
_MAX_DUPLICATES = 16  # different values that are kept for one field, beside the one that is served


@lru_cache(maxsize=1024)
def _shared_positions(names: tuple[str, ...]) -> dict[str, int]:
    return dict(zip(names, count()))


def _positions(names: tuple[str, ...]) -> dict[str, int]:
    """Thousands of links have the same fields, so a small table is shared, and must not be changed."""
    return _shared_positions(names) if len(names) <= _SHARED_FIELDS else dict(zip(names, count()))


class _Entry:
    """The latest fields of one measurement and identity."""

    __slots__ = ("duplicates", "positions", "received", "samples", "stamps", "tags", "tags_stamp", "values")

    def __init__(self, tags: Tags, stamp: int) -> None:
        self.tags = tags
        self.tags_stamp = stamp
        self.samples = _RESHAPED  # where its samples stood in the last page
        self.positions = _positions(())
        self.values: list[bytes | str] = []  # numbers end in a newline, as in a page
        self.stamps = array("q")  # the sender's clock, which only orders its own points
        self.received = array("d")  # ours, by which they expire
        self.duplicates: dict[str, list[bytes]] | None = None  # by field, what was overwritten under one timestamp

    def merge(self, point: Point, stamp: int, now: float) -> bool:
        """The newer value of each field wins. True if more than values changed."""
        reshaped = False
        if stamp >= self.tags_stamp:
            reshaped = point.tags != self.tags
            self.tags, self.tags_stamp = point.tags, stamp
        if not point.fields.keys() <= self.positions.keys():
            new = [name for name in point.fields if name not in self.positions]
            if len(self.positions) > _SHARED_FIELDS:
                self.positions.update(zip(new, count(len(self.positions))))
            else:
                self.positions = _positions((*self.positions, *new))
            reshaped = True
            self.values += [""] * len(new)
            self.stamps.extend([stamp] * len(new))
            self.received.extend([now] * len(new))
        for name, value in point.fields.items():
            position = self.positions[name]
            if stamp >= (last := self.stamps[position]):
                old = self.values[position]
                if stamp == last:
                    if point.timestamp is not None:
                        reshaped |= self._keep_duplicate(name, old, value)
                elif self.duplicates and self.duplicates.pop(name, None):
                    reshaped = True
                if isinstance(value, str) or isinstance(old, str):
                    reshaped = reshaped or value != old
                self.values[position] = value if isinstance(value, str) else _COMMON.get(value) or value + b"\n"
                self.stamps[position], self.received[position] = stamp, now
        return reshaped

    def _keep_duplicate(self, name: str, old: bytes | str, new: bytes | str) -> bool:
        """True if `old` is added to the duplicates.

        Telegraf passes on an exporter's duplicate rows as points with the same tags and timestamp. The last is served,
        as in InfluxDB. The others stay on the page as duplicates until the field has a newer value.
        """
        held = self.duplicates or {}
        others = held.get(name, [])
        if isinstance(old, str) or old[:-1] == new or old in others or len(others) >= _MAX_DUPLICATES:
            return False
        held[name], self.duplicates = [*others, old], held
        return True

    def drop_older(self, oldest: float) -> None:
        kept = [(name, at) for name, at in self.positions.items() if self.received[at] > oldest]
        self.positions = _positions(tuple(name for name, _ in kept))
        if self.duplicates:
            self.duplicates = {name: each for name, each in self.duplicates.items() if name in self.positions} or None
        self.values = [self.values[at] for _, at in kept]
        self.stamps = array("q", [self.stamps[at] for _, at in kept])
        self.received = array("d", [self.received[at] for _, at in kept])
        self.tags_stamp = min(self.tags_stamp, max(self.stamps, default=0))


class PushedSeries:
    def __init__(self) -> None:
        self.reshaped = False  # since the last `page` or `changes`
        self.oldest = math.inf  # no field was received before this
        self._entries: dict[tuple[str, Tags], _Entry] = {}
        self._fields = 0

    def __len__(self) -> int:
        return self._fields

    def growth(self, point: Point, identity: Sequence[str] | None) -> int:
        """How many fields the point would add."""
        entry = self._entries.get(_key(point, identity))
        return sum(name not in entry.positions for name in point.fields) if entry else len(point.fields)

    def merge(self, point: Point, identity: Sequence[str] | None, stamp: int, now: float) -> bool:
        """`identity` names the tags that say what the point is about; with None, all do.

        False if newer values had already arrived for all of its fields.
        """
        entry = self._entries.get(key := _key(point, identity))
        if entry is None:
            entry = self._entries[key] = _Entry(point.tags, stamp)
        before = len(entry.values)
        if entry.merge(point, stamp, now):
            self.reshaped, entry.samples = True, _RESHAPED
        self._fields += len(entry.values) - before
        self.oldest = min(self.oldest, now)
        return any(entry.stamps[entry.positions[name]] == stamp for name in point.fields)

    def expire(self, oldest: float) -> None:
        """Drop the fields received at or before this time."""
        for key, entry in list(self._entries.items()):
            if min(entry.received) <= oldest:
                self.reshaped, entry.samples = True, _RESHAPED
                entry.drop_older(oldest)
                if not entry.values:
                    del self._entries[key]
        self.oldest = min((min(entry.received) for entry in self._entries.values()), default=math.inf)
        self._recount()

    def forget_timestamps(self) -> None:
        """So that whatever comes next is newer."""
        for entry in self._entries.values():
            entry.tags_stamp, entry.stamps = -(2**63), array("q", [-(2**63)] * len(entry.values))

    def drop(self, unwanted: Callable[[str, Tags], bool]) -> None:
        self._entries = {key: entry for key, entry in self._entries.items() if not unwanted(key[0], entry.tags)}
        self.reshaped = True
        self._recount()

    def _recount(self) -> None:
        self._fields = sum(len(entry.values) for entry in self._entries.values())

    def page(self) -> Page:
        for entry in self._entries.values():
            entry.samples = _RESHAPED
        page = self.changes().new
        page.values = self.values().splitlines(keepends=True)
        return page

    def changes(self) -> PageChanges:
        """How the page differs from that of the last call to this or to `page`. Its samples have no values."""
        page = Page()
        origins: list[int] = []
        for (measurement, _), entry in self._entries.items():
            start, before = len(origins), len(page.names)
            if entry.samples:
                origins += entry.samples
            else:
                _add_samples(page, measurement, entry)
                origins += [NEW] * (len(page.names) - before)
            entry.samples = range(start, len(origins))
        self.reshaped = False
        return PageChanges(np.array(origins, np.intp), page)

    def values(self) -> bytes:
        """One on each line, in the order of `page`."""
        return b"".join([value for entry in self._entries.values() for value in _page_values(entry)])


def _add_samples(page: Page, measurement: str, entry: _Entry) -> None:
    tags, strings = dict(entry.tags), {}
    if "__name__" in tags:
        tags["exported___name__"] = tags.pop("__name__")
    page.label_sets.append(tags)
    for name, value in zip(entry.positions, entry.values, strict=True):
        if isinstance(value, str):
            strings["exported_" + name if name in tags or name == "__name__" else name] = value
        else:
            page.names.append(series_name(measurement, name))
            page.sets.append(len(page.label_sets) - 1)
    for name, others in (entry.duplicates or {}).items():
        page.names += [series_name(measurement, name)] * len(others)
        page.sets += [len(page.label_sets) - 1] * len(others)
    if strings:
        page.label_sets.append(tags | strings)
        page.names.append(measurement + "_info")
        page.sets.append(len(page.label_sets) - 1)


def _key(point: Point, identity: Sequence[str] | None) -> tuple[str, Tags]:
    tags = point.tags if identity is None else tuple([tag for tag in point.tags if tag[0] in identity])
    return point.measurement, tags


def _page_values(entry: _Entry) -> list[bytes]:
    """In the order of `_add_samples`."""
    numbers = [value for value in entry.values if isinstance(value, bytes)]
    has_text = len(numbers) < len(entry.values)
    if entry.duplicates:
        numbers += [value for others in entry.duplicates.values() for value in others]
    return [*numbers, b"1\n"] if has_text else numbers


@lru_cache(maxsize=8192)
def series_name(measurement: str, field: str) -> str:
    return measurement if field == "value" else f"{measurement}_{field}"
