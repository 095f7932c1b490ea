"""Decides what is sent, and under which time.

Three invariants keep every series in order:

1. A series is held by at most one entry, which knows when it was last sent. A new layout takes its series from
   the entries that held them before, and starts after their time.
2. What an entry still holds when its layout goes is marked stale, and the time of that is remembered.
3. A round has each series at most once. So its requests may be sent side by side, and may be sent twice.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from federator.formats.families import Family
from federator.series.layout import Identity, Layout, Schema, Snapshot
from federator.series.report import is_up
from federator.series.view import Lost, repeats_among, share_a_name, without
from federator.steps import Steps

# A store hides a series five minutes after its last sample, so a verdict that nothing renews is repeated.
REPEAT_MS = 120_000
_REMEMBER_MS = 600_000  # the time of a stale marker


class Reading(NamedTuple):
    snapshot: Snapshot
    time: int  # Unix milliseconds, like every time here


class Stale(NamedTuple):
    layout: Layout
    time: int
    successors: Sequence[Layout]  # write_relabel_configs may make one of their series the same as one that goes


@dataclass(slots=True)
class Round:
    readings: list[Reading] = field(default_factory=list)
    stale: list[Stale] = field(default_factory=list)
    retired: list[Layout] = field(default_factory=list)  # no later round has these


class _Sent(NamedTuple):
    time: int
    round: int


@dataclass(slots=True, eq=False)
class _Entry:
    layout: Layout  # as it is sent, which is without the rows in `lost`
    lost: dict[int, set[bytes]] | None
    held: Snapshot  # the last one sent, less the series that others have taken since
    sent: _Sent
    successors: tuple[Reading, ...] = ()


class RoundPlanner:
    """Sorts snapshots and stale markers into rounds, each of which holds a series at most once."""

    def __init__(self, floor: int) -> None:
        """Samples up to `floor` may have been sent by an earlier process."""
        self._floor = floor
        self._entries: dict[Layout, _Entry] = {}
        self._by_identity: dict[Identity, list[_Entry]] = {}
        self._ended: dict[Identity, dict[Schema, _Sent]] = {}
        self._sources: dict[int, Sequence[Snapshot]] = {}
        self._derived: set[Layout] = set()
        self._rounds = [Round()]
        self._round = 0

    def take_rounds(self) -> list[Round]:
        rounds, self._rounds = self._rounds, [Round()]
        self._round += 1
        return rounds

    def families(self) -> set[Family]:
        return {family for schema in {layout.schema for layout in self._entries} for family in schema.families}

    def put(self, source: int, snapshots: Sequence[Snapshot], now: int, lost: Lost) -> Steps[None]:
        """What a source showed from `now` on. One that was removed has no snapshots."""
        layouts = [each.layout for each in snapshots]
        gone = [self._entries.pop(each.layout) for each in self._sources.pop(source, ()) if each.layout not in layouts]
        for snapshot in snapshots:
            if not self._repeat(snapshot, now, lost):
                yield from self._admit(snapshot, now, lost, gone)
        for entry in gone:
            self._retire(entry, self._entries[layouts[0]].sent.time if layouts else now)
        if snapshots:
            self._sources[source] = snapshots

    def put_derived(self, derived: Mapping[int, Sequence[Snapshot]], now: int, lost: Lost) -> Steps[None]:
        """All `accel_*` series. They may move from one key to another, so they are followed by layout alone."""
        before, self._derived = self._derived, {each.layout for snapshots in derived.values() for each in snapshots}
        gone = [self._entries.pop(layout) for layout in before - self._derived]
        for snapshots in derived.values():
            for snapshot in snapshots:
                if not self._repeat(snapshot, now, lost):
                    yield from self._admit(snapshot, now, lost, ())
            yield
        for entry in gone:
            self._retire(entry, now)

    def tidy(self, now: int, lost: Lost) -> Steps[None]:
        """Call it now and then. A host that has stopped pushing says `up 0` only once."""
        for source, snapshots in [each for each in self._sources.items() if not is_up(each[1][0])]:
            yield from self.put(source, snapshots, now, lost)
        for identity, ended in list(self._ended.items()):
            if (last := max(ended.values()).time) < now - _REMEMBER_MS:
                self._floor = max(self._floor, last)
                del self._ended[identity]

    def _repeat(self, snapshot: Snapshot, now: int, lost: Lost) -> bool:
        """False unless the snapshot has the same series as the last one of its layout."""
        entry = self._entries.get(snapshot.layout)
        if entry is None or entry.held.layout is not entry.layout or entry.lost != lost.get(snapshot.layout):
            return False
        if entry.lost:
            snapshot = without(snapshot, entry.lost)._replace(layout=entry.layout)
        if (
            snapshot.time != entry.held.time
            or snapshot.values != entry.held.values
            or now > entry.sent.time + REPEAT_MS
        ):
            entry.sent = self._send(snapshot, now, entry.sent)
        entry.held = snapshot
        return True

    def _admit(self, snapshot: Snapshot, now: int, lost: Lost, replaced: Iterable[_Entry]) -> Steps[None]:
        key, rows_lost = snapshot.layout, lost.get(snapshot.layout)
        snapshot = without(snapshot, rows_lost) if rows_lost else snapshot
        layout, identities = snapshot.layout, snapshot.layout.summary.identities
        before = {each for each in replaced if share_a_name(each.layout.schema, layout.schema)}
        for other in {each for identity in identities for each in self._by_identity.get(identity, ())}:
            if _may_overlap(layout, other.layout):
                # A copy, as the two may be one object.
                theirs = replace(other.held.layout)
                if taken := (yield from repeats_among((layout, theirs))).get(theirs):
                    other.held = without(other.held, taken)
                    before.add(other)
        earlier = [_Sent(self._floor, -1), *(each.sent for each in before)]
        for identity in identities:
            earlier += [
                sent for schema, sent in self._ended.get(identity, {}).items() if share_a_name(schema, layout.schema)
            ]
        sent = self._send(snapshot, now, _Sent(*map(max, zip(*earlier, strict=True))))
        for other in before:
            other.successors = (*other.successors[-3:], Reading(snapshot, sent.time))
        if old := self._entries.get(key):
            self._retire(old, sent.time)
        entry = self._entries[key] = _Entry(layout, rows_lost, snapshot, sent)
        for identity in identities:
            self._by_identity.setdefault(identity, []).append(entry)

    def _send(self, snapshot: Snapshot, now: int, last: _Sent) -> _Sent:
        """Under its scrape's time. If that is taken, the change is as new as `now`."""
        time = int(snapshot.time * 1000)
        sent = self._after(last, time if time > last.time else now)
        self._rounds[-1].readings.append(Reading(snapshot, sent.time))
        return sent

    def _after(self, last: _Sent, time: int) -> _Sent:
        if last.round == self._round:
            self._rounds.append(Round())
            self._round += 1
        return _Sent(max(time, last.time + 1), self._round)

    def _retire(self, entry: _Entry, time: int) -> None:
        rest, identities = entry.held.layout, entry.layout.summary.identities
        if len(rest):
            # At the time of its successor, so that a device never has two states at once.
            time = entry.successors[-1].time if entry.successors else time
            sent = self._after(entry.sent, time)
            self._rounds[-1].stale.append(Stale(rest, sent.time, [each.snapshot.layout for each in entry.successors]))
            for identity in identities:
                ended = self._ended.setdefault(identity, {})
                ended[rest.schema] = _Sent(max(sent.time, ended.get(rest.schema, sent).time), sent.round)
        self._rounds[-1].retired.append(entry.layout)
        for identity in identities:
            self._by_identity[identity].remove(entry)
            if not self._by_identity[identity]:
                del self._by_identity[identity]


def _may_overlap(one: Layout, other: Layout) -> bool:
    """One target may speak for a thousand hosts, each with a layout of its own."""
    mine, theirs = one.summary.common.get("host"), other.summary.common.get("host")
    return (mine == theirs or mine is None or theirs is None) and share_a_name(one.schema, other.schema)
