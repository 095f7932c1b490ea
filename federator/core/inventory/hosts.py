"""Every host that is in memory, found by its name or by its cards. Hosts and findings follow the cards."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from federator.core.findings import incidents
from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory import anonymity, matching
from federator.core.state.draft import Draft, Need
from federator.core.state.host import Card, Fall, Host
from federator.core.state.source import HostSource
from federator.formats.readings import READINGS
from federator.model.findings import Finding, FindingKey
from federator.model.identity import HostKey, finding_id, id_of, unique_names
from federator.model.records import CardRecord, HostRecord, StoredHost
from federator.profiles.bound import BoundProfile

_REMOVED_KEPT = 16


def host_id(key: HostKey, now: float) -> str:
    return id_of(*key, now)


def _names(records: Sequence[CardRecord]) -> list[str]:
    return unique_names([each.identity for each in records])


def _faults_of(host: Host, card: CardRecord) -> list[Finding]:
    """The open faults that go with the card. A plain loss does not, since a card that turns up is not lost."""
    own = (each for each in host.open_findings() if each.card == card.id and each.awaits_repair)
    return [each for each in own if each.until_repaired or each.kind != "device_lost"]


def lookup_keys(stored: StoredHost) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names by which a host is found, with the `host` label of each target that showed it, and its cards' names."""
    record = stored.host
    names = () if record.displaced else {record.key.name, *(source.host for source, _ in record.shown_by)}
    cards = {*_names(stored.cards), *_names(record.removed)}
    return tuple(sorted(filter(None, names))), tuple(sorted(filter(None, cards)))


class Hosts:
    def __init__(self, draft: Draft, lifecycle: Lifecycle) -> None:
        self._draft = draft
        self._lifecycle = lifecycle
        self._all: dict[str, Host] = {}  # by id
        self._by_name: dict[str, tuple[Host, ...]] = {}
        self._by_card: dict[str, tuple[Host, ...]] = {}
        self._indexed: dict[Host, tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def __iter__(self) -> Iterator[Host]:
        return iter(list(self._all.values()))

    def __len__(self) -> int:
        return len(self._all)

    def __contains__(self, host: Host) -> bool:
        return self._all.get(host.record.id) is host

    def by_id(self, number: str) -> Host | None:
        return self._all.get(number)

    def called(self, name: str) -> Sequence[Host]:
        return self._by_name.get(name, ())

    def at(self, key: HostKey) -> Host | None:
        return next((host for host in self.called(key.name) if host.record.key == key), None)

    def add(self, host: Host) -> Host:
        self._all[host.record.id] = host
        self._changed(host)
        return host

    def ensure(self, key: HostKey, now: float) -> Host:
        if host := self.at(key):
            return host
        number = host_id(key, now)
        while number in self._all:  # it has just been renamed or displaced
            number = host_id(key._replace(cluster=number), now)
        return self.add(Host(HostRecord(number, key)))

    def erase(self, host: Host, now: float, why: str) -> None:
        self._lifecycle.remove(host, host.findings.values(), now, "unwatched", why)
        self.drop(host)
        self._draft.edit(host, Need.BIND)

    def drop(self, host: Host) -> None:
        """Take the host out of memory, and leave it stored."""
        if host in self:
            del self._all[host.record.id]
        self._index(host)

    def machine_with(self, bound: BoundProfile, usual: Host | None) -> Host | None:
        """The remembered machine that has most of the page's cards."""
        names = list(filter(None, unique_names(matching.cards_on(bound))))
        holders = Counter(host for name in names for host in self._by_card.get(name, ()))
        for host in sorted(holders, key=lambda each: (each is not usual, -holders[each])):
            common = len(set(names).intersection(_names(host.records)))
            if host is usual and common:
                return host
            living = sum(each.lost_since is None and not each.retired for each in host.records)
            if host.record.key.vendor == bound.profile.vendor and 2 * common > len(names) and 2 * common >= living:
                return host
        return None

    def match(self, host: Host, source: HostSource, bound: BoundProfile, now: float) -> None:
        first_sight, before = not host.known, host.stored()
        for new, old in matching.match_cards(host, source, bound, now):
            if old:
                self._draft.record(host, "replaced", f"{new.identity} replaced {old.identity}", now, new)
                kept = replace(
                    old, baselines=(), peers=(), unrepaired=tuple(replace(f, ended=now) for f in _faults_of(host, old))
                )
                self.remove_card(host, old, now, "the card was replaced")
                host.update(removed=(*host.record.removed, kept)[-_REMOVED_KEPT:])
            elif not first_sight and not set(self._by_card.get(new.id, ())) - {host}:
                self._draft.record(host, "added", f"{new.identity} is new", now, new)
            if was := next((each for each in host.record.removed if each.id == new.id), None):  # it was put back
                host.known[new.number].update(faults=was.faults)
                host.update(removed=tuple(each for each in host.record.removed if each is not was))
                self._bring(was.unrepaired, host, host.known[new.number], now)
        if first_sight and host.known:
            devices = "devices" if len(host.known) > 1 else "device"
            message = f"first seen, with {len(host.known)} {host.record.key.vendor} {devices}"
            self._draft.record(host, "added", message, now)
        if host.stored() != before:
            self._changed(host)

    def remove_card(self, host: Host, card: CardRecord, now: float, why: str, *, mended: bool = True) -> None:
        own = [each for each in host.findings.values() if each.card == card.id]
        self._lifecycle.remove(host, own, now, "repaired" if mended else "unwatched", why)
        del host.known[card.number]
        for source in host.sources:
            source.outdated |= card.number in source.numbers
        self._changed(host)

    def follow_cards(self, host: Host, now: float) -> None:
        """Move each card that one host shows and another no longer does. Either may be scraped first."""
        for name in self._indexed[host][1]:
            if len(holders := self._by_card.get(name, ())) > 1:
                found = [(each, self._card_named(each, name)) for each in holders]
                homes = [(each, card) for each, card in found if card and card.source]
                for old, card in found if homes else ():
                    if not (card and card.source):
                        self._move(name, old, card, *homes[0], now)

    def _card_named(self, host: Host, name: str) -> Card | None:
        named = (each for each, own in zip(host.records, _names(host.records), strict=True) if own == name)
        return next((host.card_at(each.number) for each in named), None)

    def _move(self, name: str, old: Host, left: Card | None, new: Host, card: Card, now: float) -> None:
        removed = [each for each in old.record.removed if name in (each.id, each.identity.uuid)]
        if not (was := left.record if left else next(iter(removed), None)):
            return
        anonymity.share(old, new, now)
        card.update(first_seen=was.first_seen, faults=was.faults, error_events=was.error_events)
        record = card.record
        self._draft.record(new, "moved", f"{record.identity} moved here from {old.record.key.name}", now, record)
        for finding in (faults := _faults_of(old, was)):
            del old.findings[FindingKey.of(finding)]
        self._bring((*faults, *was.unrepaired), new, card, now)
        if left:
            self.remove_card(old, was, now, f"the card moved to {new.record.key.name}")
        old.update(removed=tuple(each for each in old.record.removed if each not in removed))
        self._changed(old)

    def _bring(self, faults: Iterable[Finding], host: Host, card: Card, now: float) -> None:
        """Give a card the faults that it had elsewhere. Those that ended when it was taken out open anew."""
        for finding in faults:
            moved = replace(
                finding, host=host.record.key, card=card.record.id, identity=card.identity, reset_seen=False
            )
            if twin := host.findings.get(FindingKey.of(moved)):
                self._lifecycle.remove(host, [twin], now, "stopped")
            if finding.ended is not None:
                number = finding_id(finding.id, now)
                moved = incidents.join(host, replace(moved, id=number, since=now, last=now, ended=None))
                self._draft.record_finding(moved, "opened", now, f"{moved.evidence}; it was taken out unrepaired")
            self._lifecycle.put(host, moved)
        # It has been without power, so its energy has started again. Its next page shows whether that mended it.
        if brought := frozenset((each.id, each.count) for each in _faults_of(host, card.record)):
            card.fall = Fall("energy", math.inf, now, host.good_pages, brought, is_power_cycle=True)
            card.update(energy=READINGS["energy"].high)  # so that any energy is a fall, after a restart too

    def rename(self, host: Host, key: HostKey, now: float) -> None:
        old = host.record.key
        host.update(key=key, displaced=False)
        if old != key:
            place = f"{old.name} in cluster {old.cluster}" if old.cluster else old.name
            self._draft.record(host, "renamed", f"its cards were known under {place}", now)
        for finding in list(host.findings.values()):
            self._lifecycle.put(host, replace(finding, host=key))
        for source in host.sources:
            source.id, source.outdated = source.target.source_id(key.name), True
        self._changed(host)

    def displace(self, host: Host, now: float) -> None:
        """Retire a host whose name another machine has taken. It is remembered by its cards, which may turn up."""
        if not host.known:
            self.erase(host, now, "another machine has this name")
            return
        host.update(displaced=True, retired=True, gone_since=now)
        self._draft.record(host, "retired", "the machine that had this name is retired: another has it now", now)
        for finding in host.open_findings():
            self._draft.record_finding(finding, "unwatched", now, f"no longer watched: {finding.evidence}")
        self._changed(host)

    def _changed(self, host: Host) -> None:
        self._index(host)
        self._draft.edit(host, Need.BIND)

    def _index(self, host: Host) -> None:
        names, cards = lookup_keys(host.stored()) if host in self else ((), ())
        old_names, old_cards = self._indexed.pop(host, ((), ()))
        _reindex(self._by_name, host, old_names, names)
        _reindex(self._by_card, host, old_cards, cards)
        if host in self:
            self._indexed[host] = names, cards


def _reindex(index: dict[str, tuple[Host, ...]], host: Host, old: Iterable[str], new: Iterable[str]) -> None:
    for key in old:
        if others := tuple(each for each in index.pop(key) if each is not host):
            index[key] = others
    alone = (host,)
    for key in new:
        index[key] = index[key] + alone if key in index else alone
