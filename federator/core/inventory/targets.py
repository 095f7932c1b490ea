"""Which targets speak for which hosts, and what each observation does to them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from federator.config.fleet import FleetConfig
from federator.core.inventory import anonymity, identity, matching
from federator.core.inventory.hosts import Hosts
from federator.core.state.draft import Draft, Need
from federator.core.state.host import Host
from federator.core.state.source import RECENT_SCRAPES, HostSource, Status
from federator.model.identity import HostKey, unique_names
from federator.model.inputs import UNPROVEN, Observation, TargetInfo
from federator.profiles.bound import BoundProfile

_MOVING_SECONDS = 180.0  # an exporter repeats its page for its collection interval
_RECENT = (1 << RECENT_SCRAPES) - 1


class _Name(NamedTuple):
    """A host as a page names it. The host itself may go by another name."""

    host: str
    vendor: str
    accompanied: bool = False  # this is node_exporter's part of the page


@dataclass(slots=True, eq=False)
class _Target:
    info: TargetInfo
    sources: dict[_Name, tuple[Host, HostSource]] = field(default_factory=dict)

    def key(self, name: _Name) -> HostKey:
        return HostKey(name.host, name.vendor, self.info.labels.get("cluster", ""))


class Targets:
    def __init__(self, hosts: Hosts, draft: Draft, config: FleetConfig) -> None:
        self.config = config
        self.heard = 0.0, 0.0  # from when and until when exporters of devices have answered, with no total outage
        self._hosts = hosts
        self._draft = draft
        self._targets: dict[int, _Target] = {}

    def __getitem__(self, key: int) -> TargetInfo:
        return self._targets[key].info

    def add(self, info: TargetInfo) -> None:
        """Add a target, or give one new settings. It then keeps what it has shown."""
        target = self._targets.setdefault(info.key, _Target(info))
        target.info = info
        for host in self._in_cluster(info.labels.get("host", ""), info):
            name, known = host.record.key.name, [source for source, _ in host.record.shown_by]
            attached = any(host is each for each, _ in target.sources.values())
            if not attached and any(each.job == info.job for each in known):
                self._attach(target, _Name(name, host.record.key.vendor), host, confirmed=info.source_id(name) in known)

    def hosts_of(self, key: int) -> list[Host]:
        return [host for host, _ in self._targets[key].sources.values()]

    def source_of(self, key: int, bound: BoundProfile) -> tuple[Host, HostSource] | None:
        """Return the host that this part of the target's page is about, if such a page has been taken in."""
        sources = self._targets[key].sources if key in self._targets else {}
        if bound.profile.accompanies:
            return next((each for name, each in sources.items() if name.accompanied and name.host == bound.host), None)
        found = sources.get(_Name(bound.host, bound.profile.vendor or ""))
        return found if found and found[1].status == "good" else None

    def names_sought(self, key: int, observation: Observation) -> Iterator[str]:
        """The names of hosts and cards that observing this would look up."""
        target = self._targets[key]
        for bound in observation.hosts:
            known = target.sources.get(_Name(bound.host, bound.profile.vendor or ""))
            if not (known and known[1].bound is bound and known[1].status == "good"):
                yield bound.host
                yield from filter(None, unique_names(matching.cards_on(bound)))

    def _in_cluster(self, name: str, info: TargetInfo) -> list[Host]:
        """A target or a host with no `cluster` label may be in any."""
        cluster, hosts = info.labels.get("cluster", ""), self._hosts.called(name)
        same = [host for host in hosts if host.record.key.cluster == cluster]
        clusters = {host.record.key.cluster for host in hosts}
        return same or (list(hosts) if len(clusters) == 1 and "" in (cluster, *clusters) else [])

    def remove(self, key: int) -> None:
        if target := self._targets.pop(key, None):
            for name in list(target.sources):
                self._detach(target, name)

    def release(self, host: Host) -> None:
        """Detach the host from its targets, which find their host afresh with their next page."""
        for source in list(host.sources):
            target = self._targets[source.target.key]
            self._detach(target, next(name for name, (_, each) in target.sources.items() if each is source))

    def observe(self, key: int, observation: Observation, now: float) -> None:
        target = self._targets[key]
        if target.info.ended:
            observation = Observation(error="its pod has ended")
        shown = {_Name(each.host, each.profile.vendor): each for each in observation.hosts if each.profile.vendor}
        for name, bound in shown.items():
            if name not in target.sources and (bound.devices or bound.columns):
                self._find_host(target, name, bound, now)
        if target.info.expected and (shown or not target.sources):
            self._expect(target, observation, now)
        for name in list(target.sources):
            if name in shown and name in target.sources:
                self._take(target, name, shown[name], observation, now)
            elif name in target.sources and not name.accompanied:
                self._take_absence(target, name, observation, now)
        if len(target.sources) > len(shown) > 0:
            self._drop_former_names(target, shown)
        if len(shown) < len(observation.hosts) or len(shown) < len(target.sources):
            self._accompany(target, observation, now)

    def _take_absence(self, target: _Target, name: _Name, observation: Observation, now: float) -> None:
        """Take in a page that lacks a host. If it is another scraper's, that may have lost the host or dropped it."""
        bound = target.sources[name][1].bound
        if bound and bound.origin and bound.origin.instance and not observation.error:
            is_up = (observation.answering or {}).get(bound.origin)
            if is_up is None and observation.hosts:
                self._detach(target, name)
                return
            if is_up is False:
                observation = Observation(time=observation.time, error="its `up` is 0")
        self._take(target, name, None, observation, now)

    def _drop_former_names(self, target: _Target, shown: Mapping[_Name, BoundProfile]) -> None:
        """Stop expecting a host from a target that now shows another in its place, as after a swap of names."""
        for name, (host, source) in list(target.sources.items()):
            others = [each.host for each, bound in shown.items() if each.vendor == name.vendor and bound.devices]
            if others and name not in shown and not name.accompanied:
                only_guessed = source.bound is None and target.info.labels.get("host") in others
                if only_guessed or any(each.status == "good" for each in host.exporters):
                    self._detach(target, name)

    def _accompany(self, target: _Target, observation: Observation, now: float) -> None:
        """node_exporter's page adds to each host of its name that has accelerators, and to no other."""
        shown = {}
        for bound in (each for each in observation.hosts if each.profile.accompanies):
            for host in (each for each in self._in_cluster(bound.host, target.info) if each.known):
                name = _Name(bound.host, host.record.key.vendor, accompanied=True)
                shown[name] = bound
                if name not in target.sources:
                    self._attach(target, name, host, confirmed=False).bound = bound
        for name in [name for name in target.sources if name.accompanied]:
            if name in shown:
                self._take(target, name, shown[name], observation, now)
            else:
                self._take_absence(target, name, observation, now)

    def _expect(self, target: _Target, observation: Observation, now: float) -> None:
        """A target that should have devices, and has never answered, stands for a host of no vendor yet."""
        name = _Name(target.info.labels.get("host", ""), "")
        if any(each.devices for each in observation.hosts):
            if name in target.sources:
                self._detach(target, name)
        elif not target.info.ended and name.host and (observation.error or observation.blank):
            hosts = self._in_cluster(name.host, target.info)
            if not any(host.known and not host.record.retired for host in hosts):
                self._attach(target, name, self._hosts.ensure(target.key(name), now), confirmed=True)

    def _find_host(self, target: _Target, name: _Name, bound: BoundProfile, now: float) -> None:
        key = target.key(name)
        alike = (each for each in self._in_cluster(name.host, target.info) if each.record.key[:2] == name[:2])
        named = self._hosts.at(key)
        # A host that is left with no target shows that a `cluster` label is merely new, even with no UUIDs.
        named = named or next((each for each in alike if not each.sources), None)
        host = self._hosts.machine_with(bound, named) or named or self._hosts.ensure(key, now)
        for other, (attached, source) in list(target.sources.items()):
            if attached is host and source.status == "pending":  # it was expected there, under the host's own name
                self._detach(target, other)
        self._attach(target, name, host, confirmed=True)
        if placeholder := self._hosts.at(key._replace(vendor="")):
            self.release(placeholder)

    def _attach(self, target: _Target, name: _Name, host: Host, *, confirmed: bool) -> HostSource:
        source = HostSource(target.info, target.info.source_id(host.record.key.name), confirmed)
        target.sources[name] = host, source
        host.sources.append(source)
        self._draft.edit(host, Need.BIND)
        return source

    def _detach(self, target: _Target, name: _Name) -> None:
        host, source = target.sources.pop(name)
        host.sources.remove(source)
        self._draft.edit(host, Need.BIND)

    def _take(
        self, target: _Target, name: _Name, bound: BoundProfile | None, observation: Observation, now: float
    ) -> None:
        host, source = target.sources[name]
        silence, before, need = observation.silence, source.silence, Need.CHECK
        same = source.status == "good" and source.target is target.info
        same &= not source.outdated and source.anonymous == observation.anonymous
        if silence or before:
            same &= (silence and silence.absent, silence is UNPROVEN) == (before and before.absent, before is UNPROVEN)
        if same and bound is not source.bound:
            same = bool(bound and source.bound and bound.shows_same_devices(source.bound))
            same &= source.filtered == observation.filtered
            if same:  # only its workloads have changed
                source.bound = bound
                self._draft.edit(host, Need.ASSIGN)
        if not same:
            # Its last page was read under the settings before, so those have stood until now.
            source.target = target.info
            source.take_details(observation)
            anonymity.take(host, source)
            host, source = self._change(target, name, bound, now)
        elif bound and bound.moving(observation.values) != bound.moving(source.values):
            source.still_since, source.has_moved = now, True
            need = Need.JUDGE if source.frozen else need
        elif source.judged_still < source.still_since + host.frozen_after <= now and not source.accompanies:
            need = Need.JUDGE
        if (source.failures or observation.error) and not observation.excused:
            source.failures, need = (source.failures << 1 | bool(observation.error)) & _RECENT, Need.JUDGE
        if host.review.on_every_page or silence is not None or source.filling:
            need = Need.JUDGE
        source.values, source.time, source.silence = observation.values, observation.time, silence
        source.scrapes, source.filling = source.scrapes + 1, observation.filling
        if source.status == "good":
            source.good_pages += 1
            source.heard = source.heard[1], now
            if not name.accompanied:
                host.rows.heard = now
                ends_outage = source.since == now and source.failed_at > self.heard[1]
                self.heard = now if ends_outage else self.heard[0], now
        host.rows.time = max(host.rows.time, observation.time)
        self._draft.want(host, need)

    def _change(self, target: _Target, name: _Name, bound: BoundProfile | None, now: float) -> tuple[Host, HostSource]:
        """Take in a page that has a new layout, or is not good."""
        self._draft.edit(target.sources[name][0])
        host, source = target.sources[name]
        status: Status = "failing" if source.error else "empty"
        if source.error and source.status != "failing":
            source.failed_at = now
        if source.status == "good":
            source.was_moving = source.has_moved and host.rows.heard <= source.still_since + _MOVING_SECONDS
        else:
            source.good_from_page = source.good_pages
        if bound and bound.profile.accompanies:
            source.bound, status = bound, "good"
        elif bound and (bound.devices or not host.known):
            if bound is not source.bound:
                matching.detect_swap(host, source, bound, now, self.config.lost_after)
            source.bound, source.plan, source.confirmed = bound, None, True
            status = "swapped" if now < source.believed_from else "good"
            if status == "good":
                host = self._move_to_its_machine(target, name, bound, now)
                source.ambiguous_since, source.outdated = None, False
                self._hosts.match(host, source, bound, now)
        if source.excused or (status != source.status and not {status, source.status} <= {"failing", "empty"}):
            source.since = now
        # A target that goes on failing needs only a verdict, whose evidence has the latest error.
        self._draft.edit(host, Need.BIND if status == "good" or status != source.status else Need.JUDGE)
        source.status, source.still_since = status, now
        return host, source

    def _move_to_its_machine(self, target: _Target, name: _Name, bound: BoundProfile, now: float) -> Host:
        host, source = target.sources[name]
        home = self._hosts.machine_with(bound, host)
        if home is host or (home is None and not self._is_new_machine(host, source, bound)):
            return host
        self._detach(target, name)
        if home is None:
            if host.record.key == target.key(name):
                self.release(host)
                self._hosts.displace(host, now)
            home = self._hosts.ensure(target.key(name), now)
        source.id, source.numbers = target.info.source_id(home.record.key.name), ()
        target.sources[name] = home, source
        home.sources.append(source)
        anonymity.take(home, source)
        return home

    def _is_new_machine(self, host: Host, source: HostSource, bound: BoundProfile) -> bool:
        """Whether none of the host's cards is left. In a host with one card, that is a replacement."""
        if len(host.known) < 2 or not bound.devices or bound.claimed_only or host.record.serviced:
            return False
        matched = identity.match(matching.cards_on(bound), host.records)
        return not any(matched) and len(matching.absent_from(host, source, matched)) == len(host.known)

    def settle_name(self, host: Host, now: float) -> None:
        """A host takes the name under which its cards are now seen, once no target gives it the old one."""
        record = host.record
        keys: dict[HostKey, HostSource] = {}
        for source in sorted(host.exporters, key=lambda each: each.rank):
            down = source.status in ("failing", "empty") and now >= source.since + self.config.down_after
            if source.confirmed and source.status != "swapped" and not down:
                name = source.bound.host if source.bound else record.key.name
                keys.setdefault(self._targets[source.target.key].key(_Name(name, record.key.vendor)), source)
        wanted = next((key for key, source in keys.items() if source.status == "good"), None)
        if wanted is None or (record.key in keys and not record.displaced):
            return
        if (holder := self._hosts.at(wanted)) and holder is not host:
            if any(each.status in ("good", "pending") and each.id.host == "" for each in holder.exporters):
                return
            self.release(holder)
            self._hosts.displace(holder, now)
        self._hosts.rename(host, wanted, now)
