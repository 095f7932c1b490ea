"""Planned work. It goes with a machine's name and not its cards, since those may all be swapped meanwhile."""

from collections.abc import Iterable
from dataclasses import replace

from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory.hosts import Hosts
from federator.core.state.draft import Draft
from federator.core.state.host import Host
from federator.formats.units import format_duration
from federator.model.changes import MAINTENANCE
from federator.model.findings import NOBODY, Author, Event, Window
from federator.model.identity import HostKey
from federator.model.names import short_name


class Schedule:
    def __init__(self, hosts: Hosts, lifecycle: Lifecycle, draft: Draft, stored: Iterable[Window]) -> None:
        self.windows = {each.host.machine: each for each in stored}
        self._hosts = hosts
        self._lifecycle = lifecycle
        self._draft = draft

    def start(self, wanted: Window, now: float) -> None:
        """Start it, or for a host that is under maintenance already, set a new reason, author and end."""
        key, planned = wanted.host, wanted.maintenance
        lasts = format_duration(round((planned.until or planned.since) - planned.since, 3))
        message = f"under maintenance for {lasts}, by {planned.by}: {planned.reason}"
        self._draft.events.append(Event(0, now, key, "maintenance_started", message, author=planned.by))
        since = before.maintenance.since if (before := self.windows.get(key.machine)) else planned.since
        self._put(key, Window(key, replace(planned, since=since)))

    def end(self, key: HostKey, now: float, author: Author = NOBODY) -> None:
        """End it early, or with no author, because its time is up."""
        key, planned = (window := self.windows[key.machine]).host, window.maintenance
        how = f"was ended by {author}" if author.name else "ran out"
        message, lasted = f"maintenance {how}; it was: {planned.reason}", round(now - planned.since, 3)
        self._draft.events.append(Event(0, now, key, "maintenance_ended", message, duration=lasted, author=author))
        for host in self._hosts_of(key):
            # What is only held is no longer wrong, and must not page now.
            self._lifecycle.remove(host, [each for each in host.findings.values() if not each.is_open], now, "stopped")
        self._put(key, None)

    def expire(self, now: float) -> None:
        for window in list(self.windows.values()):
            if (until := window.maintenance.until) is not None and until <= now:
                self.end(window.host, until)

    def follow(self, old: HostKey, new: HostKey) -> None:
        """Keep a host under maintenance when it only gains a cluster label, or its name in full."""
        window = self.windows.get(old.machine)
        if window and new.machine not in self.windows and short_name(old.name) == short_name(new.name):
            self._put(new, Window(new, window.maintenance))
            if not self._hosts_of(old):
                self._put(old, None)

    def mark(self, host: Host) -> None:
        """Give the host its maintenance. It counts as serviced until it has been seen after the work."""
        record, window = host.record, self.windows.get(host.record.key.machine)
        host.maintenance = window.maintenance if window and not record.displaced else None
        if host.maintenance or record.serviced:
            seen = bool(host.exporters) and all(each.status == "good" for each in host.exporters)
            if (serviced := bool(host.maintenance) or not seen) != record.serviced:
                host.update(serviced=serviced)

    def _hosts_of(self, key: HostKey) -> list[Host]:
        return [host for host in self._hosts.called(key.name) if host.record.key.machine == key.machine]

    def _put(self, key: HostKey, window: Window | None) -> None:
        if window:
            self.windows[key.machine] = window
        else:
            del self.windows[key.machine]
        for host in self._hosts_of(key):
            self.mark(host)
            self._draft.edit(host)
        self._draft.writes.append(MAINTENANCE.put(ascii(key.machine), window))
