"""Which remembered device each device on a page is."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from federator.model.identity import Identity, bus
from federator.model.records import CardRecord
from federator.profiles.devices import Device


def identity_of(device: Device) -> Identity:
    return Identity(device.index_label, device.uuid, device.serial, device.bus_id, device.model, device.driver)


def marks(cards: Sequence[Identity]) -> frozenset[str]:
    """Every UUID and serial among them."""
    return frozenset(filter(None, (value for each in cards for value in (each.uuid, each.serial))))


def _bus(card: Identity) -> str:
    return bus(card.bus_id)


_KEYS: tuple[Callable[[Identity], str], ...] = (attrgetter("uuid"), attrgetter("serial"), _bus, attrgetter("device"))


def match(cards: Sequence[Identity], records: Sequence[CardRecord]) -> list[CardRecord | None]:
    """By UUID, then serial, then bus address, then index; never against a better kind of evidence."""
    matched: list[CardRecord | None] = [None] * len(cards)
    free = list(records)
    for rank, key in enumerate(_KEYS):
        waiting = [position for position, record in enumerate(matched) if record is None]
        if not waiting or not free:
            break
        # A name that several devices share, such as a board's serial, identifies none of them.
        on_page, on_record = Counter(map(key, cards)), Counter(key(each.identity) for each in records)
        for position in waiting:
            card = cards[position]
            value = key(card)
            if not value or (rank < 2 and (on_page[value] > 1 or on_record[value] > 1)):
                continue
            for record in free:
                if key(record.identity) == value and not _conflict(card, record.identity, _KEYS[:rank]):
                    matched[position] = record
                    free.remove(record)
                    break
    return matched


def _conflict(one: Identity, other: Identity, keys: Sequence[Callable[[Identity], str]]) -> bool:
    return any(key(one) and key(other) and key(one) != key(other) for key in keys)


def predecessor(card: Identity, absent: Sequence[CardRecord]) -> CardRecord | None:
    """The absent device whose place a new one has taken."""
    if place := _bus(card):
        absent = [record for record in absent if _bus(record.identity) in (place, "")]
    # With no bus address, the index may have shifted when the old card went, so any absent one will do.
    return min(
        absent, key=lambda each: (_bus(each.identity) != place, each.identity.device != card.device), default=None
    )
