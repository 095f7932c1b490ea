"""Give each host its rows, and fill them from its targets' latest pages.

A host's rows are always filled whole, so they depend on nothing but those pages. Where several targets have a reading,
the first one's value stands, except that a fault which any of them reports is never hidden.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import is_
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from federator.core.readings.table import SCRATCH, Origin, Place, Table, as_rows
from federator.model.views import Rows
from federator.profiles.columns import Slot, Values
from federator.profiles.extraction import Extractor, Floats, Plan, Positions, extract

Batch = dict[str, Rows]  # by scope
# Columns that no page fills.
TIME = "time"  # of the host's latest page
ERROR_EVENTS = "error_events"
_INFERRED = "inferred allocation"
READ_AT = "read at"  # of the table's state: the time of the page that a row was filled from


class HasValues(Protocol):
    values: Values
    time: float


class Feed(NamedTuple):
    """One target's part in a host's rows."""

    source: HasValues
    plan: Plan
    rows: Rows  # for each of the extractor's subjects


@dataclass(slots=True, eq=False)
class HostRows:
    places: Mapping[str, tuple[Place, ...]] = field(default_factory=dict)  # by scope
    rows: Mapping[str, Rows] = field(default_factory=dict)
    feeds: Sequence[Feed] = ()  # the best first
    time: float = 0.0  # of its latest page, as series are stamped
    heard: float = 0.0  # when a good page of its devices last came
    # The feeds and their pages' values, as of the last fill. None if the rows have been written to since.
    filled_from: tuple[object, ...] | None = None

    def by_place(self, scope: str) -> dict[Place, int]:
        return dict(zip(self.places[scope], self.rows[scope].tolist(), strict=True)) if scope in self.rows else {}


@lru_cache(maxsize=256)
def subjects(extractor: Extractor) -> tuple[tuple[str, Slot], ...]:
    """The devices, links and so on that the extractor has values for, each with its scope."""
    return tuple(dict.fromkeys((each.reading.scope, each.slot) for each in extractor.outputs))


@lru_cache(maxsize=256)
def _shared(places: tuple[Place, ...]) -> tuple[Place, ...]:
    return places


def allocate(table: Table, owner: object, held: HostRows, wanted: Mapping[str, Sequence[Place]]) -> None:
    """A place that stays keeps its row, and so what the checks know of it. With nothing wanted, all are released."""
    places = {scope: _shared(tuple(each)) for scope, each in wanted.items()}
    if places == held.places:
        return
    rows = {}
    for scope in dict.fromkeys((*places, *held.places)):
        block, old = table.block(scope), held.by_place(scope)
        if scope in places:
            rows[scope] = as_rows([old.pop(place, 0) or block.take_row(owner, place) for place in places[scope]])
        block.release(list(old.values()))
    held.places, held.rows, held.filled_from = places, rows, None


def connect(held: HostRows, source: HasValues, plan: Plan, places: Sequence[Place | None]) -> Feed:
    """`places` says what each of the extractor's subjects is. None is one whose values are not wanted."""
    rows = {scope: held.by_place(scope) for scope in held.rows}
    pairs = zip(subjects(plan.extractor), places, strict=True)
    return Feed(source, plan, as_rows([SCRATCH if at is None else rows[scope][at] for (scope, _), at in pairs]))


def infer_allocation(table: Table, held: HostRows, allocated: Sequence[float]) -> None:
    """For each device, what its workloads say of `allocated`, or NaN. A vendor's own reading beats it."""
    held.filled_from = None
    table.blocks["device"].state(_INFERRED)[held.rows["device"]] = allocated


def _repeats(host: HostRows) -> bool:
    """Whether the rows hold already what its pages say. If not, they are taken to be filled from those now."""
    before, host.filled_from = host.filled_from, (host.feeds, *[feed.source.values for feed in host.feeds])
    return before is not None and len(before) == len(host.filled_from) and all(map(is_, before, host.filled_from))


def _batch(hosts: Sequence[HostRows]) -> Batch:
    listed: dict[str, list[Rows]] = {}
    for host in hosts:
        for scope, rows in host.rows.items():
            listed.setdefault(scope, []).append(rows)
    return {scope: np.concatenate(each) for scope, each in listed.items()}


def _layers(hosts: Sequence[HostRows]) -> list[tuple[tuple[int, Extractor], list[Feed]]]:
    """Group the feeds by their rank and their extractor, the best rank first."""
    layers: dict[tuple[int, Extractor], list[Feed]] = {}
    for host in hosts:
        for rank, feed in enumerate(host.feeds):
            layers.setdefault((rank, feed.plan.extractor), []).append(feed)
    return sorted(layers.items(), key=lambda item: item[0][0])


class _Destination(NamedTuple):
    """Where an extractor's outputs of one scope go."""

    scope: str
    outputs: Positions
    subjects: Positions
    columns: Positions
    origins: NDArray[np.uint16]
    worst_wins: NDArray[np.bool_]
    each_subject: Positions  # once


class Filler:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._destinations = lru_cache(maxsize=256)(lambda extractor: tuple(self._find_destinations(extractor)))

    def fill(self, hosts: Sequence[HostRows]) -> tuple[Batch, set[object]]:
        """Gives the rows that were filled, and the owners of those in which a reading has appeared or gone."""
        repeated: list[HostRows] = []
        changed: list[HostRows] = []
        for host in hosts:
            (repeated if _repeats(host) else changed).append(host)
        batch = _batch(hosts)
        if not repeated:
            return batch, self._fill(hosts, batch) if hosts else set()
        self._renew(repeated)
        return batch, self._fill(changed, _batch(changed)) if changed else set()

    def _renew(self, hosts: Sequence[HostRows]) -> None:
        """Give rows whose values stay the times of their latest pages."""
        for (rank, extractor), feeds in _layers(hosts):
            self._note_times(extractor, feeds, merge=rank > 0)
        block = self._table.blocks["host"]
        time = block.column(TIME)
        block.values[np.concatenate([host.rows["host"] for host in hosts]), time] = [host.time for host in hosts]

    def _fill(self, hosts: Sequence[HostRows], batch: Batch) -> set[object]:
        blocks, layers = self._table.blocks, _layers(hosts)
        for (_, extractor), _ in layers:
            self._destinations(extractor)  # it may add columns
        time, allocated = blocks["host"].column(TIME), blocks["device"].column("allocated")
        events = blocks["device"].column(ERROR_EVENTS)
        missing = {scope: np.isnan(blocks[scope].values[rows]) for scope, rows in batch.items()}
        devices, device_rows = blocks["device"], batch["device"]
        counted = devices.values[device_rows, events]
        for scope, rows in batch.items():
            blocks[scope].values[rows], blocks[scope].origins[rows] = np.nan, 0
        for (rank, extractor), feeds in layers:
            self._write(extractor, feeds, merge=rank > 0)
        blocks["host"].values[batch["host"], time] = [host.time for host in hosts]
        devices.values[device_rows, events] = counted
        own = devices.values[device_rows, allocated]
        devices.values[device_rows, allocated] = np.where(np.isnan(own), devices.state(_INFERRED)[device_rows], own)
        reshaped: set[object] = set()
        for scope, rows in batch.items():
            differs = np.isnan(blocks[scope].values[rows]) != missing[scope]
            if differs.any():
                reshaped.update(map(blocks[scope].owners.__getitem__, rows[differs.any(axis=1)].tolist()))
        return reshaped

    def _note_times(self, extractor: Extractor, feeds: Sequence[Feed], *, merge: bool) -> Rows:
        """Note when each row was read, and return the rows, with a line for each feed."""
        rows = np.concatenate([feed.rows for feed in feeds]).reshape(len(feeds), -1)
        times = np.array([feed.source.time for feed in feeds])[:, None]
        for each in self._destinations(extractor):
            read_at, own = self._table.blocks[each.scope].state(READ_AT), rows[:, each.each_subject]
            read_at[own] = np.fmax(read_at[own], times) if merge else times
        return rows

    def _write(self, extractor: Extractor, feeds: Sequence[Feed], *, merge: bool) -> None:
        outputs = extract([(feed.plan, feed.source.values) for feed in feeds])
        rows = self._note_times(extractor, feeds, merge=merge)
        for each in self._destinations(extractor):
            block = self._table.blocks[each.scope]
            cells = rows[:, each.subjects].astype(np.intp) * len(block.columns) + each.columns
            values: Floats = outputs[:, each.outputs]
            origins = each.origins
            if merge:
                old, old_origins = block.values.take(cells), block.origins.take(cells)
                better = (np.isnan(old) & ~np.isnan(values)) | (old_origins == 0) | (each.worst_wins & (values > old))
                values, origins = np.where(better, values, old), np.where(better, origins, old_origins)
            block.values.reshape(-1)[cells], block.origins.reshape(-1)[cells] = values, origins

    def _find_destinations(self, extractor: Extractor) -> Iterator[_Destination]:
        table, numbers = self._table, {subject: number for number, subject in enumerate(subjects(extractor))}
        for scope in dict.fromkeys(scope for scope, _ in numbers):
            own = {n: each for n, each in enumerate(extractor.outputs) if each.reading.scope == scope}
            origins = [table.origin_number(Origin(extractor.profile, each.signature)) for each in own.values()]
            yield _Destination(
                scope,
                np.array(list(own)),
                np.array([numbers[scope, each.slot] for each in own.values()]),
                np.array([table.block(scope).column(each.name) for each in own.values()]),
                np.array(origins, dtype=np.uint16),
                np.array([each.reading.worst_wins for each in own.values()]),
                np.array([number for (of, _), number in numbers.items() if of == scope]),
            )
