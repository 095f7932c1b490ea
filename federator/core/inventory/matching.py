"""Keep a host's records in line with the cards that its targets show."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from federator.core.inventory import identity
from federator.core.inventory.host import Host
from federator.core.inventory.records import DeviceRecord, HostRecord, also_shown_by
from federator.core.inventory.source import HostSource
from federator.model.identity import Identity, bus
from federator.profiles.bound import BoundProfile

AMBIGUOUS_SECONDS = 600.0


def cards_on(bound: BoundProfile) -> list[Identity]:
    return list(map(identity.identity_of, bound.devices))


def detect_swap(host: Host, source: HostSource, bound: BoundProfile, now: float, wait: float) -> None:
    """An address that shows a wholly different set of cards is not believed at once.

    It may be a new machine. It may also be a Service, with another node behind it on each connection.
    """
    shown = identity.marks(cards_on(bound))
    if not shown or bound.claimed_only:
        return
    known = identity.marks([each.identity for each in host.record.devices])
    if source.bound is None or not source.bound.devices:
        others = [each for each in host.sources if each is not source]
        unclaimed = [each.identity for each in host.record.devices if not (each.retired or _shown_by(others, each))]
        if shown.isdisjoint(known) and identity.marks(unclaimed) and host.record.gone_since is None:
            source.believed_from, source.swaps = now + wait, (now,)
        return
    before = identity.marks(cards_on(source.bound))
    if not before or not shown.isdisjoint(before) or (shown & known and before & known):
        return
    source.swaps = (*(time for time in source.swaps[-1:] if time > now - AMBIGUOUS_SECONDS), now)
    if len(source.swaps) > 1 or shown & source.earlier_cards:
        source.ambiguous_since = now if source.ambiguous_since is None else source.ambiguous_since
    source.believed_from = now + (wait if source.ambiguous_since is None else AMBIGUOUS_SECONDS)
    source.earlier_cards = before


def _shown_by(sources: Sequence[HostSource], record: DeviceRecord) -> bool:
    known = {source for source, _ in record.shown_by}
    return any(record in each.records or each.id in known for each in sources)


def absent_from(host: Host, source: HostSource, matched: Sequence[DeviceRecord | None]) -> list[DeviceRecord]:
    """The remembered cards that the source's page should have, and has not."""
    others = [each for each in host.sources if each is not source]
    # Two exporters of one job may share a host and a port, as virtual machines on one node do.
    twins = [each for each in others if each.id == source.id and each.status == "good"]
    taken = {*matched, *(record for each in twins for record in each.records)}
    return [
        record
        for record in host.record.devices
        if record not in taken and (source.would_report(record) or not _shown_by(others, record))
    ]


class Arrival(NamedTuple):
    """A card that is new to its host."""

    record: DeviceRecord
    replaces: DeviceRecord | None


def match_devices(
    host: Host, source: HostSource, bound: BoundProfile, new_card: Callable[[str], str], now: float
) -> list[Arrival]:
    """Give each device of the page its record. `new_card` gives the id for a card of some unique name, or of none."""
    record, cards = host.record, cards_on(bound)
    matched = identity.match(cards, record.devices)
    source.records = list(filter(None, matched))
    absent = absent_from(host, source, matched) if None in matched else []
    if bound.claimed_only:
        absent = [each for each in absent if each.identity.bus_id]
    arrivals = []
    for position, name in enumerate(identity.unique_names(cards) if None in matched else ()):
        if matched[position] is None:
            matched[position] = new = DeviceRecord(new_card(name), record.next_number, cards[position], first_seen=now)
            record.next_number += 1
            record.devices.append(new)
            if old := identity.predecessor(cards[position], absent):
                absent.remove(old)
            arrivals.append(Arrival(new, old))
    if record.serviced:  # a new card may have gone into another slot
        arrivals = [each if each.replaces or not absent else Arrival(each.record, absent.pop(0)) for each in arrivals]
    source.records = tuple(filter(None, matched))
    for card, device, each in zip(cards, bound.devices, source.records, strict=True):
        _update(record, each, card)
        each.firmware = device.firmware or each.firmware
        if any(known == source.id and config != source.target.config for known, config in each.shown_by):
            each.sensors = frozenset()  # the new config may hide them
        each.shown_by = also_shown_by(each.shown_by, source.id, source.target.config)
    record.shown_by = also_shown_by(record.shown_by, source.id, source.target.config)
    record.tells_allocation |= bound.tells_allocation
    return arrivals


def _update(host: HostRecord, record: DeviceRecord, card: Identity) -> None:
    """What a page leaves out stays as last known. Exporters may number cards differently, so the index is set apart."""
    old = record.identity
    if old.bus_id and card.bus_id and bus(old.bus_id) != bus(card.bus_id):
        host.drop_baselines(record.number)  # it is in another slot, with other links
    new = Identity(old.device, *(now or before for now, before in zip(card[1:], old[1:], strict=True)))
    if new != old:
        record.identity = new


def stored_facts(record: HostRecord) -> object:
    """All that `match_devices` can change."""
    devices = [(each.identity, each.firmware, each.shown_by) for each in record.devices]
    return devices, record.shown_by, record.tells_allocation
