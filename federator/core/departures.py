"""Hosts that have departed live on disk only, and are recalled when something may concern them.

1. A retired host with no target and nothing under way gets `clues` in its record, which is then stored as history.
2. Once that is on disk, it leaves memory but for its clues. With no disk it simply stays.
3. A new target or page that fits a clue makes the host `wanted`, and waits until the store has handed it back. So the
   inventory never needs to know that a host was away.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from federator.core.findings.journal import Journal
from federator.core.inventory.clues import Clues, clues_to
from federator.core.inventory.host import Host
from federator.core.inventory.hosts import Hosts
from federator.core.inventory.records import HostRecord
from federator.core.inventory.targets import Targets
from federator.model.inputs import Observation

LINGER_SECONDS = 60.0  # so that whoever recalled a host finds it
PATIENCE_SECONDS = 10.0  # with the disk; watching a host matters more than remembering it


class Departures:
    def __init__(self, hosts: Hosts, targets: Targets, journal: Journal, clues: Clues) -> None:
        self.wanted: dict[str, float] = {}  # by id, since when
        self.on_wanted: Callable[[], None] = lambda: None
        self._hosts = hosts
        self._targets = targets
        self._journal = journal
        self._clues = clues
        self._leaving: dict[Host, float] = {}  # when each may go
        self._waiting: dict[int, deque[Observation | None]] = {}  # by target; None stands for its being added

    def __bool__(self) -> bool:
        """Whether any host is on disk only, or was a moment ago."""
        return bool(self._clues or self._waiting)

    def note(self, host: Host, now: float) -> None:
        """After each verdict on a host, and when it is erased."""
        record = host.record
        self._leaving.pop(host, None)
        if not (record.retired or record.clues) or host not in self._hosts:
            return
        at_rest = (
            record.retired and not (host.sources or host.pending) and all(f.is_open for f in host.findings.values())
        )
        clues = clues_to(self._hosts.known_by(host)) if at_rest and host.due < math.inf else ""
        if (stored := (clues, host.due if clues else None)) != (record.clues, record.due):
            record.clues, record.due = stored
            self._journal.host_changed(record)
        if clues:
            self._leaving[host] = now + LINGER_SECONDS

    def linger(self, now: float) -> None:
        self._leaving = dict.fromkeys(self._leaving, now + LINGER_SECONDS)

    def leaving(self, now: float) -> list[Host]:
        return [host for host, time in self._leaving.items() if time <= now]

    def let_go(self, host: Host, now: float) -> None:
        """Of one that was `leaving` before a save that has succeeded."""
        unchanged = host not in self._hosts.changed and host.record.id not in self._journal.unsaved.hosts
        if unchanged and not host.sources and self._leaving.get(host, now + 1) <= now:
            self._clues.add(host.record.id, host.record.clues)
            self._hosts.drop(host)

    def take_back(self, record: HostRecord) -> Host | None:
        """None if it is no longer on disk only, so that this record may be out of date."""
        if not self._clues.remove(record.id, record.clues):
            return None
        self.wanted.pop(record.id, None)
        if not record.displaced and self._hosts.at(record.key):  # its name was given away meanwhile
            record.displaced = True
            self._journal.host_changed(record)
        return self._hosts.add(record)

    def give_up(self, host_id: str) -> None:
        """The file does not have it."""
        if self.wanted.pop(host_id, None) is not None:
            self._clues.remove(host_id, None)

    def holds(self, key: int, observation: Observation | None, now: float) -> bool:
        """Whether this has to wait. It then comes out of `released`, in its turn."""
        if key in self._waiting or self._must_wait(key, observation, now):
            self._waiting.setdefault(key, deque()).append(observation)
            return True
        return False

    def released(self, now: float) -> Iterator[tuple[int, Observation | None]]:
        for key in list(self._waiting):
            while (queue := self._waiting.get(key)) and not self._must_wait(key, queue[0], now):
                if len(queue) == 1:
                    del self._waiting[key]
                yield key, queue.popleft()

    def drop_target(self, key: int) -> None:
        self._waiting.pop(key, None)

    def _must_wait(self, key: int, observation: Observation | None, now: float) -> bool:
        names: Iterable[str] = self._targets.names_sought(key, observation) if self._clues else ()
        since = [self.wanted.setdefault(each, now) for each in self._clues.hosts(clues_to(names))]
        if now in since:
            self.on_wanted()
        return any(now < each + PATIENCE_SECONDS for each in since)
