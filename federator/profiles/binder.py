"""Bind a profile to a layout, once."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from sys import intern

from xxhash import xxh32_hexdigest

from federator.config.profile import DeviceLabels, Profile, Source, Virtual
from federator.formats.labels import Labels
from federator.formats.selectors import Selector
from federator.profiles.bound import BoundProfile, JobCell
from federator.profiles.columns import Column, Formula, Share, Slot, Values, shared_column, takes_worst
from federator.profiles.devices import Device, Roster, index_order, real
from federator.profiles.lost_labels import INTACT, Loss
from federator.profiles.numbering import numbering
from federator.profiles.rows import PLACEHOLDER, Row, Table, first, labels_read
from federator.series.layout import Layout, Schema
from federator.steps import Steps

_NUMBERS = re.compile(r"(?:_[0-9]+)*$")
_NO_DEVICES = DeviceLabels.model_construct(found_in=(), index=())
_RUNTIME = re.compile(r"(go|process|promhttp|python)_.+")
_MAX_REUSED = 128
_MAX_REUSED_SETS = 300

_Bound = tuple[Mapping[str, Column], Mapping[Slot, tuple[str, str]]]
_bound: dict[Hashable, _Bound] = {}


def bind_profile(
    profile: Profile,
    layout: Layout,
    default_host: str,
    *,
    names_workloads: bool,
    loss: Loss = INTACT,
    known: Mapping[bytes, Labels] | None = None,
    reuse: bool = True,
) -> Steps[tuple[BoundProfile, ...]]:
    """`names_workloads` says that the page has workload labels, if only empty ones. `known` has some rows' labels."""
    if profile.device is None and not profile.accompanies:
        return ()
    names = _NO_DEVICES if loss.devices else profile.device or _NO_DEVICES
    table = Table(layout, profile, known or {})
    hosts: dict[str, list[Labels]] = {}
    for labels in table.labels.values():
        hosts.setdefault(labels.get("host", default_host), []).append(labels)
    found = []
    for host, sets in hosts.items():
        binder = _Binder(profile, names, table, sets, loss.readings, alone=len(hosts) == 1)
        devices = binder.roster.devices(sets)
        columns, peers = yield from binder.columns(reuse=reuse and len(hosts) == 1 and not profile.accompanies)
        warnings = (*loss.warnings, *binder.warnings)
        if devices or columns or warnings:
            tells = names_workloads or profile.workloads.always or any(device.workloads for device in devices)
            cells = binder.job_cells(devices)
            tells = (tells or bool(cells)) and not loss.workloads
            moving = _moving(layout.schema, profile)
            claimed = binder.claimed_only(sets)
            doubts = warnings, binder.left_out
            found.append(BoundProfile(profile, host, devices, columns, peers, tells, claimed, moving, *doubts, cells))
    return tuple(found)


@lru_cache(maxsize=256)
def _labels_read(profile: Profile) -> tuple[str, ...]:
    """Every label that can bear on a column, apart from those that say whose a row is."""
    names = {name for sources in profile.readings.values() for name in labels_read(sources)}
    if device := profile.device:
        names.update(device.slice_size, device.peer, device.peer_port)
    return (*names, *("exported_" + name for name in names))


@lru_cache(maxsize=256)
def _moving(schema: Schema, profile: Profile) -> Callable[[Values], object]:
    ticks = profile.ticks
    names = (family.name for family in schema.families)
    kept = [n for n, name in enumerate(names) if not _RUNTIME.fullmatch(name) and not (ticks and ticks.match(name))]
    return itemgetter(*kept) if kept else tuple


class _Binder:
    def __init__(
        self,
        profile: Profile,
        names: DeviceLabels,
        table: Table,
        sets: Sequence[Labels],
        left_out: Collection[str],
        *,
        alone: bool,
    ) -> None:
        """`sets` are one host's label sets. `alone` says that the page has no other host."""
        self._peers: dict[Slot, tuple[str, str]] = {}
        self._profile = profile
        self._names = names
        self._table = table
        self.left_out = frozenset(left_out)
        self._only = None if alone else set(map(id, sets))
        if profile.virtual:
            self._leave_out(profile.virtual, sets)
        others = self._sets(names.renumbered)
        found = self._sets(names.found_in) or others
        index, doubt = numbering(names, found, others, sets)
        self.warnings = (doubt,) if doubt else ()
        if doubt:
            unplaced = {family for each in names.renumbered for family in table.families(each)}
            for name, sources in profile.readings.items():
                if any(unplaced.intersection(table.families(term)) for source in sources for term in source.terms):
                    self.left_out |= {name}
        self.roster = Roster(profile, names, found, index)
        self._owners: dict[int, tuple[int, str, str, bool]] = {}

    def _leave_out(self, virtual: Virtual, sets: Sequence[Labels]) -> None:
        """Pass over the rows of virtual parts. In a virtual machine they are all that there is, so there they stay."""
        listed, label = self._sets(virtual.listed_in), (virtual.label,)
        names = [first(each, label) for each in listed if all(one.matches_labels(each) for one in virtual.where)]
        if 0 < len(names) < len(listed):
            self._only = {id(each) for each in sets if first(each, label) not in names}

    def _rows(self, selector: Selector, *, once: bool = False) -> Iterator[Row]:
        rows = self._table.rows(selector, once=once)
        return rows if self._only is None else (row for row in rows if id(row.labels) in self._only)

    def _sets(self, selectors: Sequence[Selector]) -> list[Labels]:
        return list({id(row.labels): row.labels for each in selectors for row in self._rows(each, once=True)}.values())

    def _having(self, selectors: Sequence[Selector]) -> set[int]:
        """The devices that have such a row."""
        return {self._owner(labels)[0] for labels in self._sets(selectors)}

    def _owner(self, labels: Labels) -> tuple[int, str, str, bool]:
        """The device's position and index, the slice, and whether the row is one workload's."""
        if id(labels) not in self._owners:
            roster, part = self.roster, first(labels, self._names.slice)
            owner = roster.position(labels), roster.index_of(labels), part, roster.workload(labels) is not None
            self._owners[id(labels)] = owner
        return self._owners[id(labels)]

    def claimed_only(self, sets: Sequence[Labels]) -> bool:
        rule = self._profile.claimed_only
        claimed = {self.roster.position(labels) for labels in sets if rule and labels.get(rule.label)} - {-1}
        return bool(claimed) and len(claimed) == len(self.roster.keys)

    def job_cells(self, devices: Sequence[Device]) -> tuple[JobCell, ...]:
        """Only for the devices whose labels name no workload."""
        rows = (row for each in self._profile.workloads.job_in_value for row in self._rows(each))
        return tuple(
            JobCell(position, first(row.labels, self._names.slice), row.family, row.position)
            for row in rows
            if (position := self.roster.position(row.labels)) >= 0 and not devices[position].workloads
        )

    def columns(self, *, reuse: bool) -> Steps[_Bound]:
        """Like targets, and one target whose pods have changed, have the same. So they are looked up first."""
        key = self._likeness() if reuse and len(self._table.labels) <= _MAX_REUSED_SETS else None
        if key not in _bound:
            columns = {}
            for name, sources in self._profile.readings.items():
                if name not in self.left_out and (column := self._column(name, sources)):
                    columns[name] = column
                yield
            if key is None:
                return columns, self._peers
            if len(_bound) >= _MAX_REUSED:
                del _bound[next(iter(_bound))]
            _bound[key] = columns, self._peers
        return _bound[key]

    def _likeness(self) -> Hashable:
        table, read = self._table, _labels_read(self._profile)
        numbers = {row: number for number, row in enumerate(table.labels)}
        runs = {rows: tuple(map(numbers.__getitem__, rows)) for rows in dict.fromkeys(table.runs)}
        read = tuple(filter(table.layout.summary.has_label, read))
        sets = tuple([(self._owner(labels), *map(labels.get, read)) for labels in table.labels.values()])
        rows = tuple(map(runs.__getitem__, table.runs))
        return self._profile, table.layout.schema, rows, read, sets, self.left_out

    def _column(self, name: str, sources: Sequence[Source]) -> Column | None:
        """For each slot, the first source that the page has rows for."""
        formulas: dict[Slot, Formula] = {}
        for source in sources:
            if not any(map(self._table.families, source.terms)):
                continue
            barred, allowed = self._having(source.unless), self._having(source.when)
            usable = {
                slot: [rows for rows in terms if rows]
                for slot, terms in self._gather(name, source).items()
                if slot not in formulas
                and slot.device not in barred
                and (not source.when or slot.device in allowed)
                and (source.partial or all(terms))
            }
            groups = {slot: real(first(terms[0][0].labels, source.split_by)) for slot, terms in usable.items()}
            sharing = Counter(filter(None, groups.values()))
            for slot, terms in usable.items():
                formulas[slot] = self._formula(name, _split(source, sharing[groups[slot]]), terms)
                self._note_peer(slot, terms[0][0].labels)
        slots = tuple(sorted(formulas, key=lambda slot: (slot.device, index_order(slot.index_label))))
        return (
            shared_column(name, self._profile.reading(name), slots, tuple(map(formulas.__getitem__, slots)))
            if slots
            else None
        )

    def _gather(self, name: str, source: Source) -> dict[Slot, list[list[Row]]]:
        reading = self._profile.reading(name)
        found: dict[Slot, list[list[Row]]] = {}
        for number, selector in enumerate(source.terms):
            for row in self._rows(selector, once=source.value is not None):
                if not all(each.matches_labels(row.labels) for each in source.where):
                    continue
                position, index = self._owner(row.labels)[:2] if reading.of_device else (-1, "")
                part = self._part(source.part, row) if source.part else ""
                # A link needs no device: it may be the chassis's, or arrive before its card.
                if part or (not reading.part and (position >= 0 or not reading.of_device)):
                    slot = Slot(position, index, part)
                    (found.get(slot) or found.setdefault(slot, [[] for _ in source.terms]))[number].append(row)
        return found

    def _part(self, template: str, row: Row) -> str:
        def fill(match: re.Match[str]) -> str:
            if not match[1].startswith("__"):
                return first(row.labels, (match[1],))
            name = self._table.name(row.family)
            numbers = "".join(_NUMBERS.findall(name)).lstrip("_")
            return {"__name__": name, "__number__": name.rpartition("_")[2], "__numbers__": numbers}.get(match[1], "")

        return intern(PLACEHOLDER.sub(fill, template).strip("_"))

    def _formula(self, name: str, source: Source, terms: list[list[Row]]) -> Formula:
        fields = tuple([self._table.name(rows[0].family) for rows in terms])
        shares = _as_one_share if takes_worst(self._profile.reading(name), source) else self._shares
        return Formula(source, tuple(map(shares, terms)), _signature(self._profile.name, fields))

    def _shares(self, rows: list[Row]) -> tuple[Share, ...]:
        """A row for the whole card beats its slices' rows, and a row of no workload beats the workloads'."""
        if len(rows) == 1:
            return (Share((rows[0][:2],), 1),)
        slices: dict[str, list[Row]] = {}
        for row in rows:
            slices.setdefault(self._owner(row.labels)[2], []).append(row)
        shares = []
        for members in [slices[""]] if "" in slices else slices.values():
            chosen = [row for row in members if not self._owner(row.labels)[3]] or members
            size = re.match(r"[1-9][0-9]{0,5}", first(chosen[0].labels, self._names.slice_size))
            shares.append(Share(tuple(row[:2] for row in chosen), int(size[0]) if size else 1))
        return tuple(shares)

    def _note_peer(self, slot: Slot, labels: Labels) -> None:
        if slot.part and any(peer := (first(labels, self._names.peer), first(labels, self._names.peer_port))):
            self._peers[slot] = peer


def _as_one_share(rows: list[Row]) -> tuple[Share, ...]:
    """Keep every row, since a sound one for the whole card must not hide a slice's or a workload's fault."""
    return (Share(tuple([row[:2] for row in rows]), 1),)


@lru_cache(maxsize=1024)
def _split(source: Source, among: int) -> Source:
    return source.model_copy(update={"scale": source.scale / among}) if among > 1 else source


@lru_cache(maxsize=1024)
def _signature(profile: str, fields: tuple[str, ...]) -> str:
    return xxh32_hexdigest(" ".join((profile, *fields)).encode())
