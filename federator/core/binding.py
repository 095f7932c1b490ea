"""Connect a host's targets to its rows in the table. This runs when a layout or a target changes, not on each page."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from federator.core import scheduled
from federator.core.checks.figures import Memory
from federator.core.checks.peers import place_among_peers
from federator.core.checks.tuning import GROUP, Tunings
from federator.core.readings import filling
from federator.core.readings.filling import ERROR_EVENTS
from federator.core.readings.table import HOST, Place, Table, shared_place
from federator.core.state.host import Card, Host
from federator.core.state.source import HostSource
from federator.model.records import Peer
from federator.profiles.columns import Slot
from federator.profiles.devices import Workload, index_order
from federator.profiles.extraction import plan_for


def bind_rows(host: Host, table: Table, tunings: Tunings, now: float) -> None:
    """Give the host its rows, and forget what was worked out from the ones that it had."""
    ranked = _ranked(host)
    if (
        ranked
        and ranked[0].confirmed
        and (labels := ranked[0].labels_for(host.record.key.name)) is not host.record.labels
    ):
        host.update(labels=labels)
    _choose_suppliers(host, ranked, now)
    _connect(host, ranked, table)
    _tune(host, table, tunings)
    filling.infer_allocation(table, host.rows, scheduled.allocation(host))
    count_error_events(host.cards.values(), table)
    place_among_peers(host, table)
    for scope, rows in host.rows.rows.items():
        table.blocks[scope].empty_state(Memory, rows)
    if host.conditions:
        kept = {scope: set(places) for scope, places in host.rows.places.items()}
        host.conditions = {at: each for at, each in host.conditions.items() if at.place in kept.get(at.scope, ())}


def assign_workloads(host: Host, table: Table, now: float) -> None:
    """Do the part of `bind_rows` that follows from what runs on the cards."""
    _choose_suppliers(host, _ranked(host), now)
    filling.infer_allocation(table, host.rows, scheduled.allocation(host))
    place_among_peers(host, table)


def _ranked(host: Host) -> list[HostSource]:
    return sorted(host.sources, key=lambda e: (e.status != "good", e.accompanies, not e.confirmed, e.rank))


def count_error_events(cards: Iterable[Card], table: Table) -> None:
    """Put the cards' counts of error codes in the table, from which they are served."""
    block = table.blocks["device"]
    column = block.column(ERROR_EVENTS)
    for card in cards:
        block.values[card.row, column] = math.nan if card.record.error_code is None else card.record.error_events


def _choose_suppliers(host: Host, ranked: Sequence[HostSource], now: float) -> None:
    """A card goes by the index that its best source gives it, and has the workloads of the best that names any."""
    suppliers: dict[Card, tuple[HostSource, int]] = {}
    workloads: dict[Card, tuple[Workload, ...]] = {}
    for source in ranked:
        for position, card in host.shown_by(source):
            assert source.bound is not None
            shown, record = source.bound.devices[position], card.record
            workloads[card] = workloads.get(card) or shown.workloads
            card.minor = card.minor if shown.minor is None else shown.minor
            is_best = suppliers.setdefault(card, (source, position))[0] is source
            if is_best and (record.retired or record.identity.device != shown.index_label):
                card.update(retired=False, identity=record.identity._replace(device=shown.index_label))
    ordered = sorted(
        host.known.values(), key=lambda each: (index_order(each.record.identity.device), each.record.number)
    )
    host.known = {each.record.number: Card(each.record) if each.record.retired else each for each in ordered}
    host.cards = {each.record.id: each for each in ordered if not each.record.retired}
    for card in host.cards.values():
        card.source, card.position = suppliers.get(card, (None, 0))
        card.named = workloads.get(card, card.named)
    scheduled.assign(host, now)
    taken: set[tuple[str, ...]] = set()
    for card in sorted(host.cards.values(), key=lambda each: each.source is None):
        card.shares_index = card.record.identity[:2] in taken
        taken.add(card.record.identity[:2])


def _connect(host: Host, ranked: Sequence[HostSource], table: Table) -> None:
    """A link keeps its row while its target is down, and with it what the checks know of it."""
    wanted: dict[str, dict[Place, None]] = {"host": {HOST: None}}
    wanted["device"] = {shared_place(each.record.number): None for each in host.cards.values()}
    feeds = []
    for source in ranked:
        if source.bound is None:
            continue
        if source.status == "good":
            source.plan = plan_for(source.bound.profile, source.bound.columns.values(), source.values)
        if source.plan is None:
            continue
        subjects = filling.subjects(source.plan.extractor)
        known = {position: number for position, number in enumerate(source.numbers) if host.card_at(number)}
        places = list(_places(subjects, known))
        for (scope, slot), place in zip(subjects, places, strict=True):
            if place is not None:
                wanted.setdefault(scope, {})[place] = None
                if (peer := source.bound.peers.get(slot)) and peer != host.peer_at(place):
                    owner = host.owner_of(place)
                    owner.update(peers=tuple((dict(owner.record.peers) | {place[1:]: Peer(*peer)}).items()))
        if source.status == "good" and subjects:
            shown = {position: known[position] for position, _ in host.shown_by(source) if position in known}
            feeds.append((source, source.plan, places if len(shown) == len(known) else list(_places(subjects, shown))))
    filling.allocate(table, host, host.rows, {scope: list(places) for scope, places in wanted.items()})
    host.rows.feeds = [filling.connect(host.rows, *each) for each in feeds]
    for card, row in zip(host.cards.values(), host.rows.rows["device"].tolist(), strict=True):
        card.row = row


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
    labels = {each: {**base, **{k: v for k, v in each.identity._asdict().items() if v}} for each in host.cards.values()}
    own = tunings.group(labels.values() or [base])
    groups = {card.record.number: tunings.group([each]) for card, each in labels.items()}
    host.tunings, host.overrides = tunings.groups[own], tunings.overrides[own]
    for card in labels:
        card.tunings = tunings.groups[groups[card.record.number]]
    if len(tunings.groups) > 1:
        for scope, places in host.rows.places.items():
            array = table.blocks[scope].state(GROUP, 0, np.int32)
            array[host.rows.rows[scope]] = [groups.get(place.number, own) for place in places]
