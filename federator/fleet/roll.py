"""Keep a host's records in line with what its targets show."""

from collections.abc import Callable, Sequence
from sys import intern

from federator.fleet import identity
from federator.fleet.records import HostRecord, Record
from federator.fleet.reporter import Reporter
from federator.profiles.bound import BoundProfile
from federator.profiles.devices import Device

AMBIGUOUS_SECONDS = 600.0
_SOURCES_KEPT = 8

# Takes the event, a message and the device.
Note = Callable[[str, str, Record | None], None]


def doubt(
    host: HostRecord, reporter: Reporter, unit: BoundProfile, others: Sequence[Reporter], now: float, wait: float
) -> None:
    """An address that shows a wholly different set of cards is not believed at once.

    It may be a new machine. It may also be a Service, with another node behind it on each connection.
    """
    shown, known = identity.names(unit.devices), identity.names(host.devices)
    if not shown or unit.claimed_only:
        return
    if reporter.unit is None or not reporter.unit.devices:
        unclaimed = [record for record in host.devices if not _theirs(record, others) and not record.retired]
        if shown.isdisjoint(known) and identity.names(unclaimed) and host.gone_since is None:
            reporter.doubted_until, reporter.swaps = now + wait, (now,)
        return
    before = identity.names(reporter.unit.devices)
    if not before or not shown.isdisjoint(before) or (shown & known and before & known):
        return
    reporter.swaps = (*(time for time in reporter.swaps[-1:] if time > now - AMBIGUOUS_SECONDS), now)
    if len(reporter.swaps) > 1 or shown & reporter.earlier:
        reporter.ambiguous_since = now if reporter.ambiguous_since is None else reporter.ambiguous_since
    reporter.doubted_until = now + (wait if reporter.ambiguous_since is None else AMBIGUOUS_SECONDS)
    reporter.earlier = before


def _theirs(record: Record, others: Sequence[Reporter]) -> bool:
    return any(record in other.records or other.source in record.sources for other in others)


def vouches(reporter: Reporter, record: Record) -> bool:
    """Whether the target would show the device if it were there: it did before, and no rule now hides it.

    A target at a new port counts as the old one if it shows a device that the old one showed.
    """
    sources = {reporter.source, *(source for sibling in reporter.records for source in sibling.sources)}
    return any(reporter.sees_as(record.sources.get(source)) for source in sources)


def call(host: HostRecord, reporter: Reporter, unit: BoundProfile, others: Sequence[Reporter], note: Note) -> bool:
    """Give each device of the unit its record. True if what is stored changed."""
    before = _stored(host)
    matched = identity.match(unit.devices, host.devices)
    first_sight = not host.devices
    reporter.records = list(filter(None, matched))
    # Two exporters of one job may share a host and a port, as virtual machines on one node do.
    twins = [each for each in others if each.source == reporter.source and each.status == "good"]
    taken = {*matched, *(record for each in twins for record in each.records)}
    absent = [
        record
        for record in host.devices
        if record not in taken and (vouches(reporter, record) or not _theirs(record, others))
    ]
    if unit.claimed_only:
        absent = [record for record in absent if identity.bus(record.bus_id)]
    for position, device in enumerate(unit.devices):
        if matched[position] is None:
            matched[position] = _enrol(host, device, absent, None if first_sight else note)
    if unit.devices and not reporter.records and not unit.claimed_only:  # a new machine under an old name
        for record in absent:
            note("retired", f"{record} went with the machine that had this name", record)
            erase(host, record)
    reporter.records = list(filter(None, matched))
    for device, record in zip(unit.devices, reporter.records, strict=True):
        _update(record, device)
        _sign(record.sources, reporter)
    if first_sight and host.devices:
        note("added", f"first seen, with {len(host.devices)} {host.vendor} devices", None)
    _sign(host.sources, reporter)
    for other in others:
        other.relearn = other.relearn or not set(other.records) <= set(host.devices)
    host.tells_allocation |= unit.tells_allocation
    return _stored(host) != before


def _stored(host: HostRecord) -> object:
    devices = [(*record.labels().values(), *record.info().values(), dict(record.sources)) for record in host.devices]
    return devices, dict(host.sources), host.tells_allocation


def _enrol(host: HostRecord, device: Device, absent: list[Record], note: Note | None) -> Record:
    record = Record(host.next_number, device.index_label)
    _update(record, device)
    host.next_number += 1
    if old := identity.predecessor(device, absent):
        absent.remove(old)
        erase(host, old)
    host.devices.append(record)
    if note and old:
        note("replaced", f"{record} replaced {old}", record)
    elif note:
        note("added", f"{record} is new", record)
    return record


def _update(record: Record, device: Device) -> None:
    """What a page leaves out stays as last known."""
    for name in ("uuid", "serial", "bus_id", "model", "driver"):
        value = getattr(device, name)
        if value and (identity.real(value) or not getattr(record, name)):
            setattr(record, name, value)


def _sign(sources: dict[str, str], reporter: Reporter) -> None:
    sources[intern(reporter.source)] = reporter.witness.config
    while len(sources) > _SOURCES_KEPT:
        del sources[next(iter(sources))]


def erase(host: HostRecord, record: Record) -> None:
    host.devices.remove(record)
    for table in (host.links, host.baselines):
        for key in [key for key in table if key.startswith(f"{record.number} ")]:
            del table[key]


def owner(record: Record | None, index: str) -> str:
    """What the keys of a device's links and baselines start with."""
    return f"{record.number} " if record else f"index:{index} "
