"""The other federators that are scraped, and the hosts that they relay."""

from collections.abc import Iterator

from federator.config.fleet import FleetConfig
from federator.core.directory import Directory
from federator.core.readings import filling
from federator.core.readings.filling import Filler
from federator.core.readings.table import Table
from federator.core.relays import Relay, RemoteHost
from federator.model.inputs import Observation, TargetInfo
from federator.model.views import HostView


class Sites:
    def __init__(self, table: Table, filler: Filler, directory: Directory) -> None:
        self.changed: dict[RemoteHost, None] = {}
        self._table = table
        self._filler = filler
        self._directory = directory
        self._relays: dict[int, Relay] = {}  # by the target's key

    def __len__(self) -> int:
        return len(self._relays)

    def observe(self, target: TargetInfo, observation: Observation, now: float) -> None:
        """Of any target, since one may become a federator or stop being one."""
        key = target.key
        if observation.relayed or (observation.error and key in self._relays):
            relay = self._relays.get(key) or self._relays.setdefault(key, Relay(target))
            self.changed.update(dict.fromkeys(relay.observe(observation, now)))
        else:
            self.drop(key)

    def drop(self, key: int) -> None:
        if relay := self._relays.pop(key, None):
            self._outdate(relay)
            relay.hosts = {}

    def outdate(self) -> None:
        for relay in self._relays.values():
            self._outdate(relay)

    def advance(self, config: FleetConfig, now: float) -> None:
        for relay in self._relays.values():
            if relay.error and not relay.overdue and now >= relay.failing_since + config.down_after:
                relay.overdue = True
                self._outdate(relay)

    def update(self, config: FleetConfig) -> tuple[filling.Batch, list[HostView | None]]:
        """Gives the rows that were filled, and the views that were made anew."""
        hosts, self.changed, listed = self.changed, {}, []
        for host in hosts:
            if not host.is_listed:
                self._directory.put(host, None)
                filling.allocate(self._table, host, host.rows, {})
                continue
            listed.append(host)
            if host.is_outdated:
                host.bind_rows(self._table)
        batch, reshaped = self._filler.fill([host.rows for host in listed]) if listed else ({}, set())
        remade = [host for host in listed if host.is_outdated or host in reshaped]
        for host in remade:
            host.is_outdated, host.view = False, host.make_view(self._table, config)
            self._directory.put(host, host.view)
        return batch, [host.view for host in remade]

    def views(self) -> Iterator[HostView]:
        """Those of a federator that is up come first."""
        for relay in sorted(self._relays.values(), key=lambda each: (bool(each.error), each.target.key)):
            yield from (host.view for host in relay.hosts.values() if host.view)

    def _outdate(self, relay: Relay) -> None:
        for host in relay.hosts.values():
            host.is_outdated, self.changed[host] = True, None
