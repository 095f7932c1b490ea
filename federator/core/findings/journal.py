"""The history of events, and the list of what has changed since the last save."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from heapq import merge
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from federator.core.inventory.clues import Clues
from federator.core.inventory.records import DeviceRecord, HostRecord
from federator.model.findings import NOBODY, Author, Event, Finding, Record
from federator.model.identity import HostKey
from federator.profiles.devices import Workload

EVENTS_KEPT = 10_000  # of each of three kinds, so that a storm evicts neither what is critical nor what people did
UNSAVED_KEPT = 10_000  # rows of each table's history, while they cannot be written


class StoredFinding(Record, frozen=True):
    host_id: str
    finding: Finding
    listed: bool = True  # it is open or held; otherwise it is history


@dataclass(slots=True)
class Stored:
    """All that outlasts a restart."""

    hosts: list[HostRecord] = field(default_factory=list)
    departed: Clues = field(default_factory=Clues)
    findings: list[StoredFinding] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    last_event: int = 0  # the highest id in use
    # By table and key, the JSON of what `Journal.store` was given and is still in use.
    records: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))


class Unsaved(NamedTuple):
    """By id. None stands for one to delete."""

    hosts: dict[str, HostRecord | None]
    findings: dict[str, StoredFinding]
    events: dict[int, Event | None]
    records: dict[tuple[str, str], tuple[object | None, float | None]]  # by table and key; as for `Journal.store`

    @classmethod
    def nothing(cls) -> "Unsaved":
        return cls({}, {}, {}, {})


class Journal:
    def __init__(self, stored: Stored) -> None:
        self.unsaved = Unsaved.nothing()
        self.on_event: Callable[[Event], None] = lambda _: None
        self.evicted = 0  # events
        self.folded = 0  # occurrences that got no finding of their own
        self.dropped = 0  # records of history that could not be written for too long
        self._open = {each.finding.id for each in stored.findings if each.finding.is_open}
        self._major: deque[Event] = deque()
        self._minor: deque[Event] = deque()
        self._authored: deque[Event] = deque()
        self._pinned: dict[str, Event] = {}  # the first of each open finding, once too old for its queue
        self._ids = count(stored.last_event + 1)
        for event in stored.events:
            self._keep(event)

    def events(self) -> Iterator[Event]:
        """The newest first."""
        by_id = attrgetter("id")
        pinned = sorted(self._pinned.values(), key=by_id, reverse=True)
        return merge(*map(reversed, (self._major, self._minor, self._authored)), pinned, key=by_id, reverse=True)

    def host_changed(self, record: HostRecord) -> None:
        self.unsaved.hosts[record.id] = record

    def host_erased(self, record: HostRecord) -> None:
        self.unsaved.hosts[record.id] = None

    def finding_changed(self, record: HostRecord, finding: Finding, *, listed: bool = True) -> None:
        self.unsaved.findings[finding.id] = StoredFinding(record.id, finding, listed)
        if finding.ended is None:
            self._open.add(finding.id)
        else:
            self._open.discard(finding.id)
            if pinned := self._pinned.pop(finding.id, None):
                self.unsaved.events[pinned.id] = None

    def record(
        self,
        host: HostRecord,
        event: str,
        message: str,
        time: float,
        device: DeviceRecord | None = None,
        author: Author = NOBODY,
    ) -> None:
        """An event about the inventory."""
        self.host_changed(host)
        about: dict[str, Any] = {"card": device.card, "identity": device.identity} if device else {}
        self._add(Event(next(self._ids), time, host.key, event, message, author=author, **about))

    def record_note(
        self,
        host: HostKey,
        event: str,
        message: str,
        time: float,
        duration: float | None = None,
        author: Author = NOBODY,
    ) -> None:
        """An event about maintenance or an action, whose host may no longer be remembered."""
        self._add(Event(next(self._ids), time, host, event, message, duration=duration, author=author))

    def record_finding(
        self,
        finding: Finding,
        event: str,
        time: float,
        message: str = "",
        *,
        workloads: tuple[Workload, ...] | None = None,
        duration: float | None = None,
        author: Author = NOBODY,
    ) -> None:
        """The message and the workloads are the finding's, unless they are given."""
        self._add(
            Event(
                next(self._ids),
                time,
                finding.host,
                event,
                message or finding.evidence,
                card=finding.card,
                identity=finding.identity,
                finding=finding.kind,
                finding_id=finding.id,
                severity=finding.severity,
                action=finding.action,
                link=finding.link,
                code=finding.code,
                workloads=finding.workloads if workloads is None else workloads,
                duration=duration,
                author=author,
            )
        )

    def store(self, table: str, key: str, record: object | None, time: float | None = None) -> None:
        """Keep a dataclass in one of the other tables, or with None delete it. With a time, it is history."""
        self.unsaved.records[table, key] = record, time

    def take_unsaved(self) -> Unsaved:
        taken, self.unsaved = self.unsaved, Unsaved.nothing()
        return taken

    def put_back(self, failed: Unsaved) -> None:
        """What could not be saved. Changes made since then win."""
        now = self.unsaved
        self.unsaved = Unsaved(
            failed.hosts | now.hosts,
            failed.findings | now.findings,
            failed.events | now.events,
            failed.records | now.records,
        )

    @property
    def has_backlog(self) -> bool:
        hosts, findings, events, records = self.unsaved
        return len(hosts) + len(findings) + len(events) + len(records) > UNSAVED_KEPT

    def shed(self, on_disk: Container[tuple[str, str | int]]) -> None:
        """Bound what waits for a full disk. A change to a row that is there stays, or a restart would undo it."""
        hosts, findings, events, records = self.unsaved
        for number in [key for key, each in hosts.items() if not each and ("hosts", key) not in on_disk]:
            del hosts[number]
        for event in [key for key, each in events.items() if not each and ("events", key) not in on_disk]:
            del events[event]
        ended = [key for key, each in findings.items() if not each.listed and ("findings", key) not in on_disk]
        for number in ended[:-UNSAVED_KEPT]:
            del findings[number]
            self.dropped += 1
        kept: Counter[str] = Counter()
        for place in [place for place in reversed(records) if place not in on_disk]:
            record, time = records[place]
            kept[place[0]] += time is not None
            if record is None or (time is not None and kept[place[0]] > UNSAVED_KEPT):
                del records[place]
                self.dropped += record is not None

    def _add(self, event: Event) -> None:
        self.unsaved.events[event.id] = event
        self._keep(event)
        self.on_event(event)

    def _keep(self, event: Event) -> None:
        queue = (
            self._authored if event.author.name else self._major if event.severity in ("", "critical") else self._minor
        )
        queue.append(event)
        if len(queue) > EVENTS_KEPT:
            oldest = queue.popleft()
            if oldest.finding_id in self._open and oldest.finding_id not in self._pinned:
                self._pinned[oldest.finding_id] = oldest
                return
            self.evicted += 1
            if self.unsaved.events.pop(oldest.id, None) is None:
                self.unsaved.events[oldest.id] = None
