"""The merged view: the latest snapshots of every source, with each series in it once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter, is_not

from federator.formats.families import COMPOUND
from federator.formats.selectors import Selector
from federator.series.index import Index
from federator.series.layout import Duplicates, Identity, Layout, Schema, Snapshot, narrow, suffix_of
from federator.series.report import is_up
from federator.steps import Steps

# For each layout that loses series, by family index: the rows that it loses.
Lost = dict[Layout, dict[int, set[bytes]]]
Derived = Mapping[int, Sequence[Snapshot]]  # by the key of the source that they go with
_layout = attrgetter("layout")
_STEP = 5000  # rows between pauses


@dataclass(frozen=True, slots=True)
class Cut:
    """The view at one moment."""

    snapshots: list[Snapshot]
    duplicates: dict[int, Duplicates]  # by source: its series that another source supplies


class View:
    def __init__(self) -> None:
        self._sources: dict[int, Sequence[Snapshot]] = {}
        # The sources by what their layouts hold. These change only when a layout does.
        self._by_identity = Index[Identity]()
        self._by_host = Index[str | None]()  # None: several
        self._by_schema = Index[Schema]()
        self._settled: dict[tuple[Layout, ...], Lost] = {}
        self._listener: Callable[[int, Sequence[Snapshot]], None] = lambda _source, _snapshots: None

    def listen(self, listener: Callable[[int, Sequence[Snapshot]], None]) -> None:
        """It hears what is here now, and then each `put`. A source that is removed comes with no snapshots."""
        self._listener = listener
        for source, snapshots in self._sources.items():
            listener(source, snapshots)

    def put(self, source: int, snapshots: Sequence[Snapshot]) -> None:
        """Replace what a source shows. Its snapshots share no series, and its report comes first."""
        old = self._sources.get(source, ())
        self._sources[source] = snapshots
        if len(old) != len(snapshots) or any(map(is_not, map(_layout, old), map(_layout, snapshots))):
            self._reindex(source, old, snapshots)
        self._listener(source, snapshots)

    def remove(self, source: int) -> None:
        self._reindex(source, self._sources.pop(source, ()), ())
        self._listener(source, ())

    def _reindex(self, source: int, old: Sequence[Snapshot], new: Sequence[Snapshot]) -> None:
        self._by_identity.move(source, _identities(old), _identities(new))
        self._by_host.move(source, _hosts(old), _hosts(new))
        self._by_schema.move(source, {each.layout.schema for each in old}, {each.layout.schema for each in new})

    def cut(self, derive: Steps[Derived] | None = None, selectors: Sequence[Selector] = ()) -> Steps[Cut]:
        """Sources that no selector can take may be left out. The snapshots that `derive` gives go with the source of
        their key. The sources are taken before any pause, so both can be of one moment.

        Where series collide, a report beats a derived snapshot, which beats a page; then the lower source wins.
        Of two reports, one that says `up 0` wins, so that a dead target cannot hide behind a live one.
        """
        sources, lost = yield from self._merge(derive, self._candidates(selectors))
        cut = Cut([], {})
        for key, snapshots in sources.items():
            for snapshot in snapshots:
                if lost and (rows_lost := lost.get(snapshot.layout)):
                    cut.snapshots.append(without(snapshot, rows_lost))
                    cut.duplicates[key] = cut.duplicates.get(key, Duplicates()).plus(
                        *_describe(snapshot.layout, rows_lost)
                    )
                    yield
                else:
                    cut.snapshots.append(snapshot)
        return cut

    def lost(self, derived: Derived) -> Steps[Lost]:
        """The series that `cut` would leave out, as they collide."""
        return (yield from self._merge(derived, set()))[1]

    def _merge(
        self, derive: Steps[Derived] | Derived | None, wanted: set[int] | None
    ) -> Steps[tuple[dict[int, Sequence[Snapshot]], Lost]]:
        # Only sources that claim one job and instance can share a series.
        colliding_sources, every = self._by_identity.crowds(), dict(self._sources)
        derived = derive if isinstance(derive, Mapping) else (yield from derive) if derive else {}
        if wanted is None:
            sources = every
        else:
            sources = {key: every[key] for key in sorted(wanted.union(*colliding_sources, derived) & every.keys())}
        for key, extra in derived.items():
            own = sources.get(key, ())
            sources[key] = (*own[:1], *extra, *own[1:])
            if any(share_a_name(a.layout.schema, b.layout.schema) for a in extra for b in own[1:]):
                colliding_sources.add(frozenset([key]))
            if not _identities(extra) <= _identities(own[:1]):  # they speak for other targets too
                others = {other for identity in _identities(extra) for other in self._by_identity.get(identity)}
                others &= every.keys()
                sources.update({other: every[other] for other in others - sources.keys()})
                colliding_sources.add(frozenset([key, *others]))
        return sources, (yield from self._lost(sources, colliding_sources))

    def _candidates(self, selectors: Sequence[Selector]) -> set[int] | None:
        """None stands for all."""
        found: set[int] = set()
        for selector in selectors:
            if (host := selector.exactly("host")) is not None:
                found.update(self._by_host.get(host), self._by_host.get(None))
            elif any(not matcher.negated for matcher in selector.names):
                schemas = (each for each in self._by_schema if _has_name(each, selector))
                found.update(*map(self._by_schema.get, schemas))
            else:
                return None
        return found if selectors else None

    def _lost(self, sources: Mapping[int, Sequence[Snapshot]], colliding_sources: set[frozenset[int]]) -> Steps[Lost]:
        settled: dict[tuple[Layout, ...], Lost] = {}
        lost: Lost = {}
        for keys in colliding_sources:
            ranked = sorted(
                (rank, rank == 0 and is_up(each), key) for key in keys for rank, each in enumerate(sources[key])
            )
            layouts = tuple(sources[key][rank].layout for rank, _, key in ranked)
            found = self._settled.get(layouts)
            settled[layouts] = found = (yield from repeats_among(layouts)) if found is None else found
            for layout, families in found.items():
                for index, rows in families.items():
                    lost.setdefault(layout, {}).setdefault(index, set()).update(rows)
        self._settled = settled
        return lost


def _identities(snapshots: Sequence[Snapshot]) -> set[Identity]:
    return {identity for each in snapshots for identity in each.layout.summary.identities}


def _hosts(snapshots: Sequence[Snapshot]) -> set[str | None]:
    summaries = (each.layout.summary for each in snapshots)
    return {None if "host" in each.varying else each.common.get("host", "") for each in summaries}


@lru_cache(maxsize=1024)
def _has_name(schema: Schema, selector: Selector) -> bool:
    return any(selector.matches_name(family.name + suffix) for family in schema.families for suffix in family.suffixes)


@lru_cache(maxsize=256)
def share_a_name(one: Schema, other: Schema) -> bool:
    return not {family.name for family in one.families}.isdisjoint(family.name for family in other.families)


def repeats_among(layouts: Sequence[Layout]) -> Steps[Lost]:
    """The rows that an earlier layout already has."""
    seen: dict[str, set[bytes]] = {}
    lost: Lost = {}
    effort = 0
    for layout in layouts:
        for index, (family, rows) in enumerate(layout.families()):
            for suffix in family.suffixes:
                mine = set(rows)
                if family.type in COMPOUND:
                    mine = {row[len(suffix) :] for row in rows if suffix_of(row) == suffix}
                taken = seen.setdefault(family.name + suffix, set())
                if repeats := mine & taken:
                    lost.setdefault(layout, {}).setdefault(index, set()).update(suffix.encode() + r for r in repeats)
                taken |= mine
            effort += len(rows) + 10
            if effort > _STEP:
                effort = 0
                yield
    return lost


def without(snapshot: Snapshot, lost: dict[int, set[bytes]]) -> Snapshot:
    return narrow(snapshot, lambda index, rows: index not in lost or [row not in lost[index] for row in rows])


def _describe(layout: Layout, lost: dict[int, set[bytes]]) -> tuple[int, str]:
    index = min(lost)
    return sum(map(len, lost.values())), layout.schema.families[index].name + min(lost[index]).decode().rstrip()
