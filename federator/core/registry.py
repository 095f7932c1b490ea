"""Every host that is known, here or departed, with the targets that show it and the maintenance that it is under."""

from collections.abc import Iterable, Mapping

from federator.config.fleet import FleetConfig
from federator.core.departed import Departed, is_at_rest
from federator.core.findings.lifecycle import Lifecycle
from federator.core.findings.widespread import Widespread
from federator.core.inventory import anonymity
from federator.core.inventory.hosts import Hosts
from federator.core.inventory.targets import Targets
from federator.core.maintenance import Schedule
from federator.core.state.draft import Draft, Need
from federator.core.state.host import Host
from federator.model.changes import FINDINGS, HOSTS, MAINTENANCE, PUSHING_HOSTS, Stored
from federator.model.findings import Finding
from federator.model.inputs import Forget, Observation, TargetInfo
from federator.model.nodes import OutOfService
from federator.relabel.shards import Shard


class Inventory:
    """Its methods leave their edits in the draft."""

    def __init__(self, config: FleetConfig, stored: Stored) -> None:
        self.draft = Draft()
        self.lifecycle = Lifecycle(config, self.draft)
        self.hosts = Hosts(self.draft, self.lifecycle)
        self.targets = Targets(self.hosts, self.draft, config)
        self.departed = Departed()
        self.widespread = Widespread(())
        self._out_of_service: Mapping[tuple[str, str], OutOfService] = {}
        self.schedule = Schedule(self.hosts, self.lifecycle, self.draft, stored[MAINTENANCE])

    def restore(self, stored: Stored, shard: Shard | None, now: float) -> None:
        """Take in the stored hosts, and erase those that another shard has taken over."""
        findings: dict[str, list[Finding]] = {}
        for each in stored[FINDINGS].values():
            # One of a check that this config lacks stays on disk, untouched, for a config that has it.
            if each.finding.kind in self.lifecycle.config.checks:
                findings.setdefault(each.host_id, []).append(each.finding)
        for record in sorted(stored[HOSTS].values(), key=lambda each: each.host.gone_since or 0):
            host, name = Host.of(record.compact(), findings.get(record.host.id, ())), record.host.key.name
            labels = {source.host or name for source, _ in record.host.shown_by} or {name}
            if shard and name not in stored[PUSHING_HOSTS] and not any(map(shard.owns, labels)):
                self.hosts.erase(host, now, "another shard has its host now")
            elif is_at_rest(host):
                self.departed.put(host)
            else:
                self.schedule.mark(self.hosts.add(host))
        self.widespread = Widespread(self.hosts)

    def configure(self, config: FleetConfig, now: float) -> None:
        for host in self.hosts:
            gone = [each for each in host.findings.values() if each.kind not in config.checks]
            self.lifecycle.remove(host, gone, now, "unwatched", "its check was removed")
            host.conditions, host.steps = {}, {}
            host.pending = {key: since for key, since in host.pending.items() if key.kind in config.checks}
            self.draft.want(host, Need.BIND)
        self.lifecycle.config = self.targets.config = config

    def add_target(self, target: TargetInfo) -> None:
        self._recall_by([target.labels.get("host", "")])
        self.targets.add(target)

    def observe(self, key: int, observation: Observation, now: float) -> None:
        if self.departed:
            self._recall_by(self.targets.names_sought(key, observation))
        self.targets.observe(key, observation, now)

    def by_id(self, number: str) -> Host | None:
        """The host of this id, which is brought back if it has departed."""
        if not (host := self.departed.take(number)):
            return self.hosts.by_id(number)
        checks = self.lifecycle.config.checks
        host.restore(host.stored(), {key: each for key, each in host.findings.items() if key.kind in checks})
        if not host.record.displaced and self.hosts.at(host.record.key):  # its name was given away meanwhile
            host.update(displaced=True)
        self.schedule.mark(host)
        return self.hosts.add(host)

    def forget(self, command: Forget, now: float) -> None:
        if not (host := self.by_id(command.host_id)):
            return
        author, card = command.author, next((each for each in host.records if each.id == command.card), None)
        if card:
            self.hosts.remove_card(host, card, now, "its card was forgotten", mended=False)
            self.draft.record(host, "forgotten", f"{card.identity} was forgotten by {author}", now, card, author)
        elif not command.card:
            self.draft.record(host, "forgotten", f"the host was forgotten by {author}", now, author=author)
            self.hosts.erase(host, now, "its host was forgotten")

    def take_actions(self, out: Mapping[tuple[str, str], OutOfService]) -> None:
        """Take in which machines the actions have out."""
        before, self._out_of_service = self._out_of_service, out
        for machine in (each for each in sorted({*before, *out}) if before.get(each) != out.get(each)):
            for host in self.hosts.called(machine[0]):
                self.draft.want(host, Need.JUDGE)

    def expire(self, now: float, most: int) -> None:
        """Erase up to this many of the departed hosts whose time is up."""
        for _ in range(most):
            if not ((number := self.departed.expired(now)) and (host := self.by_id(number))):
                return
            self.hosts.erase(host, now, "its host has been gone for too long")

    def settle(self, host: Host, now: float, *, started: bool) -> None:
        """Bring a host's name and standing up to date, before it is judged."""
        before = host.record.key
        self.targets.settle_name(host, now)
        if host.record.key != before:
            self.schedule.follow(before, host.record.key)
        self.schedule.mark(host)
        host.out_of_service = self._out_of_service.get(host.record.key.machine)
        if (node := host.record.node) and node.scheduler not in self.lifecycle.config.node_sources:
            host.update(node=None)
        anonymity.review(host, now)
        if started and not host.record.key.vendor and not host.sources:  # it only stood for a target that was down
            self.lifecycle.remove(host, host.findings.values(), now, "stopped")
            self.hosts.erase(host, now, "")

    def _recall_by(self, keys: Iterable[str]) -> None:
        for number in self.departed.known_by(keys):
            self.by_id(number)
