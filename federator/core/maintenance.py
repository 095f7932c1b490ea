"""Planned work. It goes with a machine's name and not its cards, since those may all be swapped meanwhile."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from federator.core.findings.journal import Journal
from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory.host import Host
from federator.core.inventory.hosts import Hosts
from federator.formats.units import format_duration
from federator.model.findings import NOBODY, Author, Maintenance, Window
from federator.model.identity import HostKey
from federator.store.rows import decode

_TABLE = "maintenance"


class Schedule:
    def __init__(self, hosts: Hosts, lifecycle: Lifecycle, journal: Journal, stored: Iterable[str]) -> None:
        self._hosts = hosts
        self._lifecycle = lifecycle
        self._journal = journal
        self._windows = {each.host.machine: each for each in decode(Window, stored)}
        for host in hosts:
            host.maintenance = self._of(host.record.key)

    def __iter__(self) -> Iterator[Window]:
        return iter(list(self._windows.values()))

    def start(self, key: HostKey, wanted: Maintenance) -> Window:
        """For a host that is under maintenance already, this sets a new reason, author and end."""
        since = before.since if (before := self._of(key)) else wanted.since
        window = self._windows[key.machine] = Window(key, replace(wanted, since=since))
        self._journal.store(_TABLE, ascii(key.machine), window)
        lasts = format_duration(round((wanted.until or wanted.since) - wanted.since, 3))
        message = f"under maintenance for {lasts}, by {wanted.by}: {wanted.reason}"
        self._journal.record_note(key, "maintenance_started", message, wanted.since, author=wanted.by)
        self._touch(key)
        return window

    def end(self, window: Window, now: float, author: Author = NOBODY) -> None:
        """End it early, or with no author, because its time is up."""
        key, planned = window.host, window.maintenance
        del self._windows[key.machine]
        self._journal.store(_TABLE, ascii(key.machine), None)
        how = f"was ended by {author}" if author.name else "ran out"
        message = f"maintenance {how}; it was: {planned.reason}"
        self._journal.record_note(key, "maintenance_ended", message, now, round(now - planned.since, 3), author)
        for host in self._touch(key):
            # What is only held is no longer wrong, and must not page now.
            self._lifecycle.remove(host, [each for each in host.findings.values() if not each.is_open], now, "stopped")

    def expire(self, now: float) -> None:
        for window in self:
            if (until := window.maintenance.until) is not None and until <= now:
                self.end(window, until)

    def mark(self, host: Host) -> None:
        """A host counts as serviced until it has been seen after the work, which may have left it switched off."""
        record = host.record
        host.maintenance = self._of(record.key) if self._windows and not record.displaced else None
        if host.maintenance or record.serviced:
            seen = bool(host.exporters) and all(each.status == "good" for each in host.exporters)
            if (serviced := bool(host.maintenance) or not seen) != record.serviced:
                record.serviced = serviced
                self._journal.host_changed(record)

    def _of(self, key: HostKey) -> Maintenance | None:
        return window.maintenance if (window := self._windows.get(key.machine)) else None

    def _touch(self, key: HostKey) -> list[Host]:
        hosts = [host for host in self._hosts.called(key.name) if host.record.key.machine == key.machine]
        for host in hosts:
            self.mark(host)
            host.needs_verdict, self._hosts.changed[host] = True, None
        return hosts
