"""Every host that is in memory, found by its name or by its cards. Hosts and findings follow the cards."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from federator.core.findings.journal import Journal
from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory import anonymity, identity, matching
from federator.core.inventory.host import Device, FindingKey, Host
from federator.core.inventory.records import DeviceRecord, HostRecord
from federator.core.inventory.source import HostSource
from federator.model.identity import HostKey
from federator.profiles.bound import BoundProfile

_REMOVED_KEPT = 16


def host_id(key: HostKey, now: float) -> str:
    return xxh3_64_hexdigest(ascii((*key, now)).encode())


def _names(records: Sequence[DeviceRecord]) -> list[str]:
    return identity.unique_names([each.identity for each in records])


class Hosts:
    def __init__(self, journal: Journal, lifecycle: Lifecycle) -> None:
        self.changed: dict[Host, None] = {}  # those whose rows, verdict or view must be brought up to date
        self._journal = journal
        self._lifecycle = lifecycle
        self._all: dict[str, Host] = {}  # by id
        self._by_name: dict[str, tuple[Host, ...]] = {}  # also under the `host` label of each target that showed them
        self._by_card: dict[str, tuple[Host, ...]] = {}  # by each card's unique name
        self._indexed: dict[Host, tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def __iter__(self) -> Iterator[Host]:
        return iter(list(self._all.values()))

    def __contains__(self, host: Host) -> bool:
        return self._all.get(host.record.id) is host

    def by_id(self, number: str) -> Host | None:
        return self._all.get(number)

    def called(self, name: str) -> Sequence[Host]:
        return self._by_name.get(name, ())

    def at(self, key: HostKey) -> Host | None:
        return next((host for host in self.called(key.name) if host.record.key == key), None)

    def known_by(self, host: Host) -> set[str]:
        """Its names and its cards' names, or its id if it has neither."""
        names, cards = self._indexed[host]
        return {*names, *cards} or {host.record.id}

    def add(self, record: HostRecord) -> Host:
        host = self._all[record.id] = Host(record)
        self._index(host)
        self.rewire(host)
        return host

    def ensure(self, key: HostKey, now: float) -> Host:
        if host := self.at(key):
            return host
        number = host_id(key, now)
        while number in self._all:  # it has just been renamed or displaced
            number = host_id(key._replace(cluster=number), now)
        return self.add(HostRecord(number, key))

    def touch(self, host: Host) -> None:
        if host in self:
            self.changed[host] = None

    def mark_anonymous(self, host: Host) -> None:
        anonymity.mark(host, self._journal)

    def rewire(self, host: Host) -> None:
        host.needs_wiring = True
        self.changed[host] = None

    def erase(self, host: Host, now: float, why: str) -> None:
        self._lifecycle.remove(host, host.findings.values(), now, "unwatched", why)
        self._journal.host_erased(host.record)
        self.drop(host)

    def drop(self, host: Host) -> None:
        """From memory only."""
        del self._all[host.record.id]
        self._index(host)
        self.changed[host] = None

    def machine_with(self, bound: BoundProfile, usual: Host | None) -> Host | None:
        """The remembered machine that has most of the page's cards."""
        names = list(filter(None, identity.unique_names(matching.cards_on(bound))))
        holders = Counter(host for name in names for host in self._by_card.get(name, ()))
        for host in sorted(holders, key=lambda each: (each is not usual, -holders[each])):
            own = _names(host.record.devices)
            shared = len(set(names).intersection(own))
            if host is usual and shared:
                return host
            living = sum(each.lost_since is None and not each.retired for each in host.record.devices)
            if host.record.key.vendor == bound.profile.vendor and 2 * shared > len(names) and 2 * shared >= living:
                return host
        return None

    def match(self, host: Host, source: HostSource, bound: BoundProfile, now: float) -> None:
        record = host.record
        before, first_sight = matching.stored_facts(record), not record.devices

        def new_card(name: str) -> str:
            taken = any(each.card == name for each in record.devices)
            return name if name and not taken else f"{record.id}/{record.next_number}"

        for new, old in matching.match_devices(host, source, bound, new_card, now):
            if old:
                self._journal.record(record, "replaced", f"{new.identity} replaced {old.identity}", now, new)
                self.remove_card(host, old, now, "the card was replaced")
                record.removed = [*record.removed, old][-_REMOVED_KEPT:]
            elif not first_sight and not set(self._by_card.get(new.card, ())) - {host}:
                self._journal.record(record, "added", f"{new.identity} is new", now, new)
        if first_sight and record.devices:
            message = f"first seen, with {len(record.devices)} {record.key.vendor} devices"
            self._journal.record(record, "added", message, now)
        if matching.stored_facts(record) != before:
            self._journal.host_changed(record)
            self._index(host)

    def remove_card(self, host: Host, card: DeviceRecord, now: float, why: str, *, mended: bool = True) -> None:
        own = [each for each in host.findings.values() if each.card == card.card]
        self._lifecycle.remove(host, own, now, "repaired" if mended else "unwatched", why)
        host.record.remove(card)
        for source in host.sources:
            source.outdated |= card in source.records
        self._journal.host_changed(host.record)
        self._index(host)
        self.rewire(host)

    def follow_cards(self, host: Host, now: float) -> None:
        """A card that one host shows and another no longer does has moved. Either may be scraped first."""
        for name in self._indexed[host][1]:
            if len(holders := self._by_card.get(name, ())) > 1:
                found = [(each, self._device_named(each, name)) for each in holders]
                homes = [(each, device) for each, device in found if device and device.source]
                for old, device in found if homes else ():
                    if not (device and device.source):
                        self._move(name, old, device, *homes[0], now)

    def _device_named(self, host: Host, name: str) -> Device | None:
        records = host.record.devices
        record = next((each for each, own in zip(records, _names(records), strict=True) if own == name), None)
        return host.devices.get(record.card) if record else None

    def _move(self, name: str, old: Host, left: Device | None, new: Host, device: Device, now: float) -> None:
        removed = [each for each in old.record.removed if name in (each.card, each.identity.uuid)]
        if not (was := left.record if left else next(iter(removed), None)):
            return
        anonymity.share(old.record, new.record, now)
        record = device.record
        record.first_seen, record.faults, record.error_events = was.first_seen, was.faults, was.error_events
        self._journal.record(
            new.record, "moved", f"{record.identity} moved here from {old.record.key.name}", now, record
        )
        for finding in [each for each in old.open_findings() if each.card == was.card and each.until_repaired]:
            del old.findings[FindingKey.of(finding)]
            moved = replace(finding, host=new.record.key, card=record.card, identity=device.identity, reset_seen=False)
            if twin := new.findings.get(FindingKey.of(moved)):
                self._lifecycle.remove(new, [twin], now, "stopped")
            self._lifecycle.put(new, moved)
        if left:
            self.remove_card(old, was, now, f"the card moved to {new.record.key.name}")
        old.record.removed = [each for each in old.record.removed if each not in removed]
        self._journal.host_changed(old.record)
        self._index(old)
        self.rewire(new)

    def rename(self, host: Host, key: HostKey, now: float) -> None:
        record = host.record
        old, record.key, record.displaced = record.key, key, False
        if old != key:
            place = f"{old.name} in cluster {old.cluster}" if old.cluster else old.name
            self._journal.record(record, "renamed", f"its cards were known under {place}", now)
        for finding in list(host.findings.values()):
            self._lifecycle.put(host, replace(finding, host=key))
        for source in host.sources:
            source.id, source.outdated = source.target.source_id(key.name), True
        self._journal.host_changed(record)
        self._index(host)
        self.rewire(host)

    def displace(self, host: Host, now: float) -> None:
        """Another machine has taken its name. It is remembered by its cards, since it may turn up under another."""
        record = host.record
        if not record.devices:
            self.erase(host, now, "another machine has this name")
            return
        record.displaced, record.retired, record.gone_since = True, True, now
        self._journal.record(record, "retired", "the machine that had this name is retired: another has it now", now)
        for finding in host.open_findings():
            self._journal.record_finding(finding, "unwatched", now, f"no longer watched: {finding.evidence}")
        self._index(host)
        self.rewire(host)

    def _index(self, host: Host) -> None:
        record = host.record
        names: Collection[str] = ()
        cards: Collection[str] = ()
        if host in self:
            aliases = (source.host for source, _ in record.shown_by if source.host)
            names = () if record.displaced else {record.key.name, *aliases}
            cards = set(filter(None, (*_names(record.devices), *_names(record.removed))))
        old_names, old_cards = self._indexed.pop(host, ((), ()))
        _reindex(self._by_name, host, old_names, names)
        _reindex(self._by_card, host, old_cards, cards)
        if host in self:
            self._indexed[host] = tuple(names), tuple(cards)


def _reindex(index: dict[str, tuple[Host, ...]], host: Host, old: Iterable[str], new: Iterable[str]) -> None:
    for key in old:
        if others := tuple(each for each in index.pop(key) if each is not host):
            index[key] = others
    alone = (host,)
    for key in new:
        index[key] = index[key] + alone if key in index else alone
