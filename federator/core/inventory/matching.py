"""Keep a host's records in line with the cards that its targets show."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from federator.core.inventory import identity
from federator.core.state.host import Card, Host
from federator.core.state.source import HostSource
from federator.model.identity import Identity, bus, unique_names
from federator.model.records import CardRecord, also_shown_by, shared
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
    known = identity.marks([each.identity for each in host.records])
    if source.bound is None or not source.bound.devices:
        others = [each for each in host.sources if each is not source]
        unclaimed = [each.identity for each in host.records if not (each.retired or _shown_by(others, each))]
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


def _shown_by(sources: Sequence[HostSource], record: CardRecord) -> bool:
    known = {source for source, _ in record.shown_by}
    return any(record.number in each.numbers or each.id in known for each in sources)


def absent_from(host: Host, source: HostSource, matched: Sequence[CardRecord | None]) -> list[CardRecord]:
    """The remembered cards that the source's page should have, and has not."""
    others = [each for each in host.sources if each is not source]
    # Two exporters of one job may share a host and a port, as virtual machines on one node do.
    twins = [each for each in others if each.id == source.id and each.status == "good"]
    taken = {*(each.number for each in matched if each), *(number for each in twins for number in each.numbers)}
    return [
        record
        for record in host.records
        if record.number not in taken and (host.would_report(source, record) or not _shown_by(others, record))
    ]


class Arrival(NamedTuple):
    """A card that is new to its host."""

    record: CardRecord
    replaces: CardRecord | None


def match_cards(host: Host, source: HostSource, bound: BoundProfile, now: float) -> list[Arrival]:
    """Give each device of the page its card, and return the cards that are new to the host."""
    shown = cards_on(bound)
    matched = identity.match(shown, host.records)
    source.numbers = tuple(each.number for each in matched if each)
    absent = absent_from(host, source, matched) if None in matched else []
    if bound.claimed_only:
        absent = [each for each in absent if each.identity.bus_id]
    arrivals = []
    for position, name in enumerate(unique_names(shown) if None in matched else ()):
        if matched[position] is None:
            number = host.record.next_number
            is_free = name and all(each.id != name for each in host.records)
            own = name if is_free else f"{host.record.id}/{number}"
            matched[position] = new = CardRecord(own, number, shown[position], first_seen=now, anonymous=True)
            host.known[number] = Card(new)
            host.update(next_number=number + 1)
            if old := identity.predecessor(shown[position], absent):
                absent.remove(old)
            arrivals.append(Arrival(new, old))
    if host.record.serviced:  # a new card may have gone into another slot
        arrivals = [each if each.replaces or not absent else Arrival(each.record, absent.pop(0)) for each in arrivals]
    source.numbers = shared(tuple(each.number for each in matched if each))
    for facts, device, number in zip(shown, bound.devices, source.numbers, strict=True):
        host.known[number].record = _as_shown(host.known[number].record, facts, device.firmware, source)
    host.update(
        shown_by=also_shown_by(host.record.shown_by, source.id, source.target.config),
        tells_allocation=host.record.tells_allocation or bound.tells_allocation,
    )
    return arrivals


def _as_shown(record: CardRecord, shown: Identity, firmware: str, source: HostSource) -> CardRecord:
    """What a page leaves out stays as last known. Exporters may number cards differently, so the index is set apart."""
    old, config = record.identity, source.target.config
    in_another_slot = old.bus_id and shown.bus_id and bus(old.bus_id) != bus(shown.bus_id)  # with other links
    may_hide_sensors = any(known == source.id and before != config for known, before in record.shown_by)
    new = replace(
        record,
        identity=Identity(old.device, *(now or before for now, before in zip(shown[1:], old[1:], strict=True))),
        firmware=firmware or record.firmware,
        shown_by=also_shown_by(record.shown_by, source.id, config),
        anonymous=record.anonymous and source.anonymous,
        sensors=frozenset() if may_hide_sensors else record.sensors,
        vitals=frozenset() if may_hide_sensors and source.filtered else record.vitals,
        baselines=() if in_another_slot else record.baselines,
    )
    return record if new == record else new
