"""Planned work. It goes with a machine's name and not its cards, since those may all be swapped meanwhile."""

from collections.abc import Mapping
from dataclasses import replace

from federator.core.findings.lifecycle import Lifecycle
from federator.core.inventory.hosts import Hosts
from federator.core.state.draft import Draft
from federator.core.state.host import Host
from federator.formats.units import format_duration
from federator.model.changes import MAINTENANCE
from federator.model.findings import HOST_REBOOTED, NOBODY, Author, Event, Window
from federator.model.identity import HostKey
from federator.model.names import short_name

_COMING = " coming"  # ends the stored key of a window that has not started
_NOW_SECONDS = 0.5


class Schedule:
    """A machine has at most one window that is under way, and any number that are yet to come."""

    def __init__(self, hosts: Hosts, lifecycle: Lifecycle, draft: Draft, stored: Mapping[str, Window]) -> None:
        self.windows = {each.host.machine: each for key, each in stored.items() if not key.endswith(_COMING)}
        self.coming = {key: each for key, each in stored.items() if key.endswith(_COMING)}  # by stored key
        self._hosts = hosts
        self._lifecycle = lifecycle
        self._draft = draft

    def start(self, wanted: Window, now: float) -> None:
        """Start or schedule it. For a host that is under maintenance already, set a new reason, author and end."""
        key, planned = wanted.host, wanted.maintenance
        lasts = format_duration(round((planned.until or planned.since) - planned.since, 3))
        what = f"for {lasts}, by {planned.by}: {planned.reason}"
        if planned.since > now + _NOW_SECONDS:
            message = f"maintenance starts in {format_duration(round(planned.since - now))}, {what}"
            self._draft.events.append(Event(0, now, key, "maintenance_scheduled", message, author=planned.by))
            self._queue(wanted)
            return
        self._draft.events.append(
            Event(0, now, key, "maintenance_started", f"under maintenance {what}", author=planned.by)
        )
        since = before.maintenance.since if (before := self.windows.get(key.machine)) else planned.since
        self._put(key, Window(key, replace(planned, since=since)))

    def end(self, key: HostKey, now: float, author: Author = NOBODY) -> None:
        """End it early, or with no author, because its time is up. If none is under way, call off the next."""
        if not (window := self.windows.get(key.machine)):
            if window := min(self._coming_of(key), key=_start, default=None):
                message = f"maintenance was called off by {author}; it was: {window.maintenance.reason}"
                self._draft.events.append(Event(0, now, window.host, "maintenance_ended", message, author=author))
                self._unqueue(window)
            return
        key, planned = window.host, window.maintenance
        how = f"was ended by {author}" if author.name else "ran out"
        message, lasted = f"maintenance {how}; it was: {planned.reason}", round(now - planned.since, 3)
        self._draft.events.append(Event(0, now, key, "maintenance_ended", message, duration=lasted, author=author))
        for host in self._hosts_of(key):
            # What is only held is no longer wrong, and must not page now.
            over = [each for each in host.findings.values() if not each.is_open or each.kind == HOST_REBOOTED]
            self._lifecycle.remove(host, over, now, "stopped")
            host.update(excused_until=max(now, host.record.excused_until))
        self._put(key, None)

    def advance(self, now: float) -> None:
        """Start and end the windows whose time has come."""
        while due := sorted((each for each in self.coming.values() if _start(each) <= now), key=_start):
            for window in due:
                self._unqueue(window)
                self._begin(window)
        for window in list(self.windows.values()):
            if (end := window.maintenance.until) is not None and end <= now:
                self.end(window.host, end)

    def _begin(self, window: Window) -> None:
        """Where two windows overlap, the one that drains counts, and the rest of the other comes after it."""
        key, new = window.host, window.maintenance
        old = under_way.maintenance if (under_way := self.windows.get(key.machine)) else new
        ends = old.until or 0, new.until or 0
        if ends[0] <= new.since or old.drains == new.drains:
            self.start(Window(key, replace(new, until=max(ends))), new.since)
            return
        first, other = (old, new) if old.drains else (new, old)
        if first is new:
            self.start(window, new.since)
        if other.until == max(ends) != min(ends):
            self._queue(Window(key, replace(other, since=min(ends))))

    def follow(self, old: HostKey, new: HostKey) -> None:
        """Keep a host's maintenance when it only gains a cluster label, or its name in full."""
        if short_name(old.name) != short_name(new.name) or old.machine == new.machine:
            return
        if (window := self.windows.get(old.machine)) and new.machine not in self.windows:
            self._put(new, Window(new, window.maintenance))
            if not self._hosts_of(old):
                self._put(old, None)
        for window in self._coming_of(old):
            self._queue(Window(new, window.maintenance))
            if not self._hosts_of(old):
                self._unqueue(window)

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

    def _coming_of(self, key: HostKey) -> list[Window]:
        return [each for each in self.coming.values() if each.host.machine == key.machine]

    def _queue(self, window: Window) -> None:
        self.coming[_coming_key(window)] = window
        self._draft.writes.append(MAINTENANCE.put(_coming_key(window), window))

    def _unqueue(self, window: Window) -> None:
        self.coming.pop(_coming_key(window), None)
        self._draft.writes.append(MAINTENANCE.put(_coming_key(window), None))


def _start(window: Window) -> float:
    return window.maintenance.since


def _coming_key(window: Window) -> str:
    """Scheduling the same kind of work for the same moment again replaces it."""
    return ascii((window.host.machine, _start(window), window.maintenance.drains)) + _COMING
