"""Connect a host's targets to its rows in the table. This runs when a layout or a target changes, not on each page."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from federator.core import scheduled
from federator.core.checks.peers import place_among_peers
from federator.core.checks.tuning import GROUP, Tunings
from federator.core.findings.journal import Journal
from federator.core.inventory.host import Device, Host
from federator.core.inventory.records import DeviceRecord, Peer
from federator.core.inventory.source import HostSource
from federator.core.readings import filling
from federator.core.readings.filling import ERROR_EVENTS
from federator.core.readings.table import HOST, Place, Table, shared_place
from federator.profiles.columns import Slot
from federator.profiles.devices import Workload, index_order
from federator.profiles.extraction import plan_for


def wire(host: Host, table: Table, tunings: Tunings, journal: Journal, now: float) -> None:
    ranked = sorted(
        host.sources, key=lambda each: (each.status != "good", each.accompanies, not each.confirmed, each.rank)
    )
    if ranked and ranked[0].confirmed:
        _take_labels(host, ranked[0], journal)
    _choose_suppliers(host, ranked, journal, now)
    _connect(host, ranked, table, journal)
    _tune(host, table, tunings)
    block, devices, rows = table.blocks["device"], host.devices.values(), host.rows.rows["device"]
    filling.infer_allocation(table, host.rows, scheduled.allocation(host))
    counted = [math.nan if each.record.error_code is None else each.record.error_events for each in devices]
    events = block.column(ERROR_EVENTS)
    block.values[rows, events] = counted
    place_among_peers(host, table)


def _take_labels(host: Host, source: HostSource, journal: Journal) -> None:
    labels = source.labels_for(host.record.key.name)
    if labels != host.record.labels:
        journal.host_changed(host.record)
    host.record.labels = labels


def _choose_suppliers(host: Host, ranked: Sequence[HostSource], journal: Journal, now: float) -> None:
    """A card goes by the index that its best source gives it, and has the workloads of the best that names any."""
    record = host.record
    suppliers: dict[DeviceRecord, tuple[HostSource, int]] = {}
    workloads: dict[DeviceRecord, tuple[Workload, ...]] = {}
    for source in ranked:
        for position, each in source.shown():
            assert source.bound is not None
            shown = source.bound.devices[position]
            workloads[each] = workloads.get(each) or shown.workloads
            if suppliers.setdefault(each, (source, position))[0] is source and (
                each.retired or each.identity.device != shown.index_label
            ):
                each.retired, each.identity = False, each.identity._replace(device=shown.index_label)
                journal.host_changed(record)
    record.devices.sort(key=lambda each: (index_order(each.identity.device), each.number))
    before, host.devices = host.devices, {}
    for each in record.devices:
        if not each.retired:
            known = before.get(each.card)
            device = host.devices[each.card] = known if known and known.record is each else Device(each)
            device.source, device.position = suppliers.get(each, (None, 0))
            if each in workloads:
                device.named = workloads[each]
    scheduled.assign(host, now)
    taken: set[tuple[str, ...]] = set()
    for device in sorted(host.devices.values(), key=lambda each: each.source is None):
        device.shares_index = device.record.identity[:2] in taken
        taken.add(device.record.identity[:2])


def _connect(host: Host, ranked: Sequence[HostSource], table: Table, journal: Journal) -> None:
    """A link keeps its row while its target is down, and with it what the checks know of it."""
    wanted: dict[str, dict[Place, None]] = {"host": {HOST: None}}
    wanted["device"] = {shared_place(each.record.number): None for each in host.devices.values()}
    feeds = []
    for source in ranked:
        if source.bound is None:
            continue
        if source.status == "good":
            source.plan = plan_for(source.bound.profile, source.bound.columns.values(), source.values)
        if source.plan is None:
            continue
        subjects = filling.subjects(source.plan.extractor)
        known = {position: each.number for position, each in enumerate(source.records) if each.card in host.devices}
        places = list(_places(subjects, known))
        for (scope, slot), place in zip(subjects, places, strict=True):
            if place is not None:
                wanted.setdefault(scope, {})[place] = None
                if (peer := source.bound.peers.get(slot)) and peer != host.record.peers.get(place):
                    host.record.peers[place] = Peer(*peer)
                    journal.host_changed(host.record)
        if source.status == "good" and subjects:
            shown = {position: known[position] for position, _ in source.shown() if position in known}
            feeds.append((source, source.plan, places if len(shown) == len(known) else list(_places(subjects, shown))))
    filling.allocate(table, host, host.rows, {scope: list(places) for scope, places in wanted.items()})
    host.rows.feeds = [filling.connect(host.rows, *each) for each in feeds]
    for device, row in zip(host.devices.values(), host.rows.rows["device"].tolist(), strict=True):
        device.row = row


def _places(subjects: Sequence[tuple[str, Slot]], numbers: Mapping[int, int]) -> Iterator[Place | None]:
    """`numbers` gives the record of each wanted device, by its position on the page."""
    for _, slot in subjects:
        if slot.device < 0:
            yield shared_place(device=slot.index_label, part=slot.part)
        else:
            yield shared_place(numbers[slot.device], "", slot.part) if slot.device in numbers else None


def _tune(host: Host, table: Table, tunings: Tunings) -> None:
    """An override that takes any of a host's devices, as by its model, takes the host's own findings too."""
    base = {**host.record.labels, "vendor": host.record.key.vendor}
    labels = {
        each: {**base, **{k: v for k, v in each.identity._asdict().items() if v}} for each in host.devices.values()
    }
    own = tunings.group(labels.values() or [base])
    groups = {device.record.number: tunings.group([each]) for device, each in labels.items()}
    host.tunings, host.overrides = tunings.groups[own], tunings.overrides[own]
    for device in labels:
        device.tunings = tunings.groups[groups[device.record.number]]
    if len(tunings.groups) > 1:
        for scope, places in host.rows.places.items():
            array = table.blocks[scope].state(GROUP, 0, np.int32)
            array[host.rows.rows[scope]] = [groups.get(place.number, own) for place in places]
